"""Running a model on batches, with little time spent in Python."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import numpy as np

from galaxyvote.backend.start import TENSORFLOW, keras, tf

Stack = tuple[np.ndarray, ...]
_STEPPERS: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def feed(model: keras.Model, stacks: Callable[[], Iterator[Stack]], like: Stack, counts: list[int]) -> tuple[Any, int]:
    """What `model.fit` should take as its data and as its steps in an epoch.

    Each call of `stacks` gives every epoch's batches from the start, in stacks of `counts` batches, shaped `like`
    one batch. TensorFlow then runs a whole stack without returning to Python, which keeps a GPU busy.
    """
    if not TENSORFLOW:
        return (batch for stack in stacks() for batch in zip(*stack, strict=True)), sum(counts)
    shapes = tuple(tf.TensorSpec((None, *array.shape), array.dtype) for array in like)
    options = tf.data.Options()
    options.autotune.enabled = False  # stopping its thread can stall for a minute when `fit` returns
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    batches = tf.data.Dataset.from_generator(stacks, output_signature=shapes).prefetch(2).unbatch()
    if model not in _STEPPERS:  # tracing takes seconds, and cross-validation fits one model many times
        _STEPPERS[model] = _stepper(weakref.proxy(model))
    steps, sizes = _STEPPERS[model], cycle(map(tf.constant, counts))
    model.train_function = lambda iterator: steps(iterator, next(sizes))
    return batches.with_options(options), len(counts)


def _stepper(model: keras.Model) -> Callable[[Any, Any], dict[str, Any]]:
    """Keras's steps_per_execution would run past an epoch's end, and so spoil exact resuming."""

    def step(batch: Any) -> None:
        model.train_step(batch)

    one = tf.function(step, jit_compile=True, autograph=False) if model.jit_compile else step

    @tf.function(autograph=False)
    def several(iterator: Any, count: Any) -> dict[str, Any]:
        def body(done: Any) -> list[Any]:
            model.distribute_strategy.run(one, args=(next(iterator),))
            return [done + 1]

        tf.while_loop(lambda done: done < count, body, [0], parallel_iterations=1)
        return dict(model.get_metrics_result())

    return several


@contextmanager
def naming_memory_errors() -> Iterator[None]:
    """Raise the backend's as Python's own."""
    try:
        yield
    except Exception as error:
        if "ResourceExhausted" in type(error).__name__ or "RESOURCE_EXHAUSTED" in str(error):
            raise MemoryError from error
        raise


def inference_function(model: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    """`model` as a function of a float32 batch of any length, without the overhead of `predict`."""
    if not TENSORFLOW:
        return model.predict_on_batch
    function = tf.function(lambda x: model(x, training=False), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec(model.input_shape))

    def run(batch: np.ndarray) -> np.ndarray:
        # On a CPU, TensorFlow can take 70 times as long over a lone picture as over two.
        padded = batch.repeat(2, axis=0) if len(batch) == 1 else batch
        return traced(tf.constant(padded)).numpy()[: len(batch)]

    return run
