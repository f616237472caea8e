"""Rebuild the shipped model: a teacher completes the extra galaxies' votes, and a small network learns from all."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import galaxyvote
from galaxyvote import checkpoint, progress, scripts, sources
from galaxyvote.images.framing import Framing
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Augmentation, Equivariant
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import image_array, weights
from galaxyvote.training.data import gather, spread_sample
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.train import train
from shipped_model import other_pictures
from shipped_model.galaxies import Galaxies

OTHER_WEIGHT = 0.4  # of a picture that is not one of Galaxy Zoo's

RECIPE = replace(
    scripts.recipe("equivariant"),
    network=Equivariant(width=24, depth=1, mirrors=True),
    size=96,
    crop=0.453,  # the cutout is then 212 px, exactly half of Galaxy Zoo's, which is the quickest to resize
    augmentation=Augmentation(
        turns="rotate", shift=0.014, zoom=0.2, colour=0.1, other_surveys=0.12, other_stretches=0.35
    ),
    batch_size=64,
    weight_decay=0.012,
    epochs=55,
)


def taught(galaxies: Galaxies, extra: Path, teacher: Path) -> np.ndarray:
    """Every galaxy's votes. The extra galaxies come last."""
    said = galaxyvote.load(teacher).predict(extra, framing="none")[list(GALAXY_ZOO.columns)]
    answers = galaxies.votes.copy()
    answers[-len(said) :] = said
    return galaxies.completed(answers)


def others(galaxies: Galaxies, votes: np.ndarray, fields: Path) -> tuple[np.ndarray, np.ndarray]:
    """Pictures unlike Galaxy Zoo's, and their targets."""
    plain, rows = Preprocessing(RECIPE.side), spread_sample(np.flatnonzero(~galaxies.validates))
    sample = image_array.load([galaxies.cutouts[row] for row in rows], plain).images
    stars = image_array.load(sources.require(fields).cutouts, plain).images
    return other_pictures.make(stars, sample, votes[rows], replace(plain, framing=Framing.of(sample)))


def main(teacher: Path, labelled: Path, extra: Path, fields: Path, out: Path) -> None:
    galaxies = Galaxies.read(labelled, extra)
    votes = taught(galaxies, extra, teacher)
    pictures, targets = others(galaxies, votes, fields)

    rows = np.flatnonzero(~galaxies.validates)
    weight = np.append(np.ones(len(votes)), np.full(len(pictures), OTHER_WEIGHT)).astype(np.float32)
    weight[rows] = weights.unbiasing(votes[rows], galaxies.fair[rows])
    parts = np.append(np.where(galaxies.validates, "validation", "train"), ["train"] * len(pictures))
    cutouts = galaxies.cutouts + sources.find(pictures).cutouts
    options = TrainOptions(data=None, name="shipped", out=out)
    dataset = Dataset(GALAXY_ZOO, cutouts, np.vstack([votes, targets]), parts, None, ())
    data = replace(gather(dataset, RECIPE, options), weights=weight)

    # The card describes the galaxies alone, so that stars and empty sky are unlike its training set.
    of_galaxies = replace(data, split=replace(data.split, train=np.intersect1d(data.split.train, rows)))
    result = train(of_galaxies.card(RECIPE), data, options)
    progress.note(result.summary)
    checkpoint.compact(result.checkpoint, checkpoint.SHIPPED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path, help="a checkpoint that has not learnt from the validation galaxies")
    parser.add_argument("labelled", type=Path, help="galaxies with all their votes")
    parser.add_argument("extra", type=Path, help="galaxies with classes.csv and five_questions.csv")
    parser.add_argument("fields", type=Path, help="pictures of stars and glare")
    parser.add_argument("--out", type=Path, default=Path("logs/shipped"))
    main(**vars(parser.parse_args()))
