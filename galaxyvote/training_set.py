"""The galaxies that a model's weights have seen, through any chain of checkpoints, and how they are recognised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from galaxyvote.images import geometry, signatures
from galaxyvote.sources.batches import Batch

FEWEST_UNSEEN = 20  # where others had to be left out, fewer than this get no score

# A catalogue's name for a galaxy, such as 100008, J001655.18-002739.1 or NGC 6978. Every set has its own 1 and img_007.
_CATALOGUE_ID = r"[1-9]\d{5,}|.*J\d{6}(\.\d+)?[-+]\d{6}.*|(?i:NGC|IC|UGC|PGC)[ _]?\d+"


@dataclass(frozen=True)
class TrainingSet:
    ids: list[str]
    signatures: np.ndarray  # (n, signatures.BYTES) uint8
    fingerprints: np.ndarray  # uint64, of the exact pixels of galaxies that have no signature

    @classmethod
    def of(cls, ids: Sequence[str] = (), packed: np.ndarray | None = None) -> TrainingSet:
        packed = np.zeros((0, signatures.BYTES), np.uint8) if packed is None else packed
        return cls(list(ids), packed, np.zeros(0, np.uint64))

    def __add__(self, other: TrainingSet) -> TrainingSet:
        if not other.ids:
            return self
        return TrainingSet(
            list(dict.fromkeys(self.ids + other.ids)),
            np.unique(np.concatenate([self.signatures, other.signatures]), axis=0),
            np.union1d(self.fingerprints, other.fingerprints),
        )

    def has_exactly(self, images: np.ndarray) -> np.ndarray:
        """(n,) bool: whether each of (n, side, side, 3), in some pose, has one of the fingerprints."""
        if not len(self.fingerprints):
            return np.zeros(len(images), bool)
        posed = [[signatures.fingerprint(pose) for pose in geometry.poses(image)] for image in images]
        return np.asarray(np.isin(np.array(posed, np.uint64), self.fingerprints).any(axis=1))

    def has_id(self, ids: Sequence[str]) -> np.ndarray:
        names = pd.Series(ids, dtype="str")
        return (names.isin(self.ids) & names.str.fullmatch(_CATALOGUE_ID)).to_numpy(copy=True)

    def has(self, ids: Sequence[str], packed: np.ndarray) -> np.ndarray:
        """(n,) bool: whether each galaxy has the signature or the catalogue id of one in the set."""
        seen = self.has_id(ids)
        seen[signatures.twins(packed, self.signatures)[0]] = True
        return seen


class Recogniser:
    """Is shown pictures, a batch at a time, and then says which of them a training set has."""

    def __init__(self, training_set: TrainingSet) -> None:
        self.training_set = training_set
        self._signatures: list[np.ndarray] = []
        self._exact: list[np.ndarray] = []

    def show(self, batch: Batch) -> None:
        """The batch must be signed."""
        self._signatures.append(batch.signatures)
        self._exact.append(self.training_set.has_exactly(batch.unframed))

    def seen(self, ids: Sequence[str]) -> np.ndarray:
        return np.concatenate(self._exact) | self.training_set.has(ids, np.concatenate(self._signatures))


def too_few(seen: int, unseen: int) -> bool:
    return seen > 0 and unseen < FEWEST_UNSEEN
