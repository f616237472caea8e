"""Labelled galaxies, and the options that say where their labels are."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe.settings import Settings
from galaxyvote.sources import Cutout
from galaxyvote.tables import Table
from galaxyvote.tasks import Task


class NoLabels(GalaxyVoteError):
    """A source holds nothing to train on or to score."""


@dataclass(frozen=True)
class LabelOptions(Settings):
    labels: Any = None  # a table's path, or one of pandas or astropy; None looks among the pictures
    label_column: str | list[str] | None = None
    id_column: str | None = None
    path_column: str | None = None
    tree: Path | None = None
    task: str | None = None  # the kind of labels, if the user says
    skip_missing: bool = False  # leave out the labels that have no picture
    tiles: Any = None  # the FITS images from which a catalogue's positions are cut

    @property
    def label_columns(self) -> tuple[str, ...]:
        return (self.label_column,) if isinstance(self.label_column, str) else tuple(self.label_column or ())


@dataclass(frozen=True)
class Dataset:
    task: Task
    cutouts: list[Cutout]
    targets: np.ndarray  # (n, answers) float32; NaN is unknown
    parts: np.ndarray  # (n,) "train", "validation" or "test"
    table: Table | None  # the label table, with one row for each cutout
    account: tuple[str, ...]  # what was understood and what was left out, in lines
    id_column: str | None = None
    confidence: np.ndarray | None = None  # (n, answers): how much each target counts, if they differ

    @property
    def ids(self) -> list[str]:
        return [cutout.id for cutout in self.cutouts]

    def take(self, rows: np.ndarray) -> Self:
        cutouts, table = [self.cutouts[row] for row in rows], self.table and self.table.take(rows)
        arrays = {name: it[rows] for name, it in vars(self).items() if isinstance(it, np.ndarray)}
        return replace(self, cutouts=cutouts, table=table, **arrays)

    def describe(self) -> list[str]:
        return [*self.account, self.task.describe_labels(self.targets)]
