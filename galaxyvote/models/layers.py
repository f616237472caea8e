"""Layers for training. Each can restate itself in stock Keras layers, which is all that a checkpoint holds."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from galaxyvote import backend
from galaxyvote.backend import keras

ops = keras.ops


def filled(layer: keras.Layer, x: keras.KerasTensor, weights: list[np.ndarray]) -> keras.KerasTensor:
    """Call a new layer on `x`, and give it these weights."""
    output = layer(x)
    layer.set_weights(weights)
    return output


class Exportable(keras.layers.Layer):
    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        """What this layer computes at inference, as stock float32 layers with their weights."""
        raise NotImplementedError


class BatchNorm(Exportable):
    """Batch normalisation on the backend's fastest kernel, with its weights shared between `orientations`."""

    MOMENTUM = 0.9  # Keras's 0.99 leaves stale statistics in a short run
    EPSILON = 1e-3

    def __init__(self, orientations: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.orientations = orientations

    def build(self, shape: tuple[int, ...]) -> None:
        def weight(name: str, start: str, **options: Any) -> keras.Variable:
            return self.add_weight((shape[-1] // self.orientations,), start, name=name, autocast=False, **options)

        self.gamma, self.beta = weight("gamma", "ones"), weight("beta", "zeros")
        self.mean = weight("moving_mean", "zeros", trainable=False, aggregation="only_first_replica")
        self.variance = weight("moving_variance", "ones", trainable=False, aggregation="only_first_replica")

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, x: Any, training: bool = False) -> Any:
        def spread(variable: keras.Variable) -> Any:
            return ops.tile(variable, [self.orientations])

        gamma, beta = spread(self.gamma), spread(self.beta)
        if not (training and self.trainable):
            scale = gamma * ops.rsqrt(spread(self.variance) + self.EPSILON)
            return ops.cast(ops.cast(x, "float32") * scale + (beta - spread(self.mean) * scale), x.dtype)
        # Each orientation is normalised by itself, which is faster. Their moving statistics are pooled.
        output, mean, variance = backend.normalise_batch(x, gamma, beta, self.EPSILON)
        for moving, value in ((self.mean, mean), (self.variance, variance)):
            pooled = ops.mean(ops.reshape(value, (self.orientations, -1)), axis=0)
            moving.assign(self.MOMENTUM * moving + (1 - self.MOMENTUM) * pooled)
        return output

    def statistics(self) -> list[np.ndarray]:
        """Gamma, beta, mean and variance, each for every channel."""
        return [np.tile(it.numpy(), self.orientations) for it in (self.gamma, self.beta, self.mean, self.variance)]

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        stock = keras.layers.BatchNormalization(momentum=self.MOMENTUM, epsilon=self.EPSILON, name=self.name)
        return filled(stock, x, self.statistics())


def _posed(square: np.ndarray, pose: int) -> np.ndarray:
    """Poses 0 to 3 are quarter-turns, and 4 to 7 those of the mirror image."""
    return np.rot90(square[:, ::-1] if pose >= 4 else square, pose % 4)


def _orders(orientations: int) -> np.ndarray:
    """At [p, q], the pose which, followed by pose p, gives pose q."""
    posed = [_posed(np.arange(4).reshape(2, 2), pose) for pose in range(orientations)]
    number = {square.tobytes(): pose for pose, square in enumerate(posed)}
    return np.argsort([[number[_posed(square, pose).tobytes()] for square in posed] for pose in range(orientations)])


class ConvBlock(Exportable):
    """Convolution, batch normalisation and activation. It exports as one Conv2D.

    With four `orientations` it is a group convolution (Cohen and Welling 2016): one learnt kernel is applied
    at each quarter-turn, and the channels are ordered (orientation, feature). Turning the input then turns
    the output and rolls its orientations. With eight, the mirrored kernel is applied too. `lifts` marks the first
    one, whose input has no orientations.
    """

    def __init__(
        self,
        filters: int,
        size: int,
        stride: int = 1,
        *,
        padding: str = "same",
        activation: str = "relu",
        orientations: int = 1,
        lifts: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.size, self.stride, self.padding = filters, size, stride, padding
        self.activation, self.orientations, self.lifts = activation, orientations, lifts
        self.norm = BatchNorm(orientations, name="norm", dtype=self.dtype_policy)

    def build(self, shape: tuple[int, ...]) -> None:
        channels = shape[-1]
        taps = np.arange(self.size**2 * channels, dtype=np.int32).reshape(self.size, self.size, channels)
        turned = [_posed(taps, pose) for pose in range(self.orientations)]
        if not self.lifts:
            by_orientation = (self.size, self.size, self.orientations, -1)
            turned = [
                kernel.reshape(by_orientation)[:, :, order].reshape(taps.shape)
                for kernel, order in zip(turned, _orders(self.orientations), strict=True)
            ]
        self.taps = np.stack(turned, axis=-1)  # for each weight of the whole kernel, its row in the matrix
        self.matrix = self.add_weight((taps.size, self.filters // self.orientations), "he_normal", name="matrix")
        self.norm.build((*shape[:-1], self.filters))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        lost = self.size - 1 if self.padding == "valid" else 0
        side = math.ceil((shape[1] - lost) / self.stride)
        return (shape[0], side, side, self.filters)

    def _kernel(self, matrix: Any, take: Callable[..., Any], reshape: Callable[..., Any]) -> Any:
        turned = take(matrix, self.taps, axis=0) if self.orientations > 1 else matrix
        return reshape(turned, (self.size, self.size, -1, self.filters))

    def call(self, x: Any, training: bool = False) -> Any:
        matrix = ops.reshape(self.matrix, (-1, self.matrix.shape[1]))  # makes the gradient of `take` dense
        kernel = self._kernel(matrix, ops.take, ops.reshape)
        x = self.norm(self._convolved(x, kernel), training=training)
        return backend.silu(x) if self.activation == "silu" else keras.activations.get(self.activation)(x)

    def _convolved(self, x: Any, kernel: Any) -> Any:
        if self.padding == "same":
            return ops.conv(x, kernel, self.stride, "same", data_format="channels_last")
        # A large kernel with only a few windows trains three times faster as one product of matrices.
        side, reach = self.compute_output_shape(x.shape)[1], x.shape[1] - self.size + 1
        taps = [slice(start, start + reach, self.stride) for start in range(self.size)]
        windows = ops.concatenate([x[:, rows, columns] for rows in taps for columns in taps], axis=-1)
        products = ops.reshape(windows, (-1, windows.shape[-1])) @ ops.reshape(kernel, (-1, self.filters))
        return ops.reshape(products, (-1, side, side, self.filters))

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        gamma, beta, mean, variance = self.norm.statistics()
        scale = gamma / np.sqrt(variance + self.norm.EPSILON)
        kernel = self._kernel(self.matrix.numpy(), np.take, np.reshape)
        stock = keras.layers.Conv2D(
            self.filters, self.size, self.stride, self.padding, activation=self.activation, name=self.name
        )
        return filled(stock, x, [kernel * scale, beta - mean * scale])


class TreeSoftmax(Exportable):
    """Logits to scaled fractions: a softmax within each question, times the answers that lead to it."""

    def __init__(self, membership: np.ndarray, ancestry: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.membership, self.ancestry = membership, ancestry

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, logits: Any) -> Any:
        elsewhere = (self.membership.T - 1) * 1e9
        totals = ops.logsumexp(ops.expand_dims(logits, 1) + elsewhere, axis=2)
        return ops.exp(ops.matmul(logits - ops.matmul(totals, self.membership.T), self.ancestry))

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        prefix = self.name.removesuffix("votes")
        picks = (np.diag(answers)[:, answers > 0] for answers in self.membership.T)
        logs = [_fixed(x, pick, "log_softmax", f"{prefix}question_{number}") for number, pick in enumerate(picks, 1)]
        joined = keras.layers.Concatenate(name=f"{prefix}log_fractions")(logs)
        return _fixed(joined, self.ancestry, "exponential", self.name)


class InUnits(Exportable):
    """From standard deviations about the labels' mean to their own units."""

    def __init__(self, centres: np.ndarray, spreads: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.centres, self.spreads = centres.astype(np.float32), spreads.astype(np.float32)

    def call(self, x: Any) -> Any:
        return x * self.spreads + self.centres

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        dense = keras.layers.Dense(len(self.centres), trainable=False, name=self.name)
        return filled(dense, x, [np.diag(self.spreads), self.centres])


def _fixed(x: keras.KerasTensor, matrix: np.ndarray, activation: str, name: str) -> keras.KerasTensor:
    dense = keras.layers.Dense(matrix.shape[1], activation, use_bias=False, trainable=False, name=name)
    return filled(dense, x, [matrix])


class ClippedAtExport(Exportable):
    """The study's ReLU output, left out while training so that the gradient always reaches a negative value."""

    def call(self, x: Any) -> Any:
        return x

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        return keras.layers.ReLU(max_value=1.0, name=self.name)(x)
