"""Building a network and fitting it to examples."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from galaxyvote import models
from galaxyvote.backend import TENSORFLOW, Device, keras
from galaxyvote.checkpoint import Card
from galaxyvote.data import feed
from galaxyvote.data.feed import Examples
from galaxyvote.recipe import Recipe
from galaxyvote.training import losses, optimizers

Weights = dict[str, list[np.ndarray]]


def compiled(card: Card, examples: Examples, device: Device, start: Weights) -> keras.Model:
    """The card's network, ready to train. Layers named in `start` begin with those weights."""
    recipe = card.recipe
    keras.utils.set_random_seed(recipe.seed)
    with device.training():
        model = models.build(recipe, card.task, examples.prior(), card.channels)
        for name, weights in start.items():
            model.get_layer(name).set_weights(weights)
        for layer in model.layers:
            layer.trainable = layer.name == "output" or not recipe.freeze
        model.compile(
            optimizers.build(recipe, examples.steps(recipe) * recipe.epochs),
            losses.loss(recipe, card.task),
            metrics=[losses.metric(card.task)],
            jit_compile="auto" if device.gpu or not TENSORFLOW else False,  # XLA halves TensorFlow's CPU speed
        )
        model.optimizer.build(model.trainable_variables)
    return model


class _Validation(keras.utils.PyDataset):
    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        self.examples, self.recipe, self.size = examples, recipe, 2 * recipe.batch_size

    def __len__(self) -> int:
        return math.ceil(len(self.examples.rows) / self.size)

    def __getitem__(self, index: int) -> feed.Batch:
        return feed.plain(self.examples, self.recipe, slice(index * self.size, (index + 1) * self.size))


def fit(
    model: keras.Model,
    recipe: Recipe,
    train: Examples,
    validation: Examples | None,
    callbacks: Sequence[keras.callbacks.Callback],
    first_epoch: int = 0,
) -> None:
    batches = feed.augmented(train, recipe, first_epoch)
    try:
        model.fit(
            batches,
            steps_per_epoch=train.steps(recipe),
            initial_epoch=first_epoch,
            epochs=recipe.epochs,
            validation_data=_Validation(validation, recipe) if validation else None,
            shuffle=False,
            callbacks=list(callbacks),
            verbose=0,
        )
    finally:
        with suppress(ValueError):  # TensorFlow is still fetching a batch ahead; it frees the generator afterwards
            batches.close()
