"""The last layers. Each head has a zero kernel, so that training starts at the error of the mean."""

import numpy as np

from galaxyvote.backend import keras
from galaxyvote.models.layers import ClippedAtExport, TreeSoftmax
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import Classes, Task


def head(features: keras.KerasTensor, recipe: Recipe, task: Task, prior: np.ndarray) -> keras.KerasTensor:
    """(features,) to (answers,), in float32. The only layer with weights is called "output"."""

    def output(bias: np.ndarray, activation: str | None = None) -> keras.KerasTensor:
        layer = keras.layers.Dense(len(bias), activation, kernel_initializer="zeros", dtype="float32", name="output")
        x = layer(features)
        layer.bias.assign(bias.astype(np.float32))
        return x

    floored = np.maximum(prior, 1e-4)
    log_odds = np.log(floored / np.maximum(1 - prior, 1e-4))
    if recipe.head == "sigmoid" and isinstance(task, Classes):  # what cross-entropy makes of sigmoids
        return keras.layers.Softmax(dtype="float32", name="classes")(output(log_odds, "log_sigmoid"))
    if recipe.head == "softmax" or isinstance(task, Classes):
        return output(np.log(floored), "softmax")
    if recipe.head == "sigmoid":
        return output(log_odds, "sigmoid")
    if recipe.head == "tree":
        return TreeSoftmax(task, dtype="float32", name="votes")(output(np.log(task.fractions(floored))))
    return ClippedAtExport(dtype="float32", name="votes")(
        output(floored, "relu") if recipe.head == "relu" else output(prior)
    )
