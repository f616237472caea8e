"""One network's answer for pixels, averaged over views of them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property

import numpy as np

from galaxyvote import backend, parallel, progress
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

    @cached_property
    def _answers_and_features(self) -> Callable[[np.ndarray], np.ndarray]:
        crop, features = (self.stock.get_layer(name).output for name in ("crop", "features"))
        with backend.building():
            both = keras.layers.Concatenate(name="answers_and_features")([self.stock.outputs[0], features])
        return backend.inference_function(keras.Model(crop, both))

    def galaxies_at_once(self, views: int | None) -> int:
        return max(self.pixels_at_once // (len(viewing.warps(self.recipe, views)) * self.recipe.size**2), 1)

    def render(self, cutouts: np.ndarray, views: int | None) -> np.ndarray:
        """(n, side, side, 3) uint8 to (n, views, size, size, 3) float32, on any thread."""
        return viewing.render(cutouts, viewing.warps(self.recipe, views), self.recipe.size)

    def outputs(self, rendered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, answers) float32, the mean over each galaxy's views; and (n, views, features)."""
        results, step = [], self.galaxies_at_once(rendered.shape[1])
        for start in range(0, len(rendered), step):
            seen = rendered[start : start + step]
            with backend.naming_memory_errors():
                both = self._answers_and_features(seen.reshape(-1, *seen.shape[2:]))
            results.append(both.reshape(*seen.shape[:2], -1))
        answers, features = np.split(np.concatenate(results), [len(self.task.columns)], axis=2)
        return answers.mean(axis=1).clip(*self.task.limits), features

    def answer(self, rendered: np.ndarray) -> np.ndarray:
        return self.outputs(rendered)[0]

    def predict_rows(self, images: np.ndarray, rows: np.ndarray, views: int | None = None) -> np.ndarray:
        """(rows, answers) for some rows of an array of cutouts that may be larger than memory."""
        none = np.empty((0, len(self.task.columns)), np.float32)
        return np.concatenate([none, *(answers for answers, _ in self._of_rows(images, rows, views))])

    def embed_rows(self, images: np.ndarray, rows: np.ndarray, views: int | None = None) -> np.ndarray:
        """(rows, features), likewise."""
        return np.concatenate([features.mean(axis=1) for _, features in self._of_rows(images, rows, views)])

    def _of_rows(
        self, images: np.ndarray, rows: np.ndarray, views: int | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        step = self.galaxies_at_once(views)
        parts = (rows[start : start + step] for start in range(0, len(rows), step))
        with (
            progress.bar("Scoring", len(rows)) as bar,
            closing(parallel.ahead(lambda part: self.render(images[part], views), parts)) as rendered,
        ):
            for seen in rendered:
                yield self.outputs(seen)
                bar.update(len(seen))
