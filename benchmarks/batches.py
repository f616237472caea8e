"""Augmented batches a second beside stock ImageDataGenerator.flow, and the memory that loading and feeding take."""

import argparse
import resource
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.measure import python
from galaxyvote import labels, scripts
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.training import image_array
from galaxyvote.training.examples import Examples, augmented


def rate(batches: Iterator[tuple[np.ndarray, ...]], count: int) -> float:
    began = time.perf_counter()
    return sum(batch[1][..., 0].size for batch in islice(batches, count)) / (time.perf_counter() - began)


def examples(data: Path, side: int, count: int) -> Examples:
    """`count` galaxies, repeating those in `data` as needed."""
    found = labels.find(data)
    found = found.take(np.arange(count) % len(found.cutouts))
    return Examples(
        image_array.load(found.cutouts, Preprocessing(side)).images, found.targets, np.ones(count), np.arange(count)
    )


def speed(data: Path) -> None:
    from tensorflow.keras.preprocessing.image import ImageDataGenerator

    for name in ("densenet", "convnet"):
        recipe = scripts.recipe(name)
        ours = examples(data, recipe.side, 1000)
        generator = ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True)
        stock = rate(generator.flow(ours.images, ours.targets, recipe.batch_size), 20)
        fast = rate(augmented(ours, recipe), 400)
        print(f"{recipe.size} px: {fast:,.0f} galaxies/s against {stock:,.0f} from flow, {fast / stock:.0f} times more")


def memory(data: Path, count: int) -> None:
    recipe = scripts.recipe("convnet")
    ours = examples(data, recipe.side, count)
    rate(augmented(ours, recipe), 40)
    peak, array = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, ours.images.nbytes / 1e9
    print(f"{count:,} galaxies at 256 px: peak {peak:.2f} GB, the array's {array:.2f} and {peak - array:.2f} more")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memory-for", type=int, metavar="GALAXIES", help="measure only this, in this process")
    given = parser.parse_args()
    if given.memory_for:
        memory(given.data, given.memory_for)
    else:
        for count in (1000, 7000, 61_578):
            print(
                python(str(count), "benchmarks.batches", given.data, "--memory-for", count).printed,
                end="",
            )
        speed(given.data)
