"""Predicting with ConvNeXt-nano at 224 px, Zoobot's usual network. Its weights are random, so only the time counts."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import ConvNextConfig, ConvNextForImageClassification

from benchmarks.resnet import BFLOAT16, as_imagenet
from galaxyvote import sources, tables
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.sources.batches import batches
from galaxyvote.tasks.votes import GALAXY_ZOO

NANO = ConvNextConfig(
    depths=[2, 2, 8, 2], hidden_sizes=[80, 160, 320, 640], id2label=dict(enumerate(GALAXY_ZOO.columns))
)
SIZE = 224
AT_ONCE = 8


def main(images: list[Path], output: Path) -> None:
    network = ConvNextForImageClassification(NANO).eval().to(memory_format=torch.channels_last)
    answers = []
    with torch.inference_mode(), torch.autocast("cpu", enabled=BFLOAT16):
        for batch in batches(sources.require(images).cutouts, Preprocessing(SIZE)):
            pixels = as_imagenet(batch.pixels)
            answers += [network(part).logits.float().sigmoid().numpy() for part in pixels.split(AT_ONCE)]
    tables.write(output, GALAXY_ZOO.table(np.concatenate(answers)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    main(**vars(parser.parse_args()))
