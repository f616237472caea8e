"""The architectures and their parts. They build graphs and touch no file."""

from collections.abc import Callable

from galaxyvote.backend import keras
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.models import stem
from galaxyvote.recipe import Recipe


def build(
    recipe: Recipe, channels: stem.Channels, head: Callable[[keras.KerasTensor], keras.KerasTensor]
) -> keras.Model:
    """The network to train: (size, size, 3) pixels in 0-255, already cropped, to the answers of `head`.

    `channels` describes the training pixels.
    """
    pixels = keras.Input((recipe.size, recipe.size, 3), name="pixels")
    features = recipe.network.features(stem.scaled(pixels, recipe.scaling, channels))
    if not isinstance(features, keras.KerasTensor) or len(features.shape) != 2:
        found = getattr(features, "shape", features)
        raise GalaxyVoteError(
            f"The network must return one vector of features for each galaxy, not {found}. "
            "End it with Flatten or GlobalAveragePooling2D."
        )
    features = keras.layers.Identity(name="features")(features)
    return keras.Model(pixels, head(features), name=recipe.network.name)
