"""How fast the host can feed a GPU: galaxies a second through training and prediction, with a network that is free.

The sizes of work are a GPU's, and everything runs on the CPU.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import galaxyvote
from galaxyvote import backend, scripts, sources
from galaxyvote.backend import keras
from galaxyvote.inference.predictor import GPU_PIXELS
from galaxyvote.sources.batches import batches
from galaxyvote.training import callbacks, fit
from galaxyvote.training.data import find, gather
from galaxyvote.training.options import TrainOptions


def training(data: Path, preset: str, out: Path) -> float:
    recipe, options = scripts.recipe("equivariant", preset).changed(epochs=7), TrainOptions(data=data, out=out)
    found = gather(find(recipe, {}, options), recipe, options)
    examples, device = found.examples(found.split.train), replace(backend.choose_device("cpu"), gpu=True)
    pixels = keras.Input((recipe.size, recipe.size, 3), dtype="uint8")
    model = keras.Model(pixels, keras.layers.Dense(len(found.dataset.task.columns))(pixels[:, 0, 0]))
    model.compile(keras.optimizers.SGD(1e-9), keras.losses.MeanSquaredError(), jit_compile=False)
    ends: list[float] = []
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    guard = callbacks.Guard(model, examples, lambda: None)
    guard.ceiling = np.inf
    fit.fit(model, recipe, device, examples, None, [callbacks.Progress(), guard, clock])
    return examples.steps(recipe) * recipe.batch_size / float(np.median(np.diff(ends)))


def prediction(data: Path) -> tuple[float, float]:
    """Through the shipped model's whole path, and through its decoding, resizing and framing alone."""
    model, cutouts = galaxyvote.load(), sources.find(data).cutouts
    [predictor] = model.ensemble.predictors
    predictor.pixels_at_once = GPU_PIXELS
    width = len(predictor.task.columns) + predictor.stock.get_layer("features").output.shape[1]
    vars(predictor)["_answers_and_features"] = lambda seen: np.zeros((len(seen), width), np.float32)
    began = time.perf_counter()
    model.predict(data)
    middle = time.perf_counter()
    for _ in batches(cutouts, model.ensemble.cards[0].preprocessing):
        pass
    return len(cutouts) / (middle - began), len(cutouts) / (time.perf_counter() - middle)


def main(data: Path, out: Path) -> None:
    for preset in ("quick", "default"):
        print(f"Training, {preset}: {training(data, preset, out):,.0f} augmented galaxies/s")
    whole, decoding = np.median([prediction(data) for _ in range(3)], axis=0)
    print(f"Prediction: {whole:,.0f} galaxies/s, {whole / decoding:.0%} of decoding alone ({decoding:,.0f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="labelled jpegs")
    parser.add_argument("--out", type=Path, default=Path("logs/feeding"))
    main(**vars(parser.parse_args()))
