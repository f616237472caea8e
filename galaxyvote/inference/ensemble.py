"""One or more checkpoints, answering together."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import cv2
import numpy as np

from galaxyvote import checkpoint, filenames, files, parallel
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images.flags import Flag
from galaxyvote.images.geometry import central_square
from galaxyvote.images.preprocessing import Preprocessing, Stretch, Wanted
from galaxyvote.inference import views
from galaxyvote.recipe.settings import Settings
from galaxyvote.sources import Cutout
from galaxyvote.sources.batches import Batch, Loader, batch_size

if TYPE_CHECKING:
    from galaxyvote.inference.predictor import Predictor

RENDERED_PIXELS = 2**20  # of the views that a thread prepares at once

Watcher = Callable[[Batch], object]  # is shown each batch that one member sees, with its signatures


@dataclass(frozen=True)
class PredictOptions(Settings):
    """How a cutout is shown to the networks."""

    views: int | None = None
    framing: Literal["auto", "none"] = "auto"
    bands: str | None = None
    stretch: Stretch | None = None
    save_inputs: Path | None = None  # a folder for pictures of what the first network saw

    def preprocessing(self, card: checkpoint.Card) -> Preprocessing:
        """The checkpoint's own, with what the user has changed."""
        stored = card.preprocessing.overruled(self.bands, self.stretch)
        return stored if self.framing == "auto" else replace(stored, framing=None)


@dataclass(frozen=True)
class Answers:
    """One row for each cutout. `values` and `features` are NaN where there is a problem."""

    values: np.ndarray  # (n, answers) float32
    features: np.ndarray  # (n, features) float32, or (n, 0) if they were not asked for
    problems: np.ndarray  # (n,) object: "" or the reason
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's pixels
    zooms: np.ndarray
    flags: np.ndarray  # (n,) uint8 bits of `Flag`
    positions: np.ndarray  # (n, 2) RA and Dec by each FITS file's WCS, if they were asked for

    def take(self, rows: np.ndarray) -> Answers:
        return Answers(**{name: values[rows] for name, values in vars(self).items()})

    @staticmethod
    def joined(parts: Sequence[Answers]) -> Answers:
        return Answers(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


class Ensemble:
    def __init__(self, paths: Sequence[Path], device: str = "auto") -> None:
        self.paths, self.device = paths, device
        self.cards = [checkpoint.read_card(path) for path in paths]
        self.typicals = [checkpoint.read_typical(path) for path in paths]
        self.task = self.cards[0].task
        for path, card in zip(paths, self.cards, strict=True):
            if not self.task.answers_like(card.task):
                raise GalaxyVoteError(f"{path} and {paths[0]} answer different questions, so they cannot be averaged.")
        self.sha256 = "+".join(map(files.sha256, paths))

    @cached_property
    def predictors(self) -> list[Predictor]:
        from galaxyvote.backend import choose_device  # Keras is slow to import, so it waits for the checks
        from galaxyvote.inference.predictor import Predictor

        gpu = choose_device(self.device).gpu
        return [
            Predictor(checkpoint.load_network(path), card, gpu)
            for path, card in zip(self.paths, self.cards, strict=True)
        ]

    @property
    def interval_widths(self) -> list[float] | None:
        """The members' mean. An ensemble errs less than its members, so its intervals err on the wide side."""
        widths = [card.interval_widths for card in self.cards if card.interval_widths]
        return np.mean(widths, axis=0).tolist() if len(widths) == len(self.cards) else None

    def describe(self, options: PredictOptions) -> str:
        counts = "+".join(str(len(views.warps(card.recipe, options.views))) for card in self.cards)
        given = {"views": counts, "framing": options.framing, "bands": options.bands, "stretch": options.stretch}
        return " ".join(f"{name}={value}" for name, value in given.items() if value)

    def answer(
        self,
        cutouts: Sequence[Cutout],
        options: PredictOptions,
        radii: np.ndarray | None = None,
        features: bool = False,
        watchers: Sequence[Watcher] = (),
        located: bool = False,
    ) -> Generator[Answers]:
        """The cutouts' answers in order, a batch at a time. `radii` are known ones, in pixels."""
        predictors = self.predictors  # before any thread decodes: importing Keras changes the environment
        wanted = [options.preprocessing(card) for card in self.cards]
        loader = Loader(cutouts, Wanted(signatures=bool(watchers), flags=True, positions=located), radii)
        pixels = sum(len(views.warps(card.recipe, options.views)) * card.recipe.size**2 for card in self.cards)
        size = min(*map(batch_size, wanted), max(RENDERED_PIXELS // pixels, 1))
        together = max(max(predictor.galaxies_at_once(options.views) for predictor in predictors) // size, 1)

        def prepare(start: int) -> list[tuple[Batch, np.ndarray]]:
            """For each member, a batch and its views."""
            rows = slice(start, start + size)
            decoded = {it: loader.load(rows, it) for it in set(wanted)}
            if options.save_inputs:
                self._save_inputs(options.save_inputs, cutouts[rows], decoded[wanted[0]])
            shown = [decoded[preprocessing] for preprocessing in wanted]
            return [
                (batch, it.render(batch.pixels, options.views)) for batch, it in zip(shown, predictors, strict=True)
            ]

        with closing(parallel.ahead(prepare, range(0, len(cutouts), size), lead=together)) as prepared:
            while group := list(islice(prepared, together)):
                batches = [[batch for batch, _ in member] for member in zip(*group, strict=True)]
                for watch, shown in zip(watchers, batches, strict=False):
                    for batch in shown:
                        watch(batch)
                rendered = [[seen for _, seen in member] for member in zip(*group, strict=True)]
                yield self._answers(batches, rendered, features)

    def _answers(self, batches: list[list[Batch]], rendered: list[list[np.ndarray]], features: bool) -> Answers:
        """Each list has an entry for each member: its consecutive batches, or their views."""
        outputs = [
            predictor.outputs(np.concatenate(seen) if len(seen) > 1 else seen[0])
            for predictor, seen in zip(self.predictors, rendered, strict=True)
        ]
        answers, embedded = zip(*outputs, strict=True)
        tasks = [card.task for card in self.cards]
        values = np.mean(list(map(self.task.in_own_order, answers, tasks, strict=True)), axis=0)
        means = np.hstack([by_view.mean(axis=1) for by_view in embedded]) if features else values[:, :0]
        radii, zooms, flags, positions = (
            np.concatenate([vars(batch)[name] for batch in batches[0]])
            for name in ("radii", "zooms", "flags", "positions")
        )
        for typical, by_view in zip(self.typicals, embedded, strict=True):
            if typical:
                flags[typical.distances(by_view).mean(axis=1) > typical.limit] |= Flag.UNLIKE_TRAINING.value
        problems = np.full(len(values), "", object)
        for member in batches:
            for number, batch in enumerate(member):
                for offset, problem in batch.problems.items():
                    row = number * len(member[0].pixels) + offset
                    values[row], means[row], problems[row], flags[row] = np.nan, np.nan, str(problem), 0
        return Answers(values, means, problems, radii, zooms, flags, positions)

    def _save_inputs(self, folder: Path, cutouts: Sequence[Cutout], batch: Batch) -> None:
        for row, cutout in enumerate(cutouts):
            if row not in batch.problems:
                seen = central_square(batch.pixels[row], self.cards[0].recipe.size)
                path = folder / (quote(cutout.id, safe=" ") + filenames.SAVED_INPUT)
                if path.resolve() != Path(cutout.origin).resolve():
                    files.write(path, cv2.imencode(".png", seen[..., ::-1])[1].tobytes())
