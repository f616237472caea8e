"""One or more checkpoints, answering together."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import cv2
import numpy as np

from galaxyvote import checkpoint, filenames, files
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images.geometry import central_square
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.inference import views
from galaxyvote.recipe.settings import Settings
from galaxyvote.sources import Cutout
from galaxyvote.sources.batches import Batch, batch_size, batches

if TYPE_CHECKING:
    from galaxyvote.inference.predictor import Predictor

Watcher = Callable[[Batch], object]  # is shown each batch that one member sees, with its signatures


@dataclass(frozen=True)
class PredictOptions(Settings):
    """How a cutout is shown to the networks."""

    views: int | None = None
    framing: Literal["auto", "none"] = "auto"
    bands: str | None = None
    save_inputs: Path | None = None  # a folder for pictures of what the first network saw

    def preprocessing(self, card: checkpoint.Card) -> Preprocessing:
        """The checkpoint's own, with what the user has changed."""
        stored = card.preprocessing.with_bands(self.bands)
        return stored if self.framing == "auto" else replace(stored, framing=None)


@dataclass(frozen=True)
class Answers:
    """One row for each cutout. `values` is NaN where there is a problem."""

    values: np.ndarray  # (n, answers) or (n, features) float32
    problems: np.ndarray  # (n,) object: "" or the reason
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's pixels
    zooms: np.ndarray

    @staticmethod
    def joined(parts: Sequence["Answers"]) -> "Answers":
        return Answers(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


class Ensemble:
    def __init__(self, paths: Sequence[Path], device: str = "auto") -> None:
        self.paths, self.device = paths, device
        self.cards = [checkpoint.read_card(path) for path in paths]
        self.task = self.cards[0].task
        for path, card in zip(paths, self.cards, strict=True):
            if not self.task.answers_like(card.task):
                raise GalaxyVoteError(f"{path} and {paths[0]} answer different questions, so they cannot be averaged.")
        self.sha256 = "+".join(map(files.sha256, paths))

    @cached_property
    def predictors(self) -> list["Predictor"]:
        from galaxyvote.backend import choose_device  # Keras is slow to import, so it waits for the checks
        from galaxyvote.inference.predictor import Predictor

        choose_device(self.device)
        return [
            Predictor(checkpoint.load_network(path), card) for path, card in zip(self.paths, self.cards, strict=True)
        ]

    @property
    def interval_widths(self) -> list[float] | None:
        """The members' mean. An ensemble errs less than its members, so its intervals err on the wide side."""
        widths = [card.interval_widths for card in self.cards if card.interval_widths]
        return np.mean(widths, axis=0).tolist() if len(widths) == len(self.cards) else None

    def describe(self, options: PredictOptions) -> str:
        counts = "+".join(str(len(views.warps(card.recipe, options.views))) for card in self.cards)
        return f"views={counts} framing={options.framing}" + (f" bands={options.bands}" if options.bands else "")

    def answer(
        self,
        cutouts: Sequence[Cutout],
        options: PredictOptions,
        radii: np.ndarray | None = None,
        features: bool = False,
        watchers: Sequence[Watcher] = (),
    ) -> Generator[Answers, None, None]:
        """The cutouts' answers in order, a batch at a time. `radii` are known ones, in pixels."""
        predictors = self.predictors  # before any thread decodes: importing Keras changes the environment
        wanted = [options.preprocessing(card) for card in self.cards]
        size = min(map(batch_size, wanted))
        with ExitStack() as threads:
            streams = {
                it: threads.enter_context(closing(batches(cutouts, it, radii, size, bool(watchers)))) for it in wanted
            }
            for start in range(0, len(cutouts), size):
                decoded = {preprocessing: next(stream) for preprocessing, stream in streams.items()}
                shown = [decoded[preprocessing] for preprocessing in wanted]
                for watch, batch in zip(watchers, shown, strict=False):
                    watch(batch)
                if options.save_inputs:
                    self._save_inputs(options.save_inputs, cutouts[start : start + size], shown[0])
                each = [
                    it.predict(batch.pixels, options.views, features)
                    for it, batch in zip(predictors, shown, strict=True)
                ]
                values = np.hstack(each) if features else np.mean(list(map(self._ordered, each, self.cards)), axis=0)
                problems = np.full(len(values), "", object)
                for batch in shown:
                    for row, problem in batch.problems.items():
                        values[row], problems[row] = np.nan, str(problem)
                yield Answers(values, problems, shown[0].radii, shown[0].zooms)

    def _ordered(self, values: np.ndarray, card: checkpoint.Card) -> np.ndarray:
        return values[:, [card.task.columns.index(column) for column in self.task.columns]]

    def _save_inputs(self, folder: Path, cutouts: Sequence[Cutout], batch: Batch) -> None:
        for row, cutout in enumerate(cutouts):
            if row not in batch.problems:
                seen = central_square(batch.pixels[row], self.cards[0].recipe.size)
                path = folder / (quote(cutout.id, safe=" ") + filenames.SAVED_INPUT)
                if path.resolve() != Path(cutout.origin).resolve():
                    files.write(path, cv2.imencode(".png", seen[..., ::-1])[1].tobytes())
