"""Everything that a run learns from, read and checked before Keras is imported."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from galaxyvote import files, labels, progress, tables
from galaxyvote.checkpoint import Card
from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.images import signatures
from galaxyvote.images.framing import Framing
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Changes, Recipe, require_effect
from galaxyvote.sources import Cutout
from galaxyvote.sources.source import note_unused_fits_options
from galaxyvote.tasks import scores
from galaxyvote.training import image_array, splits, weights
from galaxyvote.training.examples import Examples
from galaxyvote.training.image_array import ImageArray
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.teaching import NO_TEACHING, Teaching, with_unlabelled
from galaxyvote.training_set import TrainingSet

SAMPLE = 1000  # galaxies from which the colours and sizes of the training set are measured

Loader = Callable[[Sequence[Cutout], Preprocessing, Path | None], ImageArray]


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    preprocessing: Preprocessing
    array: ImageArray
    standing: splits.Standing
    split: splits.Split
    folds: list[np.ndarray]  # of the training rows, if they are cross-validated
    weights: np.ndarray  # (n,) float32: how much each galaxy counts in the loss
    teaching: Teaching

    @property
    def unlabelled(self) -> np.ndarray:
        """The training rows that have no label."""
        return self.split.train[self.dataset.parts[self.split.train] == "unlabelled"]

    def labelled_alone(self) -> Self:
        """As if no unlabelled pictures had been given. They are the last rows."""
        count = int((self.dataset.parts != "unlabelled").sum())
        return replace(
            self,
            dataset=self.dataset.take(np.arange(count)),
            array=self.array.first(count),
            standing=splits.Standing(*(values[:count] for values in vars(self.standing).values())),
            split=replace(self.split, train=self.split.train[self.split.train < count]),
            weights=self.weights[:count],
            teaching=NO_TEACHING,
        )

    def examples(self, rows: np.ndarray) -> Examples:
        return Examples(self.array.images, self.dataset.targets, self.weights, rows, confidence=self.dataset.confidence)

    def ids(self, rows: np.ndarray) -> list[str]:
        return [self.dataset.cutouts[row].id for row in rows]

    def prior(self) -> np.ndarray:
        """(answers,): the mean of the labels that are a fair draw, the test set's aside."""
        rows = np.concatenate([self.split.train, self.split.validation])
        return scores.prior(self.dataset.targets[rows[self.standing.fair[rows]]])

    def card(self, recipe: Recipe) -> Card:
        images, task, sample = self.array.images, self.dataset.task, spread_sample(self.split.train)
        framing = Framing.of(images[row] for row in sample) if recipe.reframe and task.reframes else None
        preprocessing = replace(self.preprocessing, framing=framing, bands_overrule=False)
        return Card(task, recipe, preprocessing, image_array.measure_channels(images, sample, recipe.size))

    def training_set(self) -> TrainingSet:
        own = TrainingSet.of(self.ids(self.split.train), self.array.signatures[self.split.train])
        return own + self.teaching.training_set()

    def digests(self) -> dict[str, str]:
        """Short names for the content, wherever it is stored."""
        sides = [self.split.train.tobytes(), self.split.validation.tobytes()]
        if sum(map(len, self.folds)) not in (0, len(self.split.train)):
            sides += [fold.tobytes() for fold in self.folds]
        return {
            "pictures": files.digest(self.array.fingerprints.tobytes()),
            "labels": labels_digest(self.dataset),
            "split": files.digest(*sides),
            "weights": files.digest(self.weights.round(2).tobytes()),
            **({"teachers": self.teaching.digest()} if self.teaching.teachers else {}),
        }

    def describe(self) -> list[str]:
        """What was understood, in a few lines."""
        split, standing, lines = self.split, self.standing, self.dataset.describe()
        validating = (
            f"{sum(map(len, self.folds)):,} of them cross-validated"
            if self.folds
            else f"{len(split.validation):,} to validate"
        )
        training = len(split.train) - len(self.unlabelled)
        lines.append(f"Split: {training:,} to train, {validating}, {len(split.test):,} to test.")
        if given := len(self.teaching.unlabelled):
            used = len(self.unlabelled)
            rest = f" The other {given - used:,} are among the labelled galaxies, or unusable." if used < given else ""
            lines.append(f"Unlabelled: {used:,} more to train.{rest}")
        if unusable := self.array.unusable:
            lines.append(f"Left out: {counted(len(unusable), 'unusable picture')} ({abbreviate(unusable.values())}).")
        labelled = standing.usable & (self.dataset.parts != "unlabelled")
        if copies := labelled.sum() - len(np.unique(standing.copies[labelled])):
            lines.append(
                f"Copies: {counted(copies, 'picture')} repeating another, in some pose. No two sides share one."
            )
        if seen := (standing.seen & labelled).sum():
            model = "a teacher or the starting model" if self.teaching.teachers else "the starting model"
            lines.append(f"Seen: {model} was trained on {seen:,} of them, which may train but never score.")
        return lines


def labels_digest(dataset: Dataset) -> str:
    return files.digest(repr(dataset.task), dataset.targets.tobytes())


