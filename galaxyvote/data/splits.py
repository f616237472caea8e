"""Which galaxies train, validate and test. A split follows from the ids and the seed, not from any order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from galaxyvote.data.dataset import Dataset
from galaxyvote.data.pixels import Pixels
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.tasks import Classes


@dataclass(frozen=True)
class Split:
    """Rows of a dataset. Identical pictures are never on two sides."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def shuffled(ids: Sequence[str], seed: int | str) -> np.ndarray:
    """Rows in a seeded order in which an id's place does not depend on the other ids."""
    return np.argsort([hashlib.sha256(f"{seed}/{name}".encode()).hexdigest() for name in ids])


def limited(dataset: Dataset, limit: int, seed: int, keep: set[str]) -> Dataset:
    """A random `limit` galaxies, with the test set and the ids in `keep` left whole beside them."""
    if limit < 1:
        raise GalaxyVoteError("The limit must be at least 1.")
    kept = (dataset.parts == "test") | marked(dataset, keep)
    order = shuffled(dataset.ids, f"limit {seed}")
    return dataset.take(np.union1d(order[~kept[order]][:limit], np.flatnonzero(kept)))


def marked(dataset: Dataset, ids: set[str]) -> np.ndarray:
    """(n,) bool: the galaxies with these ids, which must all be in the dataset."""
    if unknown := ids.difference(dataset.ids):
        raise GalaxyVoteError(f"These listed ids are not among the labelled galaxies: {some(sorted(unknown))}.")
    return np.array([name in ids for name in dataset.ids])


def _strata(dataset: Dataset, pixels: Pixels, eligible: np.ndarray, seed: int) -> list[np.ndarray]:
    """For each class, or for all the votes together, its distinct pictures in a seeded order."""
    order = shuffled(dataset.ids, seed)
    order = order[eligible[order]]
    order = order[np.sort(np.unique(pixels.fingerprints[order], return_index=True)[1])]
    classes = dataset.targets[order].argmax(1) if isinstance(dataset.task, Classes) else np.zeros(len(order))
    return [pixels.fingerprints[order[classes == value]] for value in np.unique(classes)]


def split(
    dataset: Dataset,
    pixels: Pixels,
    fraction: float,
    seed: int,
    validation_ids: set[str] | None = None,
    fair: np.ndarray | None = None,
) -> Split:
    """Hold out `validation_ids`, a validation folder, or else a stratified `fraction`, drawn from the `fair`."""
    parts = dataset.parts
    test = pixels.usable & (parts == "test")
    pool = pixels.usable & ~np.isin(pixels.fingerprints, pixels.fingerprints[test])
    named = marked(dataset, validation_ids) if validation_ids else parts == "validation"
    held = list(pixels.fingerprints[named])
    if not held and fraction:
        eligible = pool if fair is None else pool & fair
        share = fraction * pool.sum() / max(eligible.sum(), 1)
        for stratum in _strata(dataset, pixels, eligible, seed):
            held += list(stratum[: min(max(round(share * len(stratum)), 1), len(stratum) - 1)])
    validation = pool & np.isin(pixels.fingerprints, held)
    train = pool & ~validation
    if train.sum() < 2 or ((fraction or validation_ids) and not validation.any()):
        raise GalaxyVoteError(f"{pool.sum()} usable galaxies are too few to split for training and validation.")
    return Split(np.flatnonzero(train), np.flatnonzero(validation), np.flatnonzero(test))


def folds(dataset: Dataset, pixels: Pixels, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """`rows` dealt into `count` stratified folds."""
    dealt = np.concatenate(_strata(dataset, pixels, np.isin(np.arange(len(pixels.usable)), rows), seed))
    if len(dealt) < 2 * count:
        raise GalaxyVoteError(f"{len(dealt)} galaxies are too few for {count} folds.")
    return [rows[np.isin(pixels.fingerprints[rows], dealt[fold::count])] for fold in range(count)]
