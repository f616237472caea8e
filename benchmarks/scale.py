"""Time and memory at Kaggle's full size and at ten times it, on links to a sample's pictures.

The network is the smallest, with one view, so that the figures show the machinery around it.
"""

import argparse
import resource
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import new_folder, python
from galaxyvote import labels, tables

KAGGLE = 61_578
NETWORK = "--preset quick --size 16 --crop 0.15 --width 4 --epochs 1 --batch-size 512 --validation-split 0.01"
CAP_GB = 6.0  # on all private memory; the larger set's pictures take 21 GB
SHARDS = 2


def repeated(data: Path, count: int, folder: Path) -> Path:
    if not (folder / "solutions.csv").exists():
        found = labels.find(data)
        rows, paths = np.arange(count) % len(found.ids), [Path(it.origin).resolve() for it in found.cutouts]
        folder.mkdir(parents=True)
        for name, row in enumerate(rows):
            (folder / f"{name}.jpg").symlink_to(paths[row])
        table = pd.DataFrame(found.targets[rows], columns=found.task.columns)
        tables.write(folder / "solutions.csv", table.reset_index(names="GalaxyID"))
    return folder


def main(data: Path, out: Path) -> None:
    folders = {count: repeated(data, count, out / str(count)) for count in (KAGGLE, 10 * KAGGLE)}
    out = new_folder(out)
    resource.setrlimit(resource.RLIMIT_DATA, (int(CAP_GB * 1e9), int(CAP_GB * 1e9)))
    predict = ["galaxyvote", "predict", "--model", out / "checkpoints" / f"{KAGGLE}.h5", "--views", 1]
    for count, folder in folders.items():
        options = ["--data", folder, "--out", out, "--name", count, "--cache-dir", out / "cache"]
        trained = python(f"train-{count}", "galaxyvote", "train", "equivariant", *NETWORK.split(), *options)
        predicted = python(f"predict-{count}", *predict, folder, "-o", out / f"{count}.csv")
        print(
            f"{count:,} galaxies: train {trained.seconds:.0f} s under a cap of {CAP_GB} GB; "
            f"predict {predicted.seconds:.0f} s, {predicted.peak_mb:.0f} MB"
        )
    shards = [out / f"shard-{number}.csv" for number in range(1, SHARDS + 1)]
    for number, shard in enumerate(shards, 1):
        python(shard.stem, *predict, folders[KAGGLE], "--shard", f"{number}/{SHARDS}", "-o", shard)
    python("merge", "galaxyvote", "merge", *shards, "-o", out / "merged.csv")
    difference = pd.read_csv(out / "merged.csv") - pd.read_csv(out / f"{KAGGLE}.csv")
    print(f"Merged shards differ from the unsharded table by {np.abs(difference.to_numpy()).max():.1e} at most.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("logs/scale"))
    main(**vars(parser.parse_args()))
