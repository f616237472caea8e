"""Galaxies a second, jpeg to table, with default settings: the shipped model, another checkout's, and ConvNeXt-nano.

A rate is between a small run and a large one, which leaves start-up out. The sides take turns, three times.
"""

import argparse
from contextlib import chdir
from pathlib import Path

import pandas as pd

from benchmarks.measure import new_folder, python
from galaxyvote import sources

FEW = 100
TURNS = 3


def main(jpegs: Path, out: Path, checkout: Path | None) -> None:
    out, rows = new_folder(out).resolve(), []
    paths = [Path(cutout.origin).resolve() for cutout in sources.require(jpegs).cutouts]
    predict = ["galaxyvote", "predict"]
    sides = {"galaxyvote": (Path(), predict, paths), "ConvNeXt-nano": (Path(), ["benchmarks.convnext"], paths[:400])}
    if checkout:
        sides["the other checkout"] = (checkout, predict, paths)
    for turn in range(TURNS):
        for name, (folder, command, many) in sides.items():
            with chdir(folder):  # `python -m` looks there first
                small, large = (
                    python(f"{name} on {len(some)}, turn {turn}", *command, *some, "--output", out / f"{name}.csv")
                    for some in (many[:FEW], many)
                )
            rows.append((name, large.rate_beyond(small, len(many) - FEW), large.peak_mb))
    table = pd.DataFrame(rows, columns=["side", "galaxies/s", "peak MB"])
    print(table.groupby("side", sort=False).agg(["median", "min", "max"]).round(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", type=Path, help="a few thousand of Galaxy Zoo's")
    parser.add_argument("--out", type=Path, default=Path("logs/rates"))
    parser.add_argument("--checkout", type=Path, help="of another version of galaxyvote")
    main(**vars(parser.parse_args()))
