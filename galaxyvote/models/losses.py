"""What training minimises, and the error that it reports. Unknown (NaN) targets count in neither."""

from collections.abc import Callable
from typing import Any

import numpy as np

from galaxyvote.backend import keras

ops = keras.ops


def _known(targets: Any) -> tuple[Any, Any]:
    unknown = ops.isnan(targets)
    return ops.where(unknown, 0.0, targets), 1 - ops.cast(unknown, "float32")


def squared_error(targets: Any, predictions: Any) -> Any:
    targets, known = _known(targets)
    return ops.mean(known * ops.square(targets - predictions), axis=-1)


def squared_error_and_cross_entropy(parents: np.ndarray, weight: float) -> Callable[[Any, Any], Any]:
    """For scaled fractions in a tree with these `parents`: the cross-entropy is that of each question."""
    unscale = np.eye(len(parents), dtype=np.float32) - parents

    def loss(targets: Any, predictions: Any) -> Any:
        log_fractions = ops.matmul(ops.log(predictions + 1e-20), unscale)
        return squared_error(targets, predictions) - weight * ops.sum(_known(targets)[0] * log_fractions, axis=-1)

    return loss


def cross_entropy(label_smoothing: float) -> Callable[[Any, Any], Any]:
    """For one-hot targets."""

    def loss(targets: Any, predictions: Any) -> Any:
        targets, known = _known(targets)
        return known[:, 0] * keras.losses.categorical_crossentropy(
            targets, predictions, label_smoothing=label_smoothing
        )

    return loss


class Accuracy(keras.metrics.CategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__("accuracy", dtype="float32")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets)
        super().update_state(targets, predictions, known[:, 0])


class Rmse(keras.metrics.Metric):
    """Of the predictions as a checkpoint gives them, clipped to `limits`. It has no weight penalty."""

    def __init__(self, limits: tuple[float, float]) -> None:
        super().__init__(name="rmse", dtype="float32")
        self.limits = limits
        self.squares = self.add_variable((), "zeros", name="squares")
        self.count = self.add_variable((), "zeros", name="count")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets)
        self.squares.assign_add(ops.sum(known * ops.square(targets - ops.clip(predictions, *self.limits))))
        self.count.assign_add(ops.sum(known))

    def result(self) -> Any:
        return ops.sqrt(self.squares / self.count)
