"""Tables in CSV, Parquet or FITS: their ids, text and numbers, with a wrong cell named by its row."""

import csv
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote.data import dialects, pictures
from galaxyvote.data.limits import gunzipped
from galaxyvote.errors import GalaxyVoteError, some

TEXT_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
ID_COLUMNS = ("GalaxyID", "dr7objid", "id", "id_str", "objid", "object_id", "iauname", "asset_id", "name")


def _plain(heading: str) -> str:
    return re.sub(r"[\s_]", "", heading).casefold()


@dataclass(frozen=True)
class Table:
    """A table and where it came from. `rows` is indexed by row number, as a spreadsheet shows it."""

    origin: str
    rows: pd.DataFrame
    decimal_commas: bool = False

    def find(self, *headings: str) -> str | None:
        """The first of `headings` that the table has, ignoring case, spaces and underscores."""
        for heading in headings:
            found = self._headings.get(_plain(heading), [])
            if len(found) > 1:
                raise GalaxyVoteError(f"{self.origin} has two columns called {heading}. Remove one.")
            if found:
                return found[0]
        return None

    @cached_property
    def _headings(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for heading in self.rows:
            headings.setdefault(_plain(heading), []).append(heading)
        return headings

    def take(self, rows: np.ndarray) -> "Table":
        return replace(self, rows=self.rows.iloc[rows])

    def require(self, headings: Iterable[str]) -> list[str]:
        found = {heading: self.find(heading) for heading in headings}
        if missing := [heading for heading, column in found.items() if column is None]:
            raise GalaxyVoteError(f"{self.origin} has no column {some(missing)}. It has {some(self.rows, 6)}.")
        return [column for column in found.values() if column]

    def reject(self, wrong: np.ndarray, columns: list[str], cause: str) -> None:
        """Raise for the first true cell of (rows, columns) `wrong`, naming its place and its value."""
        if np.any(wrong):
            row, column = np.argwhere(np.reshape(wrong, (len(self.rows), -1)))[0]
            value = self.rows[columns[column]].iloc[row]
            shown = "empty" if pd.isna(value) or value == "" else repr(str(value))
            raise GalaxyVoteError(f"{self.origin}, row {self.rows.index[row]}: {columns[column]} is {shown}, {cause}.")

    def text(self, column: str) -> pd.Series:
        """A column as stripped text; "" where it is empty, and 3 for 3.0."""
        text = self.rows[column].astype("str").fillna("").str.replace("\0", "").str.strip()
        text = text.str.replace(dialects.GUARD, r"\1", regex=True)
        return text.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)

    def numbers(self, columns: list[str]) -> np.ndarray:
        """(rows, columns) float64; NaN where a cell is empty."""
        values = np.empty((len(self.rows), len(columns)))
        for index, column in enumerate(columns):
            cells = self.rows[column]
            if not pd.api.types.is_numeric_dtype(cells):
                cells = cells.astype("str").str.strip()
                cells = cells.mask(cells.str.lower().isin(["", "nan", "na", "n/a", "null"]))
                cells = cells.str.replace(",", ".") if self.decimal_commas else cells
            try:
                values[:, index] = cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
            except ValueError:
                values[:, index] = pd.to_numeric(cells, errors="coerce")
                percent = cells.str.endswith("%", na=False)
                self.reject(percent, [column], "a percentage; save it as a fraction from 0 to 1")
                self.reject(np.isnan(values[:, index]) & cells.notna(), [column], "which is not a number")
        return values

    def typed(self) -> pd.DataFrame:
        """The rows, with a column of text as numbers wherever that loses nothing. Ids stay text."""
        rows = self.rows.reset_index(drop=True)
        for column in rows.select_dtypes("str").columns.drop(self.id_column, errors="ignore"):
            cells = rows[column].str.strip().replace("", None)
            known = cells.dropna()
            if known.str.contains(r"^(?:[-+]?0\d+|\+\d+|-?\d{19,})$").any():
                continue  # leading zeros, or more digits than an integer holds
            if known.str.fullmatch(r"-?\d+").all():
                rows[column] = cells.astype("int64[pyarrow]").astype("Int64")
            else:
                with suppress(GalaxyVoteError):
                    rows[column] = self.numbers([column])[:, 0]
        return rows

    @property
    def path_column(self) -> str | None:
        """The first column that names picture files."""
        for column, cells in self.rows.head(100).items():
            if any(str(cell).strip().lower().endswith(pictures.SUFFIXES) for cell in cells.tolist()):
                return column
        return None

    @property
    def id_column(self) -> str:
        if column := self.find(*ID_COLUMNS) or self.path_column:
            return column
        raise GalaxyVoteError(f"{self.origin} has no column GalaxyID. It has {some(self.rows, 6)}.")

    def ids(self, column: str | None = None, unique: bool = True) -> list[str]:
        """Ids as text, so that 18 digits and leading zeros survive. 100008.0 and 100008.jpg are 100008."""
        column = column or self.id_column
        text = self.text(column)
        self.reject(text == "", [column], "but every row needs an id")
        rounded = text.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
        if self.rows[column].dtype.kind == "f":
            rounded |= self.rows[column].abs() > 2 ** (np.finfo(self.rows[column].dtype.type).nmant + 1)
        self.reject(rounded, [column], "an id that was rounded like a number; save ids as text")
        names = text.tolist()
        paths = text.str.lower().str.endswith(pictures.SUFFIXES).all()
        ids = ids_of(names) if paths else [pictures.stem(name) for name in names]
        if unique:
            self.reject(pd.Index(ids).duplicated(), [column], "a duplicate id")
        return ids


