"""Everything that a run learns from, read and checked before Keras is imported."""

from dataclasses import dataclass

import numpy as np

from galaxyvote import files
from galaxyvote.checkpoint import Card, Seen
from galaxyvote.data import dataset, pixels, splits, tables, weights
from galaxyvote.data.feed import Examples
from galaxyvote.data.framing import Framing
from galaxyvote.data.loading import Reading
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import Classes
from galaxyvote.training.options import Options

SAMPLE = 1000  # galaxies from which the colours and sizes of the training set are measured


@dataclass(frozen=True)
class Material:
    dataset: dataset.Dataset
    pixels: pixels.Pixels
    split: splits.Split
    weights: np.ndarray  # (n,) float32: how much each galaxy counts in the loss

    def examples(self, rows: np.ndarray) -> Examples:
        return Examples(self.pixels.images, self.dataset.targets, self.weights, rows)

    def ids(self, rows: np.ndarray) -> list[str]:
        return [self.dataset.cutouts[row].id for row in rows]

    def card(self, recipe: Recipe) -> Card:
        images, task = self.pixels.images, self.dataset.task
        sample = self.split.train[:: -(-len(self.split.train) // SAMPLE)]
        reframe = recipe.reframe and not isinstance(task, Classes)  # a class may depend on the size
        framing = Framing.of(images[row] for row in sample) if reframe else None
        return Card(task, recipe, pixels.measure_channels(images, sample, recipe.size), framing)

    def seen(self) -> Seen:
        return Seen(self.ids(self.split.train), self.pixels.fingerprints[self.split.train])

    def digests(self) -> dict[str, str]:
        """Short names for the content, wherever it is stored."""
        return {
            "pictures": files.digest(self.pixels.fingerprints.tobytes()),
            "labels": files.digest(repr(self.dataset.task), self.dataset.targets.tobytes()),
            "split": files.digest(self.split.train.tobytes(), self.split.validation.tobytes()),
            "weights": files.digest(self.weights.round(2).tobytes()),
        }


def find(recipe: Recipe, options: Options) -> dataset.Dataset:
    labelling = dataset.Labelling(options.labels, options.label_column, options.tree)
    return dataset.find(options.data, labelling, recipe.task)


def gather(found: dataset.Dataset, recipe: Recipe, options: Options) -> Material:
    for folder in (options.out / "checkpoints", options.out / "logs", options.cache_dir):
        if folder:
            files.require_writable(folder)
    held = tables.read_ids(options.validation_ids) if options.validation_ids else set()
    if options.limit is not None:
        found = splits.limited(found, options.limit, recipe.seed, keep=held)
    fair = np.ones(len(found.cutouts), bool)
    if options.fair_ids:
        fair = splits.marked(found, tables.read_ids(options.fair_ids).intersection(found.ids))
        if not fair.any():
            raise GalaxyVoteError(f"{options.fair_ids} lists none of the galaxies in {options.data}.")
    loaded = pixels.load(found.cutouts, Reading(recipe.side, options.bands), options.cache_dir)
    split = splits.split(found, loaded, options.validation_split, recipe.seed, held, fair)

    weight = np.ones(len(fair), np.float32)
    if recipe.balance and isinstance(found.task, Classes):
        for rows in (split.train, split.validation):
            weight[rows] = weights.balancing(found.targets[rows])
    else:
        weight[split.train] = weights.unbiasing(found.targets[split.train], fair[split.train])
    return Material(found, loaded, split, weight)
