"""The first layers, which every architecture shares."""

from typing import Any

import numpy as np

from galaxyvote.backend import keras
from galaxyvote.models.layers import Exportable, filled
from galaxyvote.recipe import Lambda

Channels = tuple[list[float], list[float]]  # the mean and variance of red, green and blue, on a 0-1 scale
LAYERS = ("crop", "scale", "standardise")  # the names of those that come before the architecture


def scaled(pixels: keras.KerasTensor, scaling: Lambda, channels: Channels) -> keras.KerasTensor:
    # A Lambda that holds Python code does not load in safe mode. One that names a Keras operation does.
    x = keras.layers.Lambda(keras.ops.divide, pixels.shape[1:], arguments={"x2": scaling.divide_by}, name="scale")(
        pixels
    )
    return Standardise(channels, name="standardise")(x) if scaling.standardise else x


class Standardise(Exportable):
    """Keras's Normalization, on whole rows of pixels: broadcasting over three channels is ten times slower."""

    def __init__(self, channels: Channels, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mean, self.variance = map(tuple, channels)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, x: Any) -> Any:
        _, height, width, _ = x.shape
        mean, spread = (keras.ops.cast(np.tile(it, width), x.dtype) for it in (self.mean, np.sqrt(self.variance)))
        return keras.ops.reshape((keras.ops.reshape(x, (-1, 3 * width)) - mean) / spread, (-1, height, width, 3))

    def export(self, x: keras.KerasTensor) -> keras.KerasTensor:
        # Normalization's constants would become inputs of an ONNX graph, and Rescaling heeds the user's keras.json.
        fixed = keras.layers.BatchNormalization(
            epsilon=1e-9, center=False, scale=False, trainable=False, name=self.name
        )
        return filled(fixed, x, [np.array(self.mean), np.array(self.variance)])