def ids_of(paths: list[str]) -> list[str]:
    """Each file's stem, or its relative path where stems collide."""
    stems = [pictures.stem(path.replace("\\", "/").rpartition("/")[2]) for path in paths]
    counts = Counter(stems)
    return [stem if counts[stem] == 1 else path for stem, path in zip(stems, paths, strict=True)]


def read(path: Path) -> Table:
    if not path.is_file():
        raise GalaxyVoteError(f"{path} is not a file.")
    return parse(str(path), path.read_bytes())


def parse(origin: str, content: bytes) -> Table:
    """The table in `content`, in the format that the suffix of `origin` names."""
    name = origin.lower()
    try:
        if name.endswith(".gz"):
            content = gunzipped(content)
        if name.endswith(".parquet"):
            rows = pd.read_parquet(io.BytesIO(content), dtype_backend="numpy_nullable")
            table = _numbered(origin, rows.reset_index(drop=rows.index.name is None))
        elif name.endswith(pictures.FITS_SUFFIXES):
            table = _numbered(origin, _fits_rows(content))
        else:
            rows, delimiter = dialects.parse(origin, content.decode("utf-8-sig"))
            table = Table(origin, rows, decimal_commas=delimiter != ",")
    except UnicodeDecodeError:
        raise GalaxyVoteError(f'{origin} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except (OSError, ValueError, EOFError, csv.Error, zlib.error) as error:
        raise GalaxyVoteError(f"{origin} cannot be read as a table: {str(error).strip()}") from None
    if table.rows.empty:
        raise GalaxyVoteError(f"{origin} has no rows.")
    return table


def _numbered(origin: str, rows: pd.DataFrame) -> Table:
    return Table(origin, rows.set_axis(pd.RangeIndex(1, len(rows) + 1)))


def _fits_rows(content: bytes) -> pd.DataFrame:
    from astropy.table import Table as AstropyTable

    table = AstropyTable.read(io.BytesIO(content), format="fits", character_as_bytes=False, unit_parse_strict="silent")
    return table[[name for name in table.colnames if table[name].ndim == 1]].to_pandas()


def read_ids(path: Path) -> set[str]:
    """The ids in a table's id column, or in a plain list with one on each line."""
    table = read(path)
    if len(table.rows.columns) > 1 or table.find(*ID_COLUMNS):
        return set(table.ids(unique=False))
    lines = [*table.rows.columns, *table.rows.iloc[:, 0]]  # there is no header, or there is a title above it
    headings = set(map(_plain, ID_COLUMNS))
    start = next((row for row, line in enumerate(lines[:60], 1) if _plain(str(line)) in headings), 0)
    return set(Table(table.origin, pd.DataFrame({"id": lines[start:]})).ids(unique=False))
