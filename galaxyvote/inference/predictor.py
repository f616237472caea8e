"""One network's answer for pixels, averaged over views of them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from galaxyvote import backend, progress
from galaxyvote.backend import keras
from galaxyvote.checkpoint import Card
from galaxyvote.inference import views as viewing

# The network sees about this many pixels at once: on a CPU, few enough to stay in its cache.
CPU_PIXELS = 2**18
GPU_PIXELS = 2**23


class Predictor:
    def __init__(self, stock: keras.Model, card: Card, gpu: bool = False) -> None:
        self.stock, self.recipe, self.task = stock, card.recipe, card.task
        self.pixels_at_once = GPU_PIXELS if gpu else CPU_PIXELS

    def _from_crop_to(self, output: keras.KerasTensor) -> Callable[[np.ndarray], np.ndarray]:
        return backend.inference_function(keras.Model(self.stock.get_layer("crop").output, output))

    @cached_property
    def _answers(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._from_crop_to(self.stock.outputs[0])

    @cached_property
    def _features(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._from_crop_to(self.stock.get_layer("features").output)

    def galaxies_at_once(self, views: int | None) -> int:
        return max(self.pixels_at_once // (len(viewing.warps(self.recipe, views)) * self.recipe.size**2), 1)

    def render(self, cutouts: np.ndarray, views: int | None) -> np.ndarray:
        """(n, side, side, 3) uint8 to (n, views, size, size, 3) float32, on any thread."""
        return viewing.render(cutouts, viewing.warps(self.recipe, views), self.recipe.size)

    def answer(self, rendered: np.ndarray, features: bool = False) -> np.ndarray:
        """(n, answers) float32, or (n, features): the mean over each galaxy's views."""
        function, step = self._features if features else self._answers, self.galaxies_at_once(rendered.shape[1])
        results = []
        for start in range(0, len(rendered), step):
            seen = rendered[start : start + step]
            with backend.naming_memory_errors():
                answers = function(seen.reshape(-1, *seen.shape[2:]))
            results.append(answers.reshape(*seen.shape[:2], -1).mean(axis=1))
        averaged = np.concatenate(results)
        return averaged if features else averaged.clip(*self.task.limits)

    def predict_rows(self, images: np.ndarray, rows: np.ndarray, views: int | None = None) -> np.ndarray:
        """(rows, answers) for some rows of an array of cutouts that may be larger than memory."""
        results, step = [np.empty((0, len(self.task.columns)), np.float32)], self.galaxies_at_once(views)
        with progress.bar("Scoring", len(rows)) as bar:
            for start in range(0, len(rows), step):
                results.append(self.answer(self.render(images[rows[start : start + step]], views)))
                bar.update(len(results[-1]))
        return np.concatenate(results)
