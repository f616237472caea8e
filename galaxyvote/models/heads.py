"""The last layers: (features,) to (answers,), in float32.

Each starts by answering `prior`, so that training starts at the error of the mean.
"""

import numpy as np

from galaxyvote.backend import keras
from galaxyvote.models.layers import ClippedAtExport, InUnits, TreeSoftmax

FLOOR = 1e-4  # of a prior whose logarithm is taken


def output(features: keras.KerasTensor, bias: np.ndarray, activation: str | None = None) -> keras.KerasTensor:
    """The one layer of a head that has weights. Its kernel starts at zero."""
    layer = keras.layers.Dense(len(bias), activation, kernel_initializer="zeros", dtype="float32", name="output")
    x = layer(features)
    layer.bias.assign(bias.astype(np.float32))
    return x


def _log_odds(prior: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(prior, FLOOR) / np.maximum(1 - prior, FLOOR))


def linear(features: keras.KerasTensor, prior: np.ndarray) -> keras.KerasTensor:
    return ClippedAtExport(dtype="float32", name="votes")(output(features, prior))


def relu(features: keras.KerasTensor, prior: np.ndarray) -> keras.KerasTensor:
    return ClippedAtExport(dtype="float32", name="votes")(output(features, np.maximum(prior, FLOOR), "relu"))


def sigmoid(features: keras.KerasTensor, prior: np.ndarray) -> keras.KerasTensor:
    return output(features, _log_odds(prior), "sigmoid")


def softmax(features: keras.KerasTensor, prior: np.ndarray) -> keras.KerasTensor:
    return output(features, np.log(np.maximum(prior, FLOOR)), "softmax")


def normalised_sigmoids(features: keras.KerasTensor, prior: np.ndarray) -> keras.KerasTensor:
    """Sigmoids divided by their sum, which is what cross-entropy makes of them."""
    return keras.layers.Softmax(dtype="float32", name="classes")(output(features, _log_odds(prior), "log_sigmoid"))


def in_units(
    features: keras.KerasTensor, prior: np.ndarray, centres: np.ndarray, spreads: np.ndarray
) -> keras.KerasTensor:
    return InUnits(centres, spreads, dtype="float32", name="numbers")(output(features, (prior - centres) / spreads))


def with_base_answers(features: keras.KerasTensor, membership: np.ndarray, ancestry: np.ndarray) -> keras.KerasTensor:
    """The features, and after them the square roots of what an earlier model's tree head answers from them."""
    logits = keras.layers.Dense(len(ancestry), dtype="float32", name="base_output")(features)
    roots = TreeSoftmax(membership, ancestry / 2, dtype="float32", name="base_votes")(logits)
    return keras.layers.Concatenate(dtype="float32", name="features_and_base_votes")([features, roots])


def tree(
    features: keras.KerasTensor, fractions: np.ndarray, membership: np.ndarray, ancestry: np.ndarray
) -> keras.KerasTensor:
    """It starts at these per-question `fractions`. The matrices are a `Tree`'s."""
    return TreeSoftmax(membership, ancestry, dtype="float32", name="votes")(output(features, np.log(fractions)))
