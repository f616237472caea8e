"""Finding the galaxies that look most like some examples, or least like the rest."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.tables import Table
from galaxyvote.typical import Typical

SAMPLE = 4000  # galaxies that show what is usual
AT_ONCE = 2**14


def directions(features: np.ndarray) -> np.ndarray:
    """(n, features) float32 of length 1, or 0 for a galaxy that has none."""
    features = np.nan_to_num(features)
    return (features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-30)).astype(np.float32)


class Neighbourhood:
    """The `directions` of some galaxies' features."""

    def __init__(self, ids: Sequence[str], directions: np.ndarray) -> None:
        self.ids, self.directions = pd.Index(ids, dtype=object), directions
        self.known = np.einsum("ij,ij->i", directions, directions) > 0

    @classmethod
    def saved_in(cls, table: Table) -> Self | None:
        """From a table that `embed` wrote."""
        columns = [heading for heading in table.headings if heading.removeprefix("feature_").isdecimal()]
        if "feature_0" not in columns or not table.find("GalaxyID"):
            return None
        return cls(table.text(table.require("GalaxyID")[0]).tolist(), directions(table.numbers(columns)))

    def similarity(self, examples: np.ndarray) -> np.ndarray:
        """(n,): the mean cosine with the (examples, features) directions; NaN for a galaxy without features."""
        if examples.shape[1] != self.directions.shape[1]:
            raise GalaxyVoteError("These features are another model's, so the picture cannot be compared with them.")
        return np.where(self.known, self.directions @ examples.mean(axis=0, dtype=np.float32), np.nan)

    @cached_property
    def sample(self) -> np.ndarray:
        """Rows spread over the galaxies that have features."""
        rows = np.flatnonzero(self.known)
        return rows[:: len(rows) // SAMPLE + 1]

    @cached_property
    def unusualness(self) -> np.ndarray:
        """(n,): the distance from the others, in their own spreads. A usual galaxy's is about 1."""
        usual = self.directions[self.sample]
        if not (typical := Typical.of(usual)):  # they are too few to have a shape
            distances = np.linalg.norm(self.directions - usual.mean(axis=0), axis=1)
            return np.where(self.known, distances / (distances[self.known].mean() or 1), np.nan)
        parts = np.split(self.directions, range(AT_ONCE, len(self.ids), AT_ONCE))
        return np.where(self.known, np.concatenate(list(map(typical.distances, parts))), np.nan)


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest, in order. Ties keep their own order, and NaN comes last."""
    keys = np.nan_to_num(-scores.astype(np.float64), nan=np.inf)
    if count >= len(keys):
        return keys.argsort(kind="stable")
    among = np.flatnonzero(keys <= np.partition(keys, count)[count])
    return among[keys[among].argsort(kind="stable")[:count]]
