"""What training minimises, and the error that it reports. Unknown (NaN) targets count in neither."""

from collections.abc import Callable
from typing import Any

import numpy as np

from galaxyvote.backend import keras

ops = keras.ops


def _known(targets: Any, predictions: Any) -> tuple[Any, Any]:
    """The targets without NaN, and each one's weight. Targets twice as wide as the predictions end in their weights."""
    count = predictions.shape[-1]
    targets, weights = targets[:, :count], targets[:, count:] if targets.shape[-1] > count else 1.0
    unknown = ops.isnan(targets)
    return ops.where(unknown, 0.0, targets), ops.cast(ops.where(unknown, 0.0, weights), "float32")


def squared_error(targets: Any, predictions: Any) -> Any:
    targets, weights = _known(targets, predictions)
    return ops.mean(weights * ops.square(targets - predictions), axis=-1)


def squared_error_and_cross_entropy(parents: np.ndarray, weight: float) -> Callable[[Any, Any], Any]:
    """For scaled fractions in a tree with these `parents`: the cross-entropy is that of each question."""
    unscale = np.eye(len(parents), dtype=np.float32) - parents

    def loss(targets: Any, predictions: Any) -> Any:
        log_fractions = ops.matmul(ops.log(predictions + 1e-20), unscale)
        known, weights = _known(targets, predictions)
        return squared_error(targets, predictions) - weight * ops.sum(weights * known * log_fractions, axis=-1)

    return loss


def binary_cross_entropy(targets: Any, predictions: Any) -> Any:
    targets, weights = _known(targets, predictions)
    return ops.mean(weights * ops.binary_crossentropy(targets, predictions), axis=-1)


def cross_entropy(label_smoothing: float) -> Callable[[Any, Any], Any]:
    """For one-hot targets."""

    def loss(targets: Any, predictions: Any) -> Any:
        targets, known = _known(targets, predictions)
        return known[:, 0] * keras.losses.categorical_crossentropy(
            targets, predictions, label_smoothing=label_smoothing
        )

    return loss


class Accuracy(keras.metrics.CategoricalAccuracy):
    def __init__(self) -> None:
        super().__init__("accuracy", dtype="float32")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets, predictions)
        super().update_state(targets, predictions, known[:, 0])


class BinaryAccuracy(keras.metrics.Mean):
    def __init__(self) -> None:
        super().__init__("accuracy", dtype="float32")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets, predictions)
        super().update_state(ops.cast(ops.equal(targets > 0.5, predictions > 0.5), "float32"), known)


class Rmse(keras.metrics.Metric):
    """Of the predictions as a checkpoint gives them, clipped to `limits`. It has no weight penalty."""

    def __init__(self, limits: tuple[float, float], units: np.ndarray | float = 1.0) -> None:
        super().__init__(name="rmse", dtype="float32")
        self.limits, self.units = limits, units
        self.squares = self.add_variable((), "zeros", name="squares")
        self.count = self.add_variable((), "zeros", name="count")

    def update_state(self, targets: Any, predictions: Any, sample_weight: Any = None) -> None:
        targets, known = _known(targets, predictions)
        errors, known = (targets - ops.clip(predictions, *self.limits)) / self.units, ops.sign(known)
        self.squares.assign_add(ops.sum(known * ops.square(errors)))
        self.count.assign_add(ops.sum(known))

    def result(self) -> Any:
        return ops.sqrt(self.squares / self.count)
