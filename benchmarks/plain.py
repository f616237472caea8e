"""The study's two networks as a notebook would have them: stock layers, ImageDataGenerator.flow and fit.

Both get a small central crop, without which neither finishes an epoch in the time. It prints the seconds since
`began` and the one-view test RMSE after each epoch; the clock stops for that scoring.
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np

from galaxyvote import labels
from galaxyvote.backend import keras
from galaxyvote.models.convnet import BLOCKS
from galaxyvote.tasks import scores

layers = keras.layers


def convnet(x: keras.KerasTensor) -> keras.KerasTensor:
    for multiple, convolutions, kernel, pool in BLOCKS:
        x = layers.BatchNormalization()(x)
        for _ in range(convolutions):
            x = layers.Conv2D(32 * multiple, kernel, padding="same")(x)
        x = layers.Dropout(0.2)(layers.MaxPooling2D(pool, padding="same")(layers.ReLU()(x)))
    return layers.Dense(1024, "relu")(layers.BatchNormalization()(layers.Flatten()(x)))


def densenet(x: keras.KerasTensor) -> keras.KerasTensor:
    def conv(x: keras.KerasTensor, filters: int, size: int) -> keras.KerasTensor:
        style = {
            "use_bias": False,
            "kernel_initializer": "he_uniform",
            "kernel_regularizer": keras.regularizers.L2(1e-4),
        }
        return layers.Conv2D(filters, size, padding="same", **style)(x)

    def activated(x: keras.KerasTensor) -> keras.KerasTensor:
        return layers.ReLU()(layers.BatchNormalization()(x))

    x = conv(x, 16, 3)
    for block in range(3):
        if block:
            x = layers.AveragePooling2D(2)(conv(activated(x), x.shape[-1] // 2, 1))
        for _ in range(10):
            x = layers.Concatenate()([x, conv(activated(conv(activated(x), 40, 1)), 10, 3)])
    return layers.GlobalAveragePooling2D()(activated(x))


def load(folder: Path, size: int) -> tuple[np.ndarray, np.ndarray]:
    found = labels.find(folder)
    crops = (np.asarray(cv2.imread(cutout.origin))[121:-121, 121:-121] for cutout in found.cutouts)
    return np.array([cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA) for crop in crops]), found.targets


def main(name: str, data: Path, test: Path, seconds: float, began: float) -> None:
    from tensorflow.keras.preprocessing.image import ImageDataGenerator  # after our backend has turned oneDNN on

    network, size, batch, rate = {"convnet": (convnet, 64, 50, 2e-4), "densenet": (densenet, 32, 25, 1e-3)}[name]
    images, targets = load(data, size)
    keras.utils.set_random_seed(0)
    pixels = keras.Input((size, size, 3))
    model = keras.Model(pixels, layers.Dense(targets.shape[1])(network(layers.Rescaling(1 / 255)(pixels))))
    model.compile(keras.optimizers.Adam(rate), "mse")
    curve, paused = [], 0.0

    def stop_in_time(*_: object, **__: object) -> None:
        model.stop_training = time.time() - began - paused > seconds

    def score(*_: object, **__: object) -> None:
        nonlocal paused
        now = time.time()
        unseen, true = load(test, size)
        curve.append([now - began - paused, scores.rmse(true, model.predict(unseen, verbose=0).clip(0, 1))])
        paused += time.time() - now

    flow = ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True).flow(images, targets, batch)
    watch = keras.callbacks.LambdaCallback(on_train_batch_end=stop_in_time, on_epoch_end=score)
    model.fit(flow, epochs=1000, callbacks=[watch], verbose=0)
    print(json.dumps(curve))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument, kind in {"name": str, "data": Path, "test": Path, "seconds": float, "began": float}.items():
        parser.add_argument(argument, type=kind)
    main(**vars(parser.parse_args()))
