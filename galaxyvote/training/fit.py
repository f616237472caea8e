"""Building a network and fitting it to examples."""

import math
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from galaxyvote import backend, models
from galaxyvote.backend import TENSORFLOW, Device, keras
from galaxyvote.checkpoint import Card
from galaxyvote.models import heads
from galaxyvote.recipe import Recipe
from galaxyvote.training import optimizers
from galaxyvote.training.examples import Batch, Examples, augmented, padded_size, plain, stack_counts
from galaxyvote.training.start import Start

MOST_STEPS_AT_ONCE = 64


def built(card: Card, prior: np.ndarray) -> keras.Model:
    """The card's network, in the present precision. It starts by answering `prior`."""

    def head(features: keras.KerasTensor) -> keras.KerasTensor:
        if card.base_tree:
            features = heads.with_base_answers(features, card.base_tree.membership, card.base_tree.ancestry)
        return card.task.head(features, card.recipe, prior)

    return models.build(card.recipe, card.channels, head)


def compiled(card: Card, examples: Examples, device: Device, start: Start | None = None) -> keras.Model:
    """The card's network, ready to train."""
    recipe = card.recipe
    keras.utils.set_random_seed(recipe.seed)
    with device.training():
        model = built(card, examples.prior())
        if start:
            start.restore(model)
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
    def __init__(self, examples: Examples, recipe: Recipe, replicas: int) -> None:
        super().__init__()
        self.examples, self.recipe, self.replicas = examples, recipe, replicas
        self.size = padded_size(2 * recipe.batch_size, replicas)

    def __len__(self) -> int:
        return math.ceil(len(self.examples.rows) / self.size)

    def __getitem__(self, index: int) -> Batch:
        return plain(self.examples, self.recipe, slice(index * self.size, (index + 1) * self.size), self.replicas)


class _Streams:
    """Starts streams of batches, and stops their threads. TensorFlow may still be fetching when `fit` has ended."""

    def __init__(self, start: Callable[[], Generator[Batch]]) -> None:
        self.start, self.turn = start, threading.Lock()
        self.started: list[Generator[Batch]] = []

    def __call__(self) -> Iterator[Batch]:
        self.close()  # Keras may look at a first batch, and then begin again
        self.started.append(stream := self.start())
        return iter(partial(self._next, stream), None)

    def _next(self, stream: Iterator[Batch]) -> Batch | None:
        with self.turn:
            return next(stream, None)

    def close(self) -> None:
        with self.turn:
            for stream in self.started:
                stream.close()


def fit(
    model: keras.Model,
    recipe: Recipe,
    device: Device,
    train: Examples,
    validation: Examples | None,
    callbacks: Sequence[keras.callbacks.Callback],
    first_epoch: int = 0,
) -> None:
    batch_size = train.batch_size(recipe)
    most = int(np.clip(device.pixels_at_once // (batch_size * recipe.size**2), 1, MOST_STEPS_AT_ONCE))
    like = plain(replace(train, rows=train.rows[:batch_size]), recipe, slice(None), device.replicas)
    with (
        closing(_Streams(partial(augmented, train, recipe, first_epoch, most, device.replicas))) as streams,
        backend.naming_memory_errors(),
    ):
        batches, steps = backend.feed(model, streams, like, stack_counts(train.steps(recipe), most))
        model.fit(
            batches,
            steps_per_epoch=steps,
            initial_epoch=first_epoch,
            epochs=recipe.epochs,
            validation_data=_Validation(validation, recipe, device.replicas) if validation else None,
            shuffle=False,
            callbacks=list(callbacks),
            verbose=0,
        )
