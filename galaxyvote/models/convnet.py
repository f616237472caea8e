"""The seven-block convnet of Nilesh Patil's 2017 study: 22,366,609 parameters at 256 px.

Edit it freely: docs/change-the-network.md shows how.
"""

from galaxyvote.backend import keras
from galaxyvote.models.layers import BatchNorm
from galaxyvote.recipe import Convnet

layers = keras.layers

# Filters as a multiple of the first block's, convolutions, kernel side and pooling.
BLOCKS = ((1, 3, 4, 4), (2, 2, 2, 2), (4, 2, 2, 2), (8, 3, 2, 2), (16, 3, 2, 2), (24, 3, 2, 2), (32, 3, 2, 2))


def convnet(x: keras.KerasTensor, settings: Convnet) -> keras.KerasTensor:
    """Scaled (size, size, 3) pixels to the features from which the head answers."""
    for number, (multiple, convolutions, kernel, pool) in enumerate(BLOCKS, 1):
        name, filters = f"block{number}", multiple * settings.width
        single_pixel = x.shape[1] == 1  # small pictures shrink to one pixel early
        if single_pixel:
            kernel = 1  # a larger one would only multiply padding
        if settings.batch_norm:
            x = BatchNorm(name=f"{name}_norm")(x)
        for index in range(1, convolutions + 1):  # as in the study, with no activation between them
            x = layers.Conv2D(filters, kernel, padding="same", name=f"{name}_conv{index}")(x)
        x = layers.ReLU(name=f"{name}_relu")(x)
        if not single_pixel:
            x = layers.MaxPooling2D(pool, padding="same", name=f"{name}_pool")(x)
        if settings.dropout_at == "blocks":
            x = layers.Dropout(settings.dropout, name=f"{name}_dropout")(x)

    x = layers.Flatten(name="flatten")(x)
    if settings.batch_norm:
        x = BatchNorm(name="top_norm")(x)
    x = layers.Dense(32 * settings.width, "relu", name="top_dense")(x)
    if settings.dropout_at == "dense":
        x = layers.Dropout(settings.dropout, name="top_dropout")(x)
    return x
