"""Which galaxies train, validate and test. A split follows from the ids and the seed, not from any order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.labels import Dataset
from galaxyvote.training_set import FEWEST_UNSEEN, too_few


@dataclass(frozen=True)
class Standing:
    """What each galaxy may be used for. The arrays are (n,)."""

    usable: np.ndarray  # bool: its picture shows something
    fair: np.ndarray  # bool: it belongs to a fair draw
    seen: np.ndarray  # bool: the starting weights were trained on it, so it may train but never score
    copies: np.ndarray  # int: equal for copies of one picture, in any pose

    def with_copies(self, marked: np.ndarray) -> np.ndarray:
        return self.usable & np.isin(self.copies, self.copies[marked & self.usable])

    def scorable(self, marked: np.ndarray) -> np.ndarray:
        """The unseen among the `marked`; none, if leaving out the seen leaves too few."""
        unseen = marked & ~self.seen
        return unseen & (not too_few((marked & self.seen).sum(), unseen.sum()))


@dataclass(frozen=True)
class Split:
    """Rows of a dataset. Copies of a picture are never on two sides."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def shuffled(ids: Sequence[str], seed: int | str) -> np.ndarray:
    """Rows in a seeded order in which an id's place does not depend on the other ids."""
    return np.argsort([hashlib.sha256(f"{seed}/{name}".encode()).hexdigest() for name in ids])


def limited(dataset: Dataset, limit: int, seed: int, keep: set[str]) -> Dataset:
    """A random `limit` galaxies, with the test set and the ids in `keep` left whole beside them."""
    kept = (dataset.parts == "test") | marked(dataset, keep)
    order = shuffled(dataset.ids, f"limit {seed}")
    return dataset.take(np.union1d(order[~kept[order]][:limit], np.flatnonzero(kept)))


def marked(dataset: Dataset, ids: set[str]) -> np.ndarray:
    """(n,) bool: the galaxies with these ids, which must all be in the dataset."""
    if unknown := ids.difference(dataset.ids):
        raise GalaxyVoteError(f"These listed ids are not among the labelled galaxies: {abbreviate(sorted(unknown))}.")
    return np.array([name in ids for name in dataset.ids])


def _strata(dataset: Dataset, standing: Standing, eligible: np.ndarray, seed: int) -> list[np.ndarray]:
    """For each of the task's strata, its distinct pictures in a seeded order, as numbers of `copies`."""
    order = shuffled(dataset.ids, seed)
    order = order[eligible[order]]
    _, first_copies = np.unique(standing.copies[order], return_index=True)
    order = order[np.sort(first_copies)]
    strata = dataset.task.strata(dataset.targets[order])
    return [standing.copies[order[strata == stratum]] for stratum in np.unique(strata)]


def split(
    dataset: Dataset, standing: Standing, fraction: float, seed: int, validation_ids: set[str] | None = None
) -> Split:
    """Hold out `validation_ids`, a validation folder, or else a stratified `fraction` of the fair and unseen."""
    test = standing.usable & (dataset.parts == "test")
    pool = standing.usable & ~standing.with_copies(test)
    named = marked(dataset, validation_ids) if validation_ids else dataset.parts == "validation"
    wanted = named.any() or fraction > 0
    candidates = pool & standing.with_copies(named) if named.any() else pool
    if fraction and not named.any():
        named = _drawn(dataset, standing, pool, fraction, seed)
    validation = pool & standing.with_copies(named) & standing.scorable(candidates)
    train = pool & ~validation
    if train.sum() < 2 or (wanted and not validation.any() and not standing.seen.any()):
        distinct = len(np.unique(standing.copies[pool]))
        raise GalaxyVoteError(
            f"{distinct} different galaxies, outside any test set, are too few to train and validate."
        )
    return Split(np.flatnonzero(train), np.flatnonzero(validation), np.flatnonzero(standing.scorable(test)))


def _drawn(dataset: Dataset, standing: Standing, pool: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    unseen = pool & ~standing.seen
    eligible = unseen & standing.fair
    wanted = fraction * unseen.sum()
    if (pool & standing.seen).any():  # the seen ones train, so more of the others can be spared
        wanted = max(wanted, min(fraction * pool.sum(), unseen.sum() / 2), min(FEWEST_UNSEEN, unseen.sum()))
    share = wanted / max(eligible.sum(), 1)
    held = []
    for stratum in _strata(dataset, standing, eligible, seed):
        count = max(round(share * len(stratum)), 1)
        held += list(stratum[: min(count, len(stratum) - 1)])  # one at least is left to train
    return np.isin(standing.copies, held)


def folds(dataset: Dataset, standing: Standing, rows: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """The fair and unseen among `rows`, with their copies, dealt into `count` stratified folds.

    There are none if too few are unseen.
    """
    among = np.isin(np.arange(len(standing.usable)), rows)
    strata = _strata(dataset, standing, among & standing.fair & ~standing.seen, seed)
    distinct = sum(map(len, strata))
    if too_few((among & standing.seen).sum(), distinct):
        return []
    if distinct < 2 * count:
        raise GalaxyVoteError(f"{distinct} different galaxies are too few for {count} folds.")
    dealt = np.concatenate(strata)
    return [rows[np.isin(standing.copies[rows], dealt[fold::count])] for fold in range(count)]
