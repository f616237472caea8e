"""A table with a column of paths to pictures."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, Unreadable, abbreviate
from galaxyvote.sources.folders import Folder
from galaxyvote.sources.stores import Reader, Store
from galaxyvote.tables import Table, cells, positions

SAMPLE = 200  # rows, spread over the table, that show which column names the files


class Catalogue(Store):
    """A table with a row for each galaxy. Keys are positions in it."""

    table: Table

    def __init__(self, table: Table, id_column: str | None) -> None:
        self.table = table
        self.id_column = table.require(id_column)[0] if id_column else table.find(*cells.ID_HEADINGS)

    def ids(self) -> list[str]:
        raise NotImplementedError


class Paths(Catalogue):
    """Its paths start from `folder`, or else from the current one."""

    def __init__(self, table: Table, folder: Path, id_column: str | None, path_column: str | None) -> None:
        super().__init__(_with_header(table), id_column)
        self.path_column, folder = _find_paths(self.table, folder, path_column)
        self.files = Folder(folder)
        self.paths: list[str] = self.table.text(self.path_column).str.replace("\\", "/").to_numpy().tolist()

    def ids(self) -> list[str]:
        return self.table.ids(self.id_column or self.path_column)

    def read(self, key: int) -> bytes:
        if not self.paths[key]:
            raise Unreadable("the catalogue gives it no path")
        return self.files.read(self.paths[key])

    def reader(self, key: int) -> Reader | None:
        return self.files.reader(self.paths[key]) if self.paths[key] else None

    def origin(self, key: int) -> str:
        return self.files.origin(self.paths[key])

    def stamp(self, key: int) -> str:
        return self.files.stamp(self.paths[key])

    def folders(self, key: int) -> list[str]:
        return self.paths[key].removeprefix(self._common_root).split("/")[:-1]

    @cached_property
    def _common_root(self) -> str:
        """Above it, absolute paths say where the survey is kept, and nothing about a galaxy."""
        absolute = [path for path in self.paths if path.startswith("/")]
        return os.path.commonpath([min(absolute), max(absolute)]) + "/" if absolute else ""


def _with_header(table: Table) -> Table:
    """A plain list of files has none."""
    if not any(heading.lower().endswith(filenames.PICTURES) for heading in table.headings):
        return table
    if len(table.headings) > 1:
        raise GalaxyVoteError(f"{table.origin} starts with a galaxy. Add a first row that names the columns.")
    return Table.of(table.origin, pa.table({"file": [*table.headings, *table.data[0].to_pylist()]}))


def _find_paths(table: Table, folder: Path, chosen: str | None) -> tuple[str, Path]:
    """The column whose files exist, and the folder from which they do."""
    sample = table.take(np.unique(np.linspace(0, table.count - 1, SAMPLE).astype(int)))
    found: dict[str, tuple[Path, list[Path]]] = {}
    named = []
    for column in table.require(chosen) if chosen else table.headings:
        paths = sample.text(column).str.replace("\\", "/")
        if chosen or paths.str.contains(filenames.PICTURE_ENDING).any():
            named.append(column)
            for base in (folder, Path()):
                if existing := [(base / path).resolve() for path in paths if os.path.isfile(base / path)]:  # noqa: PTH113
                    found[column] = (base, existing)
                    break
    if not named:
        remedy = (
            "Give the --tiles to cut its positions from" if positions.find(table) else "Name one with --path-column"
        )
        raise GalaxyVoteError(f"{table.origin} has no column of paths to pictures. {remedy}.")
    if not found and len(named) > 1:
        raise GalaxyVoteError(f"None of the files in {abbreviate(named)} of {table.origin} exists, from its folder.")
    if not found:
        return named[0], folder  # each row will say that its file is missing
    if len({tuple(existing) for _, existing in found.values()}) > 1:
        raise GalaxyVoteError(f"{table.origin} has pictures in {abbreviate(found)}. Choose with --path-column.")
    return next((column, base) for column, (base, _) in found.items())
