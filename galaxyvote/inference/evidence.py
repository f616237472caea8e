"""Where in a picture the evidence for an answer lies, found by smoothing away one part at a time."""

from dataclasses import dataclass

import cv2
import numpy as np

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.images.geometry import central_square
from galaxyvote.inference.ensemble import Ensemble, PredictOptions
from galaxyvote.sources import Cutout
from galaxyvote.sources.batches import load_batch
from galaxyvote.tasks import Task

CELLS = 13  # parts along each side of what the network sees
REACH = 0.9  # a part's Gaussian sigma, in cells
BLUR = 0.1  # of the side
FAINTEST_SHOWN = 0.03  # in the answer's units; a map that stays under it is drawn faintly
FOR, AGAINST = np.array([255, 140, 0]), np.array([40, 150, 255])


@dataclass(frozen=True)
class EvidenceMap:
    picture: np.ndarray  # (size, size, 3) uint8 RGB: what the network saw
    values: np.ndarray  # (size, size) float32: how far the answer falls when the detail there is smoothed away
    unit: float = 1.0

    def overlay(self, side: int = 384) -> np.ndarray:
        """(side, side, 3) uint8 RGB: the picture in grey, orange where it speaks for the answer and blue against."""
        grey, values = (
            cv2.resize(it, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]
            for it in (cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), self.values)
        )
        strength = 0.7 * abs(values) / max(abs(values).max(), FAINTEST_SHOWN * self.unit)
        return ((1 - strength) * grey + strength * np.where(values > 0, FOR, AGAINST)).astype(np.uint8)


def evidence(ensemble: Ensemble, cutout: Cutout, options: PredictOptions, answer: str) -> EvidenceMap:
    """By the first of the ensemble's networks, in one view. `answer` is a column of its table or its catalogue."""
    card = ensemble.cards[0]
    _answer(card.task, np.full((1, len(card.task.columns)), 0.5), answer)
    predictor, batch = ensemble.predictors[0], load_batch([cutout], options.preprocessing(card))
    if batch.problems:
        raise GalaxyVoteError(f"{cutout.origin}: {batch.problems[0]}.")
    size = card.recipe.size
    seen = np.ascontiguousarray(central_square(batch.pixels[0], size))
    exact = seen.astype(np.float32)
    smooth = cv2.GaussianBlur(exact, (0, 0), BLUR * size)
    along = np.exp(-0.5 * (((np.arange(size) + 0.5) * CELLS / size - np.arange(CELLS)[:, None] - 0.5) / REACH) ** 2)
    along = along.astype(np.float32)
    answers = [predictor.answer(exact[None, None])]
    for down in along:  # a row of parts at a time
        masks = down[:, None] * along[:, None, :]
        answers.append(predictor.answer((exact + masks[..., None] * (smooth - exact))[:, None]))
    whole, *covered = _answer(card.task, np.concatenate(answers), answer)
    falls = (whole - np.array(covered, np.float32)).reshape(CELLS, CELLS)
    unit = dict(zip(card.task.headings, card.task.units.tolist(), strict=True)).get(answer, 1.0)
    return EvidenceMap(seen, cv2.resize(falls, (size, size), interpolation=cv2.INTER_CUBIC), unit)


def _answer(task: Task, predictions: np.ndarray, name: str) -> np.ndarray:
    tables = [table.select_dtypes("number") for table in (task.catalogue(predictions, None), task.table(predictions))]
    for table in tables:
        if name in table and table[name].notna().any():
            return table[name].to_numpy(np.float32)
    raise GalaxyVoteError(f"The model has no answer {name}. It has {abbreviate(tables[0].dropna(axis=1), 8)}.")