def spread_sample(rows: np.ndarray, most: int = SAMPLE) -> np.ndarray:
    """Some of them, evenly spaced."""
    return rows[:: int(np.ceil(len(rows) / most))]


def find(recipe: Recipe, changes: Changes, options: TrainOptions) -> Dataset:
    """The labelled galaxies. One of the user's `changes` that would do nothing for them is refused."""
    dataset = labels.find(options.data, options, recipe.task)
    unused = dataset.task.unused_settings(recipe)
    require_effect(changes, unused)
    if recipe.task and not options.task:  # a script for one kind of labels has no reason to set another's
        require_effect({name: value for name, value in recipe.values().items() if name != "head"}, unused)
    ways = {
        "--validation-split": "validation_split" in changes,
        "--validation-ids": options.validation_ids is not None,
        "the data's own validation set": "validation" in dataset.parts,
    }
    if sum(ways.values()) > 1:
        raise GalaxyVoteError(
            f"Both {' and '.join(way for way in ways if ways[way])} say what to validate on. Keep one."
        )
    return dataset


def gather(
    dataset: Dataset,
    recipe: Recipe,
    options: TrainOptions,
    preprocessing: Preprocessing | None = None,
    seen_before: TrainingSet | None = None,
    folds: int = 0,
    load: Loader = image_array.load,
    teaching: Teaching = NO_TEACHING,
) -> TrainingData:
    """Decode the pictures and divide them. Starting weights bring their `preprocessing`, and what they have seen."""
    for folder in (options.out / "checkpoints", options.out / "logs", options.cache_dir):
        if folder:
            files.require_writable(folder)
    held = tables.read_ids(options.validation_ids, dataset.id_column) if options.validation_ids else set()
    set_aside = [cutout.id for cutout, part in zip(dataset.cutouts, dataset.parts, strict=True) if part != "train"]
    if options.limit is not None:
        dataset = splits.limited(dataset, options.limit, recipe.seed, keep=held)
    labelled, fair = dataset, _fair(dataset, options)
    dataset = with_unlabelled(labelled, teaching.unlabelled)
    preprocessing = replace(preprocessing or Preprocessing(recipe.side), side=recipe.side, framing=None)
    preprocessing = preprocessing.overruled(options.bands, options.stretch)
    note_unused_fits_options(dataset.cutouts, options.bands, options.stretch)
    array = load(dataset.cutouts, preprocessing, options.cache_dir)

    rows = slice(len(fair))  # the labelled ones
    seen = teaching.seen_exactly(labelled.cutouts, options)
    for known in filter(None, [seen_before, teaching.training_set() if teaching.teachers else None]):
        seen |= known.has(labelled.ids, array.signatures[rows]) | known.has_exactly(array.images[rows])
    copies = signatures.groups(array.signatures)
    standing = splits.Standing(array.usable[rows], fair, seen, copies[rows])
    standing = replace(standing, seen=standing.with_copies(seen))

    split = splits.split(labelled, standing, 0 if folds else recipe.validation_split, recipe.seed, held)
    dealt = splits.folds(labelled, standing, split.train, folds, recipe.seed) if folds else []
    weight = np.ones(len(dataset.cutouts), np.float32)
    if recipe.balance and "balance" not in dataset.task.unused_settings(recipe):
        for side in (split.train, split.validation):
            weight[side] = weights.balancing(dataset.task.strata(dataset.targets[side]))
    else:
        weight[split.train] = weights.unbiasing(dataset.targets[split.train], fair[split.train])
    if teaching.unlabelled:
        more = (0, len(teaching.unlabelled))
        standing = splits.Standing(array.usable, np.pad(fair, more), np.pad(standing.seen, more), copies)
        split = replace(split, train=np.append(split.train, _new_rows(dataset, standing, set_aside)))
    data = TrainingData(dataset, preprocessing, array, standing, split, dealt, weight, teaching)
    progress.note("\n".join(data.describe()))
    return data


def _new_rows(dataset: Dataset, standing: splits.Standing, set_aside: list[str]) -> np.ndarray:
    """The unlabelled rows that are no labelled galaxy, by their picture in any pose or by their catalogue id."""
    labelled = dataset.parts != "unlabelled"
    ids = [*set_aside, *(name for name, is_labelled in zip(dataset.ids, labelled, strict=True) if is_labelled)]
    named = TrainingSet.of(ids).has_id(dataset.ids)
    rows = np.flatnonzero(standing.usable & ~standing.with_copies(labelled | named))
    if not len(rows):
        raise GalaxyVoteError("Every usable --unlabelled picture is among the labelled galaxies. Give others, or none.")
    return rows


def _fair(dataset: Dataset, options: TrainOptions) -> np.ndarray:
    if not options.fair_ids:
        return np.ones(len(dataset.cutouts), bool)
    fair = splits.marked(dataset, tables.read_ids(options.fair_ids, dataset.id_column).intersection(dataset.ids))
    if not (fair & (dataset.parts != "test")).any():
        raise GalaxyVoteError(f"{options.fair_ids} lists none of the galaxies to train on.")
    return fair
