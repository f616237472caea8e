"""Building a network and fitting it to examples."""

import math
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from galaxyvote import backend, models
from galaxyvote.backend import TENSORFLOW, Device, keras
from galaxyvote.checkpoint import Card, Weights
from galaxyvote.recipe import Recipe
from galaxyvote.training import optimizers
from galaxyvote.training.examples import Batch, Examples, augmented, plain


def built(card: Card, prior: np.ndarray) -> keras.Model:
    """The card's network, in the present precision. It starts by answering `prior`."""
    return models.build(card.recipe, card.channels, partial(card.task.head, recipe=card.recipe, prior=prior))


def compiled(card: Card, examples: Examples, device: Device, start: Weights) -> keras.Model:
    """The card's network, ready to train.

    `start` has the weights of its layers in their order, under any names. Only "output" may be missing.
    """
    recipe = card.recipe
    keras.utils.set_random_seed(recipe.seed)
    with device.training():
        model = built(card, examples.prior())
        for layer, weights in zip((it for it in model.layers if it.weights), start.values(), strict=False):
            layer.set_weights(weights)
        for layer in model.layers if recipe.freeze else ():
            layer.trainable = layer.name == "output"
        model.compile(
            optimizers.build(recipe, examples.steps(recipe) * recipe.epochs),
            card.task.loss(recipe),
            metrics=[card.task.keras_metric()],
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

    def __getitem__(self, index: int) -> Batch:
        return plain(self.examples, self.recipe, slice(index * self.size, (index + 1) * self.size))


def fit(
    model: keras.Model,
    recipe: Recipe,
    train: Examples,
    validation: Examples | None,
    callbacks: Sequence[keras.callbacks.Callback],
    first_epoch: int = 0,
) -> None:
    batches, turn = augmented(train, recipe, first_epoch), threading.Lock()

    def following() -> Batch | None:
        with turn:  # TensorFlow fetches ahead on a thread of its own, which may still do so when `fit` has stopped
            return next(batches, None)

    first = next(batches)
    stream: Iterator[Batch] = chain([first], iter(following, None))
    try:
        with backend.naming_memory_errors():
            model.fit(
                backend.prefetched(stream, like=first),
                steps_per_epoch=train.steps(recipe),
                initial_epoch=first_epoch,
                epochs=recipe.epochs,
                validation_data=_Validation(validation, recipe) if validation else None,
                shuffle=False,
                callbacks=list(callbacks),
                verbose=0,
            )
    finally:
        with turn:
            batches.close()
