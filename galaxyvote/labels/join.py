"""Which picture each row of a label table is about: by id or by path, and never by position."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.sources import Cutout, archives
from galaxyvote.sources.bands import Bands
from galaxyvote.sources.catalogues import Catalogue
from galaxyvote.sources.stacks import Stack
from galaxyvote.sources.stores import InMemory
from galaxyvote.tables import Table, cells

NO_PICTURE = -1
SEVERAL_PICTURES = -2
SAMPLE = 1000  # rows that show whether a column could hold ids

_ELSEWHERE = re.compile(r"/|~|[a-zA-Z]+:/")  # how an absolute path or an address begins


class Pictures:
    """Finds a cutout by anything that a table could call it."""

    def __init__(self, cutouts: Sequence[Cutout]) -> None:
        self.cutouts = cutouts
        self.by_name: dict[str, list[int]] = defaultdict(list)
        for row, cutout in enumerate(cutouts):
            for name in {_composed(name) for name in _names(cutout)}:
                self.by_name[name].append(row)

    def rows(self, names: pd.Series) -> np.ndarray:
        """(names,) int: a cutout's row, NO_PICTURE or SEVERAL_PICTURES."""
        return np.array([self._row(name) for name in names.tolist()], int)

    def matches(self, name: str) -> list[int]:
        name = _composed(name).replace("\\", "/")
        if "/" not in name and len(found := self.by_name.get(filenames.stem(name), [])) <= 1:
            return found
        if len(exact := [row for row in self.by_name.get(name, ()) if self.cutouts[row].id == name]) == 1:
            return exact
        *folders, file = [part for part in name.split("/") if part not in ("", ".", "..")] or [""]
        found = self.by_name.get(filenames.stem(file), [])
        if folders:
            depths = {row: _shared_folders(self.cutouts[row], folders, bool(_ELSEWHERE.match(name))) for row in found}
            found = [row for row, depth in depths.items() if depth == max(depths.values()) > 0]
        return [row for row in found if self.cutouts[row].origin.endswith(f"/{file}")] or found

    def _row(self, name: str) -> int:
        found = self.matches(name)
        return found[0] if len(found) == 1 else SEVERAL_PICTURES if found else NO_PICTURE


def _composed(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return name if name.isascii() else normalize("NFC", name)


def _names(cutout: Cutout) -> list[str]:
    if isinstance(cutout.store, Stack | InMemory):
        return [cutout.id]
    file = cutout.origin if isinstance(cutout.store, Catalogue) else cutout.key
    names = [cutout.id, filenames.stem(file.rpartition("/")[2])]
    if isinstance(cutout.store, Bands):
        names += [filenames.stem(key.rpartition("/")[2]) for key in cutout.store.members[cutout.key].values()]
    return names


def _shared_folders(cutout: Cutout, folders: list[str], from_elsewhere: bool) -> int:
    """How many of a path's `folders` are the cutout's own, or 0 if the path leads to another place.

    A relative path must agree all the way. One from another machine need agree only as far up as the source.
    """
    own = _composed(os.path.abspath(cutout.origin)).split("/")[:-1]  # noqa: PTH100 - links are left as they are
    unpacked = [archives.without_suffix(folder) for folder in own]
    without_archives = [folder for folder, name in zip(own, unpacked, strict=True) if folder == name]
    shared = max(_same_ending(folders, path) for path in (own, unpacked, without_archives))
    needed = len(folders)
    if from_elsewhere and not Path("/", *folders).exists():
        needed = min(needed, max(len(cutout.folders), 1))
    return shared if shared >= needed else 0


def _same_ending(one: list[str], other: list[str]) -> int:
    """How many names the two end in alike."""
    differing = (index for index, (a, b) in enumerate(zip(reversed(one), reversed(other), strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def join(
    table: Table, cutouts: Sequence[Cutout], id_column: str | None, labels: Sequence[str]
) -> tuple[str, np.ndarray]:
    """The id column, and for each row of the table its cutout's row, or NO_PICTURE. `labels` cannot be the ids."""
    pictures = Pictures(cutouts)
    if first := next((heading for heading in table.headings[:1] if pictures.matches(heading)), None):
        raise GalaxyVoteError(f"{table.origin} starts with the galaxy {first}. Add a first row that names the columns.")
    columns = table.require(id_column) if id_column else [it for it in _id_like(table) if it not in labels]
    joins = {column: pictures.rows(table.text(column)) for column in columns}
    column = _only_reading(table, joins, cutouts)
    rows = joins[column]
    for other in joins.keys() - {column}:  # paths that lead to other folders speak against a join by a bare number
        files = table.text(other).str.replace(r"^.*[/\\]", "", regex=True)
        if (
            not files.equals(table.text(other))
            and 2 * _elsewhere(pictures.rows(files), joins[other]) > (rows >= 0).sum()
        ):
            raise GalaxyVoteError(
                f"In {table.origin}, {column} names the pictures, but {other} puts them in other folders. "
                f"If they are the same pictures, pass --id-column {column}."
            )
    table.id_text(column)  # refuses ids that are empty or were rounded
    for row in np.flatnonzero(rows == SEVERAL_PICTURES)[:1]:
        found = abbreviate(cutouts[it].origin for it in pictures.matches(table.text(column)[row]))
        table.reject(rows == SEVERAL_PICTURES, [column], f"which could be {found}. Give its path, or remove one")
    table.reject(pd.Series(rows).duplicated() & (rows >= 0), [column], "a duplicate id")
    return column, rows


def _elsewhere(by_name: np.ndarray, by_path: np.ndarray) -> int:
    return int(((by_name != NO_PICTURE) & (by_path == NO_PICTURE)).sum())


def _id_like(table: Table) -> list[str]:
    """The usual id columns, in their order, and then any other whose values differ and are not measurements."""
    usual = list(filter(None, map(table.find, cells.ID_HEADINGS)))
    sample = table.head(SAMPLE)

    def could_be(column: str) -> bool:
        text = sample.text(column)
        text = text[text != ""]
        return text.nunique() > 0.9 * len(text) and not text.str.fullmatch(r"[-+]?\d*[.,]\d+([eE].*)?").any()

    return usual + [column for column in table.headings if column not in usual and could_be(column)]


def _only_reading(table: Table, joins: dict[str, np.ndarray], cutouts: Sequence[Cutout]) -> str:
    found = {column: int((rows != NO_PICTURE).sum()) for column, rows in joins.items()}
    if not any(found.values()):
        for column in filter(None, [table.find(*cells.ID_HEADINGS)]):
            table.id_text(column)  # rounding would be the cause
        tried = (
            f"Its {column} starts with {table.text(column)[0]!r}"
            if (column := next(iter(joins), ""))
            else "It has no ids"
        )
        raise GalaxyVoteError(
            f"No column of {table.origin} names the pictures. {tried}, and the first picture is {cutouts[0].origin}. "
            "Name the right column with --id-column."
        )
    rivals = [column for column in joins if 2 * found[column] >= max(found.values())]
    best = max(rivals, key=lambda column: (joins[column] >= 0).sum())
    for other in rivals:
        if _disagree(joins[best], joins[other]):
            raise GalaxyVoteError(
                f"In {table.origin}, both {best} and {other} name the pictures, and they disagree. "
                "Choose with --id-column."
            )
    return best


def _disagree(best: np.ndarray, other: np.ndarray) -> bool:
    return bool(((other >= 0) & (other != best)).any())
