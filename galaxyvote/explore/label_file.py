"""The table that labels go to. Each change is made under a lock, to the file as it is then, and replaces it whole."""

import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from galaxyvote import files, locks, progress
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.inference import outputs
from galaxyvote.labels import join
from galaxyvote.sources import Cutout
from galaxyvote.sources.stores import file_stamp
from galaxyvote.tables import Table, cells, reading, writing
from galaxyvote.tasks import class_labels
from galaxyvote.tasks.task import HEADINGS

LONGEST_NAME = 80


class LabelFile:
    def __init__(
        self, path: Path, cutouts: Sequence[Cutout], ids: pd.Index, column: str | None, id_column: str | None
    ) -> None:
        writing.require_format(path)
        self.path, self.cutouts, self.ids = path.resolve(), cutouts, ids
        self._turn = threading.RLock()
        self._stamp: str | None = None
        self._labels: dict[int, str] = {}
        self.column, self.id_column = column or "class", id_column or "GalaxyID"
        if table := self._read():
            self._adopt(table, column, id_column)
        files.require_writable(self.path.parent)
        self.labels()

    def _adopt(self, table: Table, column: str | None, id_column: str | None) -> None:
        if outputs.is_ours(table):
            raise GalaxyVoteError(f"{self.path} holds a model's answers, not labels. Give --labels another name.")
        named = list(filter(None, map(table.find, [column] if column else HEADINGS)))
        if len(named) > 1:
            raise GalaxyVoteError(f"{self.path} has labels in {abbreviate(named)}. Choose with --label-column.")
        self.column = next(iter(named), self.column)
        usual = table.find(id_column) if id_column else table.find(*cells.ID_HEADINGS)
        if usual and (not table.count or table.text(usual).isin(self.ids).any()):
            self.id_column = usual
        else:
            self.id_column, _ = join.join(table, self.cutouts, id_column, named)
        if not (named or column) and len(others := [it for it in table.headings if it != self.id_column]) == 1:
            raise GalaxyVoteError(
                f"The labels in {self.path} could be {others[0]}. Name it, or a new column, with --label-column."
            )

    def _read(self) -> Table | None:
        """None if there is nothing in the file yet."""
        if not self.path.exists() or not (content := self.path.read_bytes()).strip():
            return None
        return reading.parse(str(self.path), content, may_be_empty=True)

    @cached_property
    def _pictures(self) -> join.Pictures:
        return join.Pictures(self.cutouts)

    def _galaxies(self, table: Table) -> np.ndarray:
        """Each row's galaxy; negative if it is not in the source."""
        names = table.text(table.require(self.id_column)[0])
        rows = self.ids.get_indexer(pd.Index(names, dtype=object))
        if (rows < 0).any():  # such as paths
            rows[rows < 0] = self._pictures.rows(names[rows < 0])
        table.reject(pd.Series(rows).duplicated() & (rows >= 0), [self.id_column], "a duplicate id")
        return rows

    def labels(self) -> dict[int, str]:
        """By the galaxy's row, as the file has them now."""
        with self._turn:
            if (stamp := file_stamp(self.path)) != self._stamp:
                table, found = self._read(), {}
                if table and table.count and table.find(self.column):
                    names = class_labels.names_in(table, self.column, stated=True, among_pictures=False)
                    pairs = zip(self._galaxies(table).tolist(), names.tolist(), strict=True)
                    found = {row: name for row, name in pairs if row >= 0 and name}
                self._stamp, self._labels = stamp, found
            return self._labels

    def set(self, row: int, label: str) -> str:
        """Give a galaxy a label, or with "" none. It is on disk when this returns the label that it had."""
        with self._turn, locks.locked(self.path.with_name(f".{self.path.name}.lock"), "", wait=True):
            labels = self.labels()
            if label:
                require_name(label, set(labels.values()))
            if label != (previous := labels.get(row, "")):
                table = self._read()
                self._keep_the_original(table)
                writing.write(self.path, self._changed(table, row, label))
            return previous

    def _changed(self, table: Table | None, row: int, label: str) -> pa.Table:
        new = pa.table({self.id_column: [self.ids[row]], self.column: [label]})
        if table is None:
            return new
        data, places = table.as_written(), np.flatnonzero(self._galaxies(table) == row)
        if not len(places):
            ids = new[0]
            with suppress(pa.ArrowException):  # a column of whole numbers stays one, if the id fits it
                if pa.types.is_integer(kind := data[self.id_column].type) and ids.cast(kind).cast(pa.string()) == ids:
                    new = new.set_column(0, self.id_column, ids.cast(kind))
            return writing.joined([data, new])
        if not label and {*table.headings} == {self.id_column, self.column} and table.count > 1:
            return data.filter(np.arange(table.count) != places[0])
        if self.column not in table.headings:
            data = data.append_column(self.column, pa.repeat("", table.count))
        names = pc.if_else(np.arange(table.count) == places[0], label, cells.as_text(data[self.column]))
        return data.set_column(data.column_names.index(self.column), self.column, names)

    def _keep_the_original(self, table: Table | None) -> None:
        """Comments, a title or other HDUs would not be written again."""
        copy = self.path.with_name(f"{self.path.name}.original")
        if table and not copy.exists() and writing.as_bytes(self.path, table.as_written()) != self.path.read_bytes():
            with files.atomic(copy) as draft:
                shutil.copyfile(self.path, draft)
            progress.note(f"{self.path} is rewritten in a plain layout. It is kept as it was in {copy.name}.")


def require_name(label: str, others: set[str]) -> None:
    """Refuse a class that would not be read back as it is."""
    plain = label == label.strip() and label.isprintable() and len(label) <= LONGEST_NAME
    read = class_labels.names_in(Table.of("The class", pa.table({"name": [label]})), "name", True, among_pictures=True)
    if not plain or read[0] != label:
        raise GalaxyVoteError(f"{label!r} would not be read back as a class. Choose another name.")
    if label not in others and (
        clash := next(filter(None, (class_labels.misspelt([it, label]) for it in others)), None)
    ):
        raise GalaxyVoteError(f"{label!r} looks like the class {clash[0]!r}. Use that, or another name.")
