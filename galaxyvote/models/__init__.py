"""The architectures. They build graphs and touch no file."""

import numpy as np

from galaxyvote.backend import keras
from galaxyvote.models import heads, stem
from galaxyvote.models.convnet import convnet
from galaxyvote.models.densenet import densenet
from galaxyvote.models.equivariant import equivariant
from galaxyvote.models.galaxy10 import galaxy10
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import Task

ARCHITECTURES = {"convnet": convnet, "densenet": densenet, "galaxy10": galaxy10, "equivariant": equivariant}


def build(recipe: Recipe, task: Task, prior: np.ndarray, channels: stem.Channels) -> keras.Model:
    """The network to train: (size, size, 3) pixels in 0-255, already cropped, to the task's answers.

    It starts by answering `prior`, the mean of the targets. `channels` describes the training pixels.
    """
    pixels = keras.Input((recipe.size, recipe.size, 3), name="pixels")
    x = stem.scaled(pixels)
    if recipe.architecture in ("galaxy10", "equivariant"):
        x = stem.Standardise(channels, name="standardise")(x)
    features = ARCHITECTURES[recipe.architecture](x, recipe)
    features = keras.layers.Identity(name="features")(features)
    return keras.Model(pixels, heads.head(features, recipe, task, prior), name=recipe.architecture)
