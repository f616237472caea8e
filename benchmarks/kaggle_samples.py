"""Rebuilds the samples behind the docs' figures, by id, from Kaggle's files."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import GalaxyVoteError, files, labels, tables
from galaxyvote.labels import Dataset
from shipped_model.galaxies import classes_of, is_fair

IDS = Path(__file__).with_name("ids")
LAYOUTS = {  # each sample's folder of pictures, and its table
    "galaxy-zoo": ("images_training_rev1", "training_solutions_rev1.csv"),
    "galaxy-zoo-test": ("images", "solutions.csv"),
}
FIVE_QUESTIONS = r"Class[12678]\."


def listed(found: Dataset, sample: str) -> Dataset:
    rows = pd.Index(found.ids).get_indexer(pd.Index((IDS / f"{sample}.txt").read_text().split()))
    if (rows < 0).any():
        raise GalaxyVoteError(f"Kaggle's files lack {np.sum(rows < 0):,} of the galaxies of {sample}.")
    return found.take(rows)


def write_pictures(galaxies: Dataset, folder: Path) -> None:
    for cutout in galaxies.cutouts:
        content = cutout.store.read(cutout.key)
        assert isinstance(content, bytes)
        files.write(folder / f"{cutout.id}.jpg", content)


def write_extra(found: Dataset, folder: Path) -> None:
    """With only as much of their labels as we had."""
    extra, five = listed(found, "galaxy-zoo-extra"), listed(found, "five-questions")
    write_pictures(extra, folder / "images")
    classes = classes_of(extra.targets).astype(str).set_axis(extra.ids)
    votes = pd.DataFrame(five.targets, five.ids, five.task.columns).filter(regex=FIVE_QUESTIONS)
    for name, table in {"classes.csv": classes, "five_questions.csv": votes}.items():
        tables.write(folder / name, table.reset_index(names="GalaxyID"))


def main(kaggle: Path, out: Path) -> None:
    found = labels.find(kaggle, kind="votes")
    for sample, (pictures, table) in LAYOUTS.items():
        chosen = listed(found, sample)
        assert chosen.table
        write_pictures(chosen, out / sample / pictures)
        tables.write(out / sample / table, chosen.table.data)
    write_extra(found, out / "galaxy-zoo-extra")
    files.write(out / "fair_ids.txt", "\n".join(filter(is_fair, listed(found, "galaxy-zoo").ids)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kaggle", type=Path, help="Kaggle's zip, or a folder that has it or its contents")
    parser.add_argument("out", type=Path, help="where the three folders and fair_ids.txt go")
    main(**vars(parser.parse_args()))
