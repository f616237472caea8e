"""A list of cutouts, with an account of everything else that was found among them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from galaxyvote import progress, tables
from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.sources.folders import Files
from galaxyvote.sources.stores import Store
from galaxyvote.tables import Table
from galaxyvote.tables.writing import joined


@dataclass(slots=True)
class Cutout:
    id: str
    store: Store
    key: Any

    @property
    def origin(self) -> str:
        return self.store.origin(self.key)

    @property
    def folders(self) -> list[str]:
        return self.store.folders(self.key)


@dataclass(frozen=True)
class TableFile:
    """A table that lies with the pictures. It is not read until it is wanted."""

    files: Files
    key: str

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def origin(self) -> str:
        return self.files.origin(self.key)

    def read(self) -> Table:
        try:
            return tables.parse(self.origin, self.files.read(self.key))
        except GalaxyVoteError as error:
            raise GalaxyVoteError(str(error) if self.origin in str(error) else f"{self.origin}: {error}.") from None


@dataclass
class Source:
    name: str  # what the user gave, for a message
    paths: list[Path] = field(default_factory=list)
    cutouts: list[Cutout] = field(default_factory=list)
    table_files: list[TableFile] = field(default_factory=list)
    listings: list[Store] = field(default_factory=list)  # the stores that have a table of their galaxies
    passed_over: Counter[str] = field(default_factory=Counter)  # files, by the reason

    def describe(self) -> str:
        """What was understood, in a line."""
        line = f"Source: {counted(len(self.cutouts), 'galaxy', 'galaxies')} in {self.name}"
        if columns := dict.fromkeys(store.id_column for store in self.listings if store.id_column):
            line += f", with ids from the column {abbreviate(columns)}"
        line += "".join(f", {described}" for store in self.listings if (described := store.describe()))
        others = self.passed_over + Counter({"tables": len(self.table_files)})
        if others:
            reasons = (f"{reason} {count:,}" for reason, count in others.most_common())
            line += f". Not read as pictures: {counted(others.total(), 'file')} ({abbreviate(reasons, 6)})"
        return f"{line}."


def note_unused_fits_options(cutouts: Sequence[Cutout], bands: str | None, stretch: str | None) -> None:
    if (bands or stretch) and not any(cutout.store.is_fits(cutout.key) for cutout in cutouts):
        progress.note("--bands and --stretch are for FITS files, and none of these galaxies is one.")


def known_columns(cutouts: Sequence[Cutout], as_written: bool = False) -> pa.Table:
    """What the cutouts' catalogues and files say about them, such as RA and Dec: one row for each.

    A text file's numbers are numbers, unless they are wanted `as_written`.
    """
    parts = []
    for store, group in groupby(cutouts, lambda cutout: cutout.store):
        rows = [cutout.key for cutout in group]
        if store.table is None or not store.table.headings:
            parts.append(pa.table({"": pa.nulls(len(rows))}))
        else:
            data = store.table.as_written() if as_written else store.table.typed([store.id_column or ""])
            parts.append(data.take(np.array(rows)))
    whole = joined(parts)
    return whole.select([name for name in whole.column_names if name])
