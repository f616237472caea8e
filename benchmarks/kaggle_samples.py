"""Rebuilds the training and test samples behind the docs' figures, by id, from Kaggle's files."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import GalaxyVoteError, files, labels, tables
from shipped_model.galaxies import is_fair

IDS = Path(__file__).with_name("ids")
LAYOUTS = {  # each sample's folder of pictures, and its table
    "galaxy-zoo": ("images_training_rev1", "training_solutions_rev1.csv"),
    "galaxy-zoo-test": ("images", "solutions.csv"),
}


def main(kaggle: Path, out: Path) -> None:
    found = labels.find(kaggle, kind="votes")
    for sample, (pictures, table) in LAYOUTS.items():
        ids = (IDS / f"{sample}.txt").read_text().split()
        rows = pd.Index(found.ids).get_indexer(pd.Index(ids))
        if (rows < 0).any():
            raise GalaxyVoteError(f"{kaggle} lacks {np.sum(rows < 0):,} of the galaxies of {sample}.")
        chosen = found.take(rows)
        assert chosen.table
        for cutout in chosen.cutouts:
            content = cutout.store.read(cutout.key)
            assert isinstance(content, bytes)
            files.write(out / sample / pictures / f"{cutout.id}.jpg", content)
        tables.write(out / sample / table, chosen.table.data)
    files.write(out / "fair_ids.txt", "\n".join(filter(is_fair, (IDS / "galaxy-zoo.txt").read_text().split())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kaggle", type=Path, help="Kaggle's zip, or a folder that has it or its contents")
    parser.add_argument("out", type=Path, help="where galaxy-zoo/, galaxy-zoo-test/ and fair_ids.txt go")
    main(**vars(parser.parse_args()))
