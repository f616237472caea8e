"""The 2017 study's blow-ups: its networks in stock Keras, with its ReLU output, and one suspect changed at a time.

The first table follows the loss through the first steps. The second scores the same weights after each epoch twice:
with batch normalisation's moving statistics, and with statistics measured afresh.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import plain
from galaxyvote.backend import keras

FIRST_STEPS = 20
FRESH_GALAXIES = 250
SUSPECTS = [("ReLU", 0.99), ("linear", 0.99), ("linear", 0.9)]  # the output, and batch normalisation's momentum


def compiled(name: str, size: int, answers: int, rate: float, seed: int, start: np.ndarray | None) -> keras.Model:
    """The study's output layer, or if it has a `start`, ours: linear, with a zero kernel."""
    keras.utils.set_random_seed(seed)
    pixels = keras.Input((size, size, 3))
    output = keras.layers.Dense(answers, "relu" if start is None else None)
    model = keras.Model(pixels, output(getattr(plain, name)(keras.layers.Rescaling(1 / 255)(pixels))))
    if start is not None:
        output.set_weights([np.zeros(output.kernel.shape), start])
    model.compile(keras.optimizers.Adam(rate), "mse", jit_compile=False)
    return model


def first_steps(images: np.ndarray, targets: np.ndarray, seeds: int) -> pd.DataFrame:
    rows = []
    for name, batch in (("convnet", 50), ("densenet", 25)):
        for output, start in (("ReLU, random", None), ("linear, at the mean", targets.mean(axis=0))):
            for seed in range(seeds):
                model = compiled(name, images.shape[1], targets.shape[1], 0.1, seed, start)
                model.optimizer.build(model.trainable_variables)
                variables = [*model.variables, *model.optimizer.variables]
                initial = [variable.numpy() for variable in variables]
                for rate in (1e-3, 0.1):
                    for variable, value in zip(variables, initial, strict=True):
                        variable.assign(value)
                    model.optimizer.learning_rate = rate
                    losses = []
                    for first in range(0, FIRST_STEPS * batch, batch):
                        model.reset_metrics()
                        losses.append(model.train_on_batch(images[first:][:batch], targets[first:][:batch]))
                    rows.append((name, output, rate, seed, losses[0], max(losses), np.argmax(losses) + 1, losses[-1]))
    return pd.DataFrame(rows, columns=["network", "output", "rate", "seed", "first", "largest", "at step", "last"])


def stale_statistics(images: np.ndarray, targets: np.ndarray, seeds: int, epochs: int) -> pd.DataFrame:
    """The convnet, at the study's rate."""
    rows, held = [], len(images) // 10
    for output, momentum in SUSPECTS:
        start = None if output == "ReLU" else targets.mean(axis=0)
        for seed in range(seeds):
            model = compiled("convnet", images.shape[1], targets.shape[1], 1e-3, seed, start)
            norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
            for epoch in range(1, epochs + 1):
                for norm in norms:
                    norm.momentum = momentum
                trained = model.fit(images[held:], targets[held:], 50, verbose=0).history["loss"][0]
                moving, kept = model.evaluate(images[:held], targets[:held], 100, verbose=0), model.get_weights()
                for norm in norms:
                    norm.momentum = 0.0
                model(images[-FRESH_GALAXIES:].astype(np.float32), training=True)
                fresh = model.evaluate(images[:held], targets[:held], 100, verbose=0)
                dead = int((model.predict(images[:held], 100, verbose=0).max(axis=0) == 0).sum())
                model.set_weights(kept)
                rows.append((output, momentum, seed, epoch, trained, moving, fresh, dead))
    columns = ["output", "momentum", "seed", "epoch", "training MSE", "moving", "fresh", "dead outputs"]
    return pd.DataFrame(rows, columns=columns)


def main(data: Path, size: int, seeds: int, epochs: int) -> None:
    images, targets = plain.load(data, size)
    order = np.random.default_rng(0).permutation(len(images))
    images, targets = images[order], targets[order]
    print(f"Predicting the mean gives MSE {targets.var(axis=0).mean():.4f}.")
    print(first_steps(images, targets, seeds).to_string(index=False, float_format="{:.3g}".format), flush=True)
    print(stale_statistics(images, targets, seeds, epochs).to_string(index=False, float_format="{:.3g}".format))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for option, default in {"size": 32, "seeds": 1, "epochs": 3}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    main(**vars(parser.parse_args()))
