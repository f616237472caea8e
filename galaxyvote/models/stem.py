"""The first layers, which every architecture shares."""

from galaxyvote.backend import keras

Channels = tuple[list[float], list[float]]  # the mean and variance of red, green and blue, on a 0-1 scale


def scaled(pixels: keras.KerasTensor) -> keras.KerasTensor:
    # A Lambda that holds Python code does not load in safe mode. One that names a Keras operation does.
    divide = keras.layers.Lambda(keras.ops.divide, pixels.shape[1:], arguments={"x2": 255.0}, name="scale")
    return divide(pixels)


def standardised(x: keras.KerasTensor, channels: Channels) -> keras.KerasTensor:
    mean, variance = channels
    return keras.layers.Normalization(mean=mean, variance=variance, name="standardise")(x)
