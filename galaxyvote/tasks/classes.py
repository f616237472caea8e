"""A task with one class for each galaxy."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, some

# Galaxy10's files number their classes. These are the names, in that order.
GALAXY10_DECALS = (
    "Disturbed_Galaxies",
    "Merging_Galaxies",
    "Round_Smooth_Galaxies",
    "In_Between_Round_Smooth_Galaxies",
    "Cigar_Shaped_Smooth_Galaxies",
    "Barred_Spiral_Galaxies",
    "Unbarred_Tight_Spiral_Galaxies",
    "Unbarred_Loose_Spiral_Galaxies",
    "Edge_On_Galaxies_Without_Bulge",
    "Edge_On_Galaxies_With_Bulge",
)


@dataclass(frozen=True)
class Classes:
    columns: tuple[str, ...]  # the class names, which head the probabilities in a table

    def __post_init__(self) -> None:
        if len(self.columns) < 2:
            raise GalaxyVoteError(f"A classifier needs two classes or more; found {some(self.columns) or 0}.")
        if taken := {"GalaxyID", "class"} & set(self.columns):
            raise GalaxyVoteError(f"A class cannot be called {some(taken)}, a column of the output. Rename it.")

    def one_hot(self, labels: Iterable[str]) -> np.ndarray:
        """(n, classes) float32. Labels match classes by name."""
        names = pd.Index(labels)
        codes = pd.Index(self.columns).get_indexer(names)
        if (codes < 0).any():
            raise GalaxyVoteError(
                f"The model does not know the class {some(names[codes < 0].unique())}. "
                f"Its classes are {some(self.columns, 12)}."
            )
        return np.eye(len(self.columns), dtype=np.float32)[codes]
