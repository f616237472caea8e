"""One or more checkpoints, answering together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

import cv2
import numpy as np

from galaxyvote import checkpoint, files
from galaxyvote.data import loading, pictures
from galaxyvote.data.sources import Cutout
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference import views
from galaxyvote.settings import check_types
from galaxyvote.tasks import Classes

if TYPE_CHECKING:
    from galaxyvote.inference.network import Network


@dataclass(frozen=True)
class Looking:
    """How a cutout is shown to the networks."""

    views: int | None = None
    framing: Literal["auto", "none"] = "auto"
    bands: str | None = None
    save_inputs: Path | None = None  # a folder for pictures of what the first network saw

    def __post_init__(self) -> None:
        check_types(self)


@dataclass(frozen=True)
class Answers:
    """One row for each cutout. `values` is NaN where there is a problem."""

    values: np.ndarray  # (n, answers) or (n, features) float32
    problems: np.ndarray  # (n,) object: "" or the reason
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's pixels
    zooms: np.ndarray
    fingerprints: np.ndarray  # (n,) uint64, as in training

    @staticmethod
    def joined(parts: Sequence["Answers"]) -> "Answers":
        return Answers(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Ensemble:
    def __init__(self, paths: Sequence[Path], device: str = "auto") -> None:
        self.paths, self.device = paths, device
        self.cards = [checkpoint.read_card(path) for path in paths]
        self.task = self.cards[0].task
        for path, card in zip(paths, self.cards, strict=True):
            same_classes = isinstance(card.task, Classes) and set(card.task.columns) == set(self.task.columns)
            if card.task != self.task and not same_classes:
                raise GalaxyVoteError(f"{path} and {paths[0]} answer different questions, so they cannot be averaged.")
        self.sha256 = "+".join(map(files.sha256, paths))

    @cached_property
    def networks(self) -> list["Network"]:
        from galaxyvote.backend import choose_device  # Keras is slow to import, so it waits for the checks
        from galaxyvote.inference.network import Network

        choose_device(self.device)
        stock = map(checkpoint.load_network, self.paths)
        return [Network(model, card.recipe) for model, card in zip(stock, self.cards, strict=True)]

    @property
    def interval_widths(self) -> list[float] | None:
        """The members' mean. An ensemble errs less than its members, so its intervals err on the wide side."""
        widths = [card.interval_widths for card in self.cards if card.interval_widths]
        return np.mean(widths, axis=0).tolist() if len(widths) == len(self.cards) else None

    def describe(self, looking: Looking) -> str:
        counts = "+".join(str(len(views.warps(card.recipe, looking.views))) for card in self.cards)
        return f"views={counts} framing={looking.framing}" + (f" bands={looking.bands}" if looking.bands else "")

    def answer(
        self,
        cutouts: Sequence[Cutout],
        looking: Looking,
        radii: np.ndarray | None = None,
        features: bool = False,
    ) -> Iterator[Answers]:
        """The cutouts' answers in order, a batch at a time. `radii` are known ones, in pixels."""
        readings = [
            loading.Reading(card.recipe.side, looking.bands, card.framing if looking.framing == "auto" else None)
            for card in self.cards
        ]
        size = min(reading.batch_size for reading in readings)
        streams = {reading: loading.batches(cutouts, reading, radii, size) for reading in readings}
        for start in range(0, len(cutouts), size):
            loaded = {reading: next(stream) for reading, stream in streams.items()}
            first = loaded[readings[0]]
            each = [
                network.predict(loaded[reading].pixels, looking.views, features)
                for network, reading in zip(self.networks, readings, strict=True)
            ]
            values = np.hstack(each) if features else np.mean(list(map(self._ordered, each, self.cards)), axis=0)
            problems = np.full(len(values), "", object)
            for batch in loaded.values():
                for row, problem in batch.problems.items():
                    values[row], problems[row] = np.nan, str(problem)
            if looking.save_inputs:
                self._save_inputs(looking.save_inputs, cutouts[start : start + size], first)
            yield Answers(values, problems, first.radii, first.zooms, first.fingerprints)

    def _ordered(self, values: np.ndarray, card: checkpoint.Card) -> np.ndarray:
        return values[:, [card.task.columns.index(column) for column in self.task.columns]]

    def _save_inputs(self, folder: Path, cutouts: Sequence[Cutout], batch: loading.Batch) -> None:
        for row, cutout in enumerate(cutouts):
            if row not in batch.problems:
                seen = pictures.central_square(batch.pixels[row], self.cards[0].recipe.size)
                path = folder / f"{quote(cutout.id, safe=' ')}.seen.png"
                files.write(path, cv2.imencode(".png", seen[..., ::-1])[1].tobytes())
