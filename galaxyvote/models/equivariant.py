"""A network whose answer does not change when its input turns by 90 degrees or, if asked, is mirrored.

Each strided convolution has an even kernel on an even grid. An odd one would sample off-centre, and so break
the symmetry.
"""

from functools import partial

from galaxyvote.backend import keras
from galaxyvote.models.layers import BatchNorm, ConvBlock
from galaxyvote.recipe import Equivariant

LAST_GRID = 6  # stages halve the grid until it is this small
TOP_FILTERS = 512
HIDDEN_UNITS = 256


def equivariant(x: keras.KerasTensor, settings: Equivariant) -> keras.KerasTensor:
    layers = keras.layers
    conv = partial(ConvBlock, activation=settings.activation, orientations=settings.orientations)

    x = conv(settings.width, 6, 2, lifts=True, name="stem")(x)
    stage = 0
    while x.shape[1] > LAST_GRID and x.shape[1] % 2 == 0:
        stage += 1
        filters = settings.width * min(2**stage, 6)
        x = conv(filters, 4 if stage == 1 else 2, 2, name=f"stage{stage}_down")(x)
        for block in range(1, settings.depth + 1):
            name = f"stage{stage}_block{block}"
            x = layers.Add(name=f"{name}_add")([x, conv(filters, 3, name=name)(x)])

    # Every window of this convolution holds the centre, so it knows where each feature lies around the galaxy.
    x = conv(TOP_FILTERS // 2 if settings.mirrors else TOP_FILTERS, x.shape[1] // 2 + 1, padding="valid", name="top")(x)
    if settings.mirrors:  # pooling over twice the orientations would otherwise leave half the features
        x = conv(2 * TOP_FILTERS, 1, name="top_wide")(x)
    x = layers.Reshape((-1, x.shape[-1] // settings.orientations), name="top_orientations")(x)
    x = BatchNorm(name="top_norm")(layers.GlobalAveragePooling1D(name="top_pool")(x))
    x = layers.Dropout(settings.dropout, name="top_dropout")(x)
    return layers.Dense(HIDDEN_UNITS, settings.activation, name="top_dense")(x)
