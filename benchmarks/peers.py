"""What an astronomer might do instead of fine-tuning with galaxyvote. Both get our fitted crop."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks import resnet
from galaxyvote import labels, scripts, sources, tables
from galaxyvote.images.geometry import central_square
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset, LabelOptions
from galaxyvote.training import cropping, image_array
from galaxyvote.training.examples import Examples

DINO_SIZE = 168
RESNET_SIZE, RESNET_RATE, RESNET_EPOCHS = 96, 4e-3, 25


def dino(train: Dataset, test: list[sources.Cutout], crop: float) -> np.ndarray:
    """A linear model on frozen features, regularised by cross-validation."""
    from sklearn.linear_model import LogisticRegressionCV, RidgeCV
    from sklearn.preprocessing import scale
    from transformers import AutoModel

    network = AutoModel.from_pretrained("facebook/dinov2-small")
    images = image_array.load(train.cutouts + test, Preprocessing(round(DINO_SIZE / crop))).images
    pixels = resnet.as_imagenet(np.array([central_square(it, DINO_SIZE) for it in images]))
    with torch.inference_mode():
        tokens = [network(part).last_hidden_state for part in pixels.split(16)]
        features = scale(torch.cat([torch.cat([it[:, 0], it[:, 1:].mean(1)], 1) for it in tokens]).double().numpy())
    known, unknown = np.split(features, [len(train.cutouts)])
    if train.task.kind == "numbers":
        return RidgeCV(np.logspace(0, 5, 11)).fit(known, train.targets).predict(unknown).reshape(len(test), -1)
    linear = LogisticRegressionCV(alphas=np.logspace(4, 0, 5), scoring="neg_log_loss", max_iter=300)
    return linear.fit(known, train.targets.argmax(axis=1)).predict_proba(unknown)


def fine_tuned_resnet(train: Dataset, test: list[sources.Cutout], crop: float) -> np.ndarray:
    recipe = resnet.recipe_at(RESNET_SIZE, crop).changed(epochs=RESNET_EPOCHS)
    images = image_array.load(train.cutouts + test, Preprocessing(recipe.side)).images
    count, classes = len(train.cutouts), train.task.kind == "classes"
    centre, spread = (0, 1) if classes else (train.targets.mean(), train.targets.std())
    examples = Examples(images, (train.targets - centre) / spread, np.ones(count, np.float32), np.arange(count))
    network = resnet.fitted(examples, recipe, RESNET_RATE, classes)
    return centre + spread * resnet.answer(network, recipe, images[count:], 8, classes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["DINOv2", "ResNet-18"])
    for name in ("train", "test", "output", "--labels"):
        parser.add_argument(name, type=Path)
    for name in ("--label-column", "--task"):
        parser.add_argument(name)
    given = parser.parse_args()
    labelled = labels.find(given.train, LabelOptions(given.labels, given.label_column, task=given.task))
    others, ours = sources.require(given.test).cutouts, scripts.recipe("equivariant")
    method = dino if given.method == "DINOv2" else fine_tuned_resnet
    answers = method(labelled, others, cropping.fitted(ours, labelled, Preprocessing(ours.side)).crop)
    table = pd.DataFrame(answers, [cutout.id for cutout in others], labelled.task.columns)
    tables.write(given.output, table.reset_index(names="GalaxyID"))
