"""What training minimises, and the error that it reports. Unknown (NaN) votes count in neither."""

from collections.abc import Callable
from typing import Any

import numpy as np

from galaxyvote.backend import keras
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import Classes, Task

ops = keras.ops


def _known(targets: Any) -> tuple[Any, Any]:
    unknown = ops.isnan(targets)
    return ops.where(unknown, 0.0, targets), 1 - ops.cast(unknown, "float32")


def loss(recipe: Recipe, task: Task) -> Callable[[Any, Any], Any]:
    if isinstance(task, Classes):
        return keras.losses.CategoricalCrossentropy(label_smoothing=recipe.label_smoothing, dtype="float32")
    unscale = np.eye(len(task.columns), dtype=np.float32) - task.parents

    def votes_loss(targets: Any, predictions: Any) -> Any:
        targets, known = _known(targets)
        error = ops.mean(known * ops.square(targets - predictions), axis=-1)
        if not (recipe.cross_entropy and recipe.head == "tree"):
            return error
        log_fractions = ops.matmul(ops.log(predictions + 1e-20), unscale)
        return error - recipe.cross_entropy * ops.sum(targets * log_fractions, axis=-1)

    return votes_loss


class Rmse(keras.metrics.Metric):
    """Kaggle's score of the predictions as a checkpoint gives them, clipped to 0-1. It has no weight penalty."""

    def __init__(self) -> None:
        super().__init__(name="rmse", dtype="float32")
        self.squares = self.add_variable((), "zeros", name="squares")
        self.count = self.add_variable((), "zeros", name="count")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets)
        self.squares.assign_add(ops.sum(known * ops.square(targets - ops.clip(predictions, 0, 1))))
        self.count.assign_add(ops.sum(known))

    def result(self) -> Any:
        return ops.sqrt(self.squares / self.count)


def metric(task: Task) -> keras.metrics.Metric:
    return keras.metrics.CategoricalAccuracy("accuracy", dtype="float32") if isinstance(task, Classes) else Rmse()
