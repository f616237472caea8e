"""DenseNet-BC (Huang et al. 2017): 267,634 parameters at depth 64 and growth 10."""

from galaxyvote.backend import keras
from galaxyvote.models.layers import BatchNorm
from galaxyvote.recipe import DenseNet

BLOCKS = 3
STEM_FILTERS = 16
BOTTLENECK = 4  # times the growth rate
COMPRESSION = 0.5


def densenet(x: keras.KerasTensor, settings: DenseNet) -> keras.KerasTensor:
    layers, growth = keras.layers, settings.width

    def conv(x: keras.KerasTensor, filters: int, size: int, name: str) -> keras.KerasTensor:
        return layers.Conv2D(
            filters,
            size,
            padding="same",
            use_bias=False,
            kernel_initializer="he_uniform",
            kernel_regularizer=keras.regularizers.L2(settings.l2),
            name=f"{name}_conv",
        )(x)

    def activated(x: keras.KerasTensor, name: str) -> keras.KerasTensor:
        return layers.ReLU(name=f"{name}_relu")(BatchNorm(name=f"{name}_norm")(x))

    x = conv(x, STEM_FILTERS, 3, "stem")
    for block in range(1, BLOCKS + 1):
        for unit in range(1, (settings.depth - 4) // (2 * BLOCKS) + 1):
            name = f"block{block}_unit{unit}"
            new = conv(activated(x, f"{name}_bottleneck"), BOTTLENECK * growth, 1, f"{name}_bottleneck")
            new = conv(activated(new, name), growth, 3, name)
            x = layers.Concatenate(name=f"{name}_join")([x, new])
        if block < BLOCKS:
            name = f"transition{block}"
            x = conv(activated(x, name), int(x.shape[-1] * COMPRESSION), 1, name)
            x = layers.AveragePooling2D(2, name=f"{name}_pool")(x)
    return layers.GlobalAveragePooling2D(name="top_pool")(activated(x, "top"))
