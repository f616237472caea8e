"""Seconds for every command, script and Python call, on 1, 1,000 and 100,000 galaxies from each kind of source.

A command's time is its whole process. Rows that do not name the shipped model use the smallest network and one
view, so that they show the machinery around the network.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import galaxyvote
from benchmarks import samples
from benchmarks.measure import new_folder, python
from galaxyvote import sources
from galaxyvote.demo import simulate
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.sources.batches import load_batch
from galaxyvote.training import image_array

COUNTS = (1, 1000, 100_000)
SMALLEST = "--size 16 --crop 0.25 --width 4"
BRIEFLY = "--epochs 1 --batch-size 256 --validation-split 0.02"
SIDE = 64  # of the smallest network's cutout

Row = dict[str, float]


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def commands(folder: Path, count: int, model: Path) -> Row:
    def timed(name: str, *arguments: object) -> None:
        row[name] = python(name, *arguments).seconds

    row: Row = {}
    images, table, small = folder / "jpg", folder / "votes.csv", ["--model", model, "--views", 1]
    predict = ["galaxyvote", "predict", "-o", table]
    timed("predict, shipped model", *predict, images)
    for name, place in samples.SOURCES.items():
        timed(f"predict, {name}", *predict, *small, folder / place)
    timed("predict --catalogue --shard", *predict, *small, images, "--catalogue", "--shard", "1/1")
    timed("merge", "galaxyvote", "merge", table, "-o", folder / "merged.csv")
    timed("report", "galaxyvote", "report", table, "--images", images, "--model", model, "-o", folder / "report.html")
    timed("evaluate", "galaxyvote", "evaluate", images, *small)
    timed("embed", "galaxyvote", "embed", images, *small, "-o", folder / "features.parquet")
    if count > 1:
        run = ["--data", images, "--out", folder, *BRIEFLY.split()]
        timed("finetune", "galaxyvote", "finetune", "--model", model, *run)
        timed("train_equivariant.py", "train_equivariant", "--preset", "quick", *SMALLEST.split(), *run)
        timed("train_convnet.py", "train_convnet", *SMALLEST.split(), *run)
        timed("train_densenet.py", "train_densenet", *SMALLEST.split(), "--depth", 10, *run)
        timed("experiment, 2 runs", "galaxyvote", "experiment", "batch-norm", "--seeds", 1, *SMALLEST.split(), *run)
    return row


def calls(folder: Path, count: int, model: galaxyvote.Model) -> Row:
    """A loaded model's methods."""
    images, repeats = folder / "jpg", 9 if count == 1 else 1
    arrays = list(
        image_array.load(sources.find(images).cutouts[: samples.DISTINCT], Preprocessing(samples.SIDE)).images
    )
    timed = {
        "model.predict, arrays": partial(model.predict, arrays * (count // len(arrays))),
        "model.predict": partial(model.predict, images),
        "model.similar": partial(model.similar, images, "0"),
    }
    return {name: seconds(partial(call, views=1), repeats) for name, call in timed.items()}


def overhead(folder: Path, name: str) -> Row:
    """Milliseconds a galaxy on one thread: our listing, decoding and checks, beside the libraries' decoding alone."""

    def ours() -> None:
        cutouts = sources.find(folder / samples.SOURCES[name]).cutouts
        load_batch(cutouts, Preprocessing(SIDE))

    bare = partial(samples.decode, folder, name, SIDE, samples.DISTINCT)
    row = {"decoding alone": seconds(bare, 3), "galaxyvote": seconds(ours, 3)}
    return {**row, "ratio": row["galaxyvote"] / row["decoding alone"]}


def responses(data: Path) -> Row:
    """Milliseconds."""
    shipped, path = galaxyvote.load(), sources.find(data).cutouts[0].origin
    row = {
        "--help": python("help", "galaxyvote", "predict", "--help").seconds,
        "a script's --help": python("script help", "train_convnet", "--help").seconds,
        "the shipped model, one jpeg": seconds(partial(shipped.predict, path), 51),
        "the same, as a catalogue": seconds(partial(shipped.predict, path, catalogue=True), 51),
    }
    return {name: 1000 * value for name, value in row.items()}


def main(data: Path, out: Path, counts: list[int]) -> None:
    out = new_folder(out)
    for count in {*counts, samples.DISTINCT}:
        samples.write(data, count, out / str(count))
    thousand = out / str(samples.DISTINCT)
    others = out / "simulated"  # so that none of the timed galaxies is left out as seen
    simulate.write_sample(others, 300)
    options = [*SMALLEST.split(), *BRIEFLY.split(), "--data", others, "--out", out, "--name", "smallest"]
    python("smallest", "galaxyvote", "train", "equivariant", *options)
    model = out / "checkpoints" / "smallest.h5"
    columns = {count: commands(out / str(count), count, model) for count in counts}
    loaded = galaxyvote.load(model)
    columns = {count: row | calls(out / str(count), count, loaded) for count, row in columns.items()}
    print(pd.DataFrame(columns).to_string(float_format="{:.3g}".format), end="\n\n")
    print(pd.DataFrame({name: overhead(thousand, name) for name in samples.SOURCES}).T.round(2), end="\n\n")
    print(pd.Series(responses(data)).round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="1,000 labelled galaxies or more")
    parser.add_argument("--out", type=Path, default=Path("logs/timing"))
    parser.add_argument("--counts", type=int, nargs="+", default=COUNTS)
    main(**vars(parser.parse_args()))
