"""A table's ids, text and numbers, with a wrong cell named by its row."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.tables import cells


@dataclass(frozen=True, eq=False)
class Table:
    origin: str  # where it came from, for a message
    data: pa.Table
    row_numbers: np.ndarray  # as a spreadsheet shows them
    untyped: bool = False  # whether its format, such as CSV, leaves every cell as text
    decimal_commas: bool = False

    def __post_init__(self) -> None:
        if twice := [heading for heading, count in Counter(self.headings).items() if count > 1]:
            raise GalaxyVoteError(f"{self.origin} has two columns called {abbreviate(twice)}. Remove one.")

    @classmethod
    def of(cls, origin: str, data: pa.Table) -> Self:
        return cls(origin, data, np.arange(1, len(data) + 1))

    @property
    def count(self) -> int:
        return len(self.row_numbers)

    @property
    def headings(self) -> list[str]:
        return list(self.data.column_names)

    def find(self, *headings: str) -> str | None:
        """The first of `headings` that the table has, ignoring case, spaces and underscores."""
        for heading in headings:
            found = self._by_plain_heading.get(cells.plain(heading), [])
            if len(found) > 1:
                raise GalaxyVoteError(f"{self.origin} has two columns called {heading}. Remove one.")
            if found:
                return found[0]
        return None

    @cached_property
    def _by_plain_heading(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for heading in self.headings:
            headings.setdefault(cells.plain(heading), []).append(heading)
        return headings

    def require(self, *headings: str) -> list[str]:
        found = {heading: self.find(heading) for heading in headings}
        if missing := [heading for heading, column in found.items() if column is None]:
            raise GalaxyVoteError(
                f"{self.origin} has no column {abbreviate(missing)}. It has {abbreviate(self.headings, 6)}."
            )
        return [column for column in found.values() if column]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, data=self.data.take(rows), row_numbers=self.row_numbers[rows])

    def head(self, count: int) -> Self:
        return replace(self, data=self.data.slice(0, count), row_numbers=self.row_numbers[:count])

    def reject(self, wrong: np.ndarray | pd.Series, columns: list[str], cause: str) -> None:
        """Raise for the first true cell of (rows, columns) `wrong`, naming its place and its value."""
        if np.any(wrong):
            row, column = np.argwhere(np.reshape(np.asarray(wrong), (self.count, -1)))[0]
            value = self.data[columns[column]][row].as_py()
            shown = "empty" if value in (None, "") else repr(str(value))
            raise GalaxyVoteError(f"{self.origin}, row {self.row_numbers[row]}: {columns[column]} is {shown}, {cause}.")

    def text(self, column: str) -> pd.Series:
        """A column as stripped text; "" where it is empty, and 3 for 3.0."""
        text = pd.Series(cells.as_text(self.data[column]), dtype="str").fillna("").str.strip(" \t\r\n\0\xa0")
        text = text.str.replace("\xa0", " ")
        if text.str.startswith("'").any():
            text = text.str.replace(cells.GUARD, r"\1", regex=True)
        if text.str.endswith((".0", ",0", "00")).any():
            text = text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
        return text

    def numbers(self, columns: list[str]) -> np.ndarray:
        """(rows, columns) float64; NaN where a cell is empty."""
        values = np.empty((self.count, len(columns)))
        for index, column in enumerate(columns):
            try:
                numbers = self.data[column].cast(pa.float64(), safe=False)
            except pa.ArrowInvalid, pa.ArrowNotImplementedError:
                text = self.number_text(column).str.removeprefix("+")
                self.reject(text.str.endswith("%", na=False), [column], "a percentage; save it as a fraction, 0 to 1")
                self.reject(
                    pd.to_numeric(text, errors="coerce").isna() & text.notna(), [column], "which is not a number"
                )
                numbers = pa.array(text).cast(pa.float64())  # pandas's own conversion can miss the last digit
            values[:, index] = numbers.to_numpy(zero_copy_only=False)
        return values

    def unit(self, column: str) -> str:
        return (self.data.schema.field(column).metadata or {}).get(b"unit", b"").decode()

    def number_text(self, column: str) -> pd.Series:
        """A column as text with plain signs and decimal points; missing where it is empty."""
        text = pd.Series(cells.as_text(self.data[column]), dtype="str").str.strip()
        if not text.str.isascii().all():
            text = text.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
        text = text.mask(text.str.lower().isin(cells.EMPTY))
        return text.str.replace(",", ".") if self.decimal_commas else text

    def typed(self, keep_text: Iterable[str] = ()) -> pa.Table:
        """The data, with a column of text as numbers wherever that loses nothing."""
        data = self.data
        for index, field in enumerate(data.schema if self.untyped else ()):
            if field.name not in keep_text and (numbers := self._as_numbers(field.name)) is not None:
                data = data.set_column(index, field.with_type(numbers.type), numbers)
        return data

    def _as_numbers(self, column: str) -> pa.Array | None:
        text = self.number_text(column).str.removeprefix("+")
        if text.isna().all() or text.str.contains(r"^-?0\d|^\d+[eE]\d+$").any():  # such as the names 007 and 12E3
            return None
        whole = text.dropna().str.fullmatch(r"-?\d+").all()
        if not whole and text.str.contains(r"^-?\d{16,}$").any():  # more digits than a float holds
            return None
        try:
            return pa.array(text).cast(pa.int64() if whole else pa.float64())
        except pa.ArrowInvalid:
            return None

    def as_written(self) -> pa.Table:
        """The data with each cell as it was typed, for another text file. Decimal commas become points."""
        data = self.data
        for index, field in enumerate(data.schema if self.decimal_commas else ()):
            if self._as_numbers(field.name) is not None:
                text = pd.Series(data[index], dtype="str").str.replace(",", ".")
                data = data.set_column(index, field, pa.array(text, field.type))
        return data

    def id_text(self, column: str) -> pd.Series:
        """Ids as text, so that 18 digits and leading zeros survive."""
        text = self.text(column)
        self.reject(text == "", [column], "but every row needs an id")
        rounded = text.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
        if pa.types.is_floating(self.data[column].type):
            values = self.data[column].to_numpy()
            exact = abs(values) <= 2 ** (np.finfo(values.dtype).nmant + 1)
            self.reject(~exact, [column], "an id that was rounded like a number; save ids as text")
            return text.mask(rounded, pd.Series(values.astype(np.int64)).astype("str"))
        self.reject(rounded, [column], "an id that was rounded like a number; save ids as text")
        return text

    def ids(self, column: str, unique: bool = True) -> list[str]:
        """100008, 100008.0 and 100008.jpg are 100008. A path gives its stem, unless another has the same."""
        ids = text = self.id_text(column)
        is_file = text.str.contains(filenames.PICTURE_ENDING)
        if is_file.any():
            ids = text.str.replace(filenames.PICTURE_ENDING, "", regex=True)
        if is_file.all():
            ids = ids.str.replace(r"^.*[/\\]", "", regex=True)
            ids = ids.mask(ids.duplicated(keep=False), text)
        if unique:
            self.reject(ids.duplicated(), [column], "a duplicate id")
        return ids.to_numpy().tolist()
