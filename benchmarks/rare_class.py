"""A merger finder from 400 labels with 20 mergers, under default settings."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import galaxyvote
from galaxyvote import labels, tables


def merger_labels(folder: Path) -> pd.DataFrame:
    found = labels.find(folder)
    merging = found.targets[:, found.task.columns.index("Merging_Galaxies")] > 0
    paths = [str(Path(cutout.origin).resolve()) for cutout in found.cutouts]
    return pd.DataFrame({"file": paths, "class": np.where(merging, "merger", "other")})


def main(data: Path, out: Path, seed: int) -> None:
    by_class = merger_labels(data / "train").groupby("class")
    drawn = [
        by_class.get_group(name).sample(count, random_state=seed) for name, count in (("merger", 20), ("other", 380))
    ]
    tables.write(out / "train.csv", pd.concat(drawn))
    tables.write(out / "test.csv", merger_labels(data / "test"))
    result = galaxyvote.finetune(out / "train.csv", out=out, seed=seed)
    print(
        result.summary, "On the test folder:", galaxyvote.load(result.checkpoint).evaluate(out / "test.csv"), sep="\n\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Galaxy10's class folders in train/ and test/")
    parser.add_argument("--out", type=Path, default=Path("logs/rare-class"))
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
