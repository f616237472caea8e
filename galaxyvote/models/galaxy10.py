"""The Galaxy10 study's network: four blocks of two convolutions, each block twice as wide as the last."""

from galaxyvote.backend import keras
from galaxyvote.models.layers import ConvBlock
from galaxyvote.recipe import Galaxy10Net


def galaxy10(x: keras.KerasTensor, settings: Galaxy10Net) -> keras.KerasTensor:
    for block in range(4):
        if block:
            x = keras.layers.MaxPooling2D(2, name=f"block{block}_pool")(x)
        for index in (1, 2):
            x = ConvBlock(settings.width * 2**block, 3, name=f"block{block + 1}_conv{index}")(x)
    x = keras.layers.GlobalAveragePooling2D(name="top_pool")(x)
    return keras.layers.Dropout(settings.dropout, name="top_dropout")(x)
