"""Fitting the crop to a training set as a whole, so that its galaxies are in view and their sizes still count."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from galaxyvote import progress
from galaxyvote.images.framing import measure_radius
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Recipe
from galaxyvote.sources.batches import batches
from galaxyvote.training import splits

GALAXY_ZOO_RADIUS = 50 / 424  # as a share of the cutout's side. The scripts' crops are for this
SAMPLE = 200
SIDE = 106
LARGEST_IN_VIEW = 1.5  # times the usual radius; nine galaxies in ten should be under it
TOLERATED = 1.25  # times larger or smaller, within which the crop is left alone
SMALLEST_CROP = 0.15


def fitted(recipe: Recipe, dataset: Dataset, preprocessing: Preprocessing) -> Recipe:
    """With the crop that shows these galaxies at the size at which its own shows those of its `radius`."""
    order = splits.shuffled(dataset.ids, "crop")
    cutouts = [dataset.cutouts[row] for row in order[dataset.parts[order] != "test"][:SAMPLE]]
    with closing(batches(cutouts, replace(preprocessing, side=SIDE, framing=None))) as loaded:
        radii = [
            measure_radius(it) for batch in loaded for row, it in enumerate(batch.pixels) if row not in batch.problems
        ]
    if not radii:
        return recipe
    usual, large = np.quantile(radii, [0.5, 0.9])
    ratio = max(usual, large / LARGEST_IN_VIEW) / (recipe.radius or GALAXY_ZOO_RADIUS)
    crop = round(float(np.clip(recipe.crop * ratio, min(SMALLEST_CROP, recipe.crop), 1)), 2)
    if 1 / TOLERATED <= ratio <= TOLERATED or crop == recipe.crop:
        return recipe
    progress.note(f"Framing: these galaxies are {ratio:.2g} times the expected size, so --crop is {crop}.")
    return replace(recipe, crop=crop, radius=round((recipe.radius or GALAXY_ZOO_RADIUS) * crop / recipe.crop, 4))
