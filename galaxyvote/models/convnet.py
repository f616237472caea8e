"""The 2017 study's seven-block convnet: 22,366,609 parameters at 256 px."""

from galaxyvote.backend import keras
from galaxyvote.models.layers import BatchNorm
from galaxyvote.recipe import Recipe

# Filters as a multiple of the first block's, convolutions, kernel side and pooling.
BLOCKS = ((1, 3, 4, 4), (2, 2, 2, 2), (4, 2, 2, 2), (8, 3, 2, 2), (16, 3, 2, 2), (24, 3, 2, 2), (32, 3, 2, 2))


def convnet(x: keras.KerasTensor, recipe: Recipe) -> keras.KerasTensor:
    layers = keras.layers

    def normalised(x: keras.KerasTensor, name: str) -> keras.KerasTensor:
        return BatchNorm(name=f"{name}_norm")(x) if recipe.batch_norm else x

    def dropped(x: keras.KerasTensor, name: str, place: str) -> keras.KerasTensor:
        return layers.Dropout(recipe.dropout, name=f"{name}_dropout")(x) if place == recipe.dropout_at else x

    for number, (multiple, convolutions, kernel, pool) in enumerate(BLOCKS, 1):
        name = f"block{number}"
        # Small pictures shrink to one pixel early. There a larger kernel would only multiply padding.
        single_pixel = x.shape[1] == 1
        x = normalised(x, name)
        for index in range(1, convolutions + 1):  # as in the study, with no activation between them
            conv = layers.Conv2D(
                multiple * recipe.width,
                1 if single_pixel else kernel,
                padding="same",
                name=f"{name}_conv{index}",
            )
            x = conv(x)
        x = layers.ReLU(name=f"{name}_relu")(x)
        if not single_pixel:
            x = layers.MaxPooling2D(pool, padding="same", name=f"{name}_pool")(x)
        x = dropped(x, name, "blocks")
    x = normalised(layers.Flatten(name="flatten")(x), "top")
    return dropped(layers.Dense(32 * recipe.width, "relu", name="top_dense")(x), "top", "dense")
