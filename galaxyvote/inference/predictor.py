"""One network's answer for pixels, averaged over views of them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from galaxyvote import backend, progress
from galaxyvote.backend import keras
from galaxyvote.checkpoint import Card
from galaxyvote.inference import views as viewing

STEP_PIXELS = 64 * 64 * 64  # the network sees about this many at once, so that its memory stays small
ROWS_AT_ONCE = 128


class Predictor:
    def __init__(self, stock: keras.Model, card: Card) -> None:
        self.stock, self.recipe, self.task = stock, card.recipe, card.task

    def _from_crop_to(self, output: keras.KerasTensor) -> Callable[[np.ndarray], np.ndarray]:
        return backend.inference_function(keras.Model(self.stock.get_layer("crop").output, output))

    @cached_property
    def _answers(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._from_crop_to(self.stock.outputs[0])

    @cached_property
    def _features(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._from_crop_to(self.stock.get_layer("features").output)

    def predict(self, cutouts: np.ndarray, views: int | None = None, features: bool = False) -> np.ndarray:
        """(n, side, side, 3) uint8 to (n, answers) float32, or to (n, features)."""
        function, warps = self._features if features else self._answers, viewing.warps(self.recipe, views)
        step = max(STEP_PIXELS // (len(warps) * self.recipe.size**2), 1)
        results = []
        for start in range(0, len(cutouts), step):
            seen = viewing.render(cutouts[start : start + step], warps, self.recipe.size)
            with backend.naming_memory_errors():
                answers = function(seen.reshape(-1, *seen.shape[2:]))
            results.append(answers.reshape(*seen.shape[:2], -1).mean(axis=1))
        averaged = np.concatenate(results)
        return averaged if features else averaged.clip(*self.task.limits)

    def predict_rows(self, images: np.ndarray, rows: np.ndarray, views: int | None = None) -> np.ndarray:
        """As `predict`, for some rows of an array that may be larger than memory."""
        results = [np.empty((0, len(self.task.columns)), np.float32)]
        with progress.bar("Scoring", len(rows)) as bar:
            for start in range(0, len(rows), ROWS_AT_ONCE):
                part = rows[start : start + ROWS_AT_ONCE]
                results.append(self.predict(images[part], views))
                bar.update(len(part))
        return np.concatenate(results)
