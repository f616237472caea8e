"""A table from a file or from memory. The content, not the name, says which format it is."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from galaxyvote.errors import GalaxyVoteError, Unreadable
from galaxyvote.limits import MAX_FILE_BYTES, inflated
from galaxyvote.tables import cells, text
from galaxyvote.tables.table import Table

# How astropy's formats begin.
_ASTRONOMY = {
    "fits": rb"SIMPLE  =",
    "votable": rb"\s*<(?:\?xml|VOTABLE)",
    "ascii.ecsv": rb"# %ECSV",
    "ascii.cds": rb"(?s).*Byte-by-byte Description",
    "ascii.ipac": rb"(?:\\.*\n)*\|.*\|\s*\n\|\s*(?:char|int|long|double|real|float)\s*\|",
}


def read(path: Path) -> Table:
    if not path.is_file():
        raise GalaxyVoteError(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GalaxyVoteError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**30} GiB for a file. Split it.")
    return parse(str(path), path.read_bytes())


def parse(origin: str, content: bytes, may_be_empty: bool = False) -> Table:
    try:
        table = _parse(origin, inflated(content))
    except UnicodeDecodeError:
        raise GalaxyVoteError(f'{origin} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except (Unreadable, OSError, ValueError, TypeError, EOFError, csv.Error, pa.ArrowException) as error:
        raise GalaxyVoteError(f"{origin} cannot be read as a table: {_first_line(error)}") from None
    return table if may_be_empty else _with_rows(table)


def _parse(origin: str, content: bytes) -> Table:
    if content.startswith(b"PAR1"):
        return Table.of(origin, _parquet(content))
    start = content[:20_000].removeprefix(b"\xef\xbb\xbf")
    if form := next((form for form, pattern in _ASTRONOMY.items() if re.match(pattern, start)), None):
        from galaxyvote.tables import astronomy  # astropy is slow to import

        source = content.decode("utf-8-sig") if form.startswith("ascii") else io.BytesIO(content)
        return Table.of(origin, astronomy.read(source, form))
    return text.parse(origin, content.decode("utf-8-sig"))


def _parquet(content: bytes) -> pa.Table:
    from pyarrow import parquet

    data = parquet.ParquetFile(pa.BufferReader(content)).read()
    if b"table_meta_yaml" in (data.schema.metadata or {}):  # astropy wrote it, with its units and masks
        from galaxyvote.tables import astronomy

        return astronomy.read(io.BytesIO(content), "parquet")
    unnamed_index = [name for name in data.column_names if name.startswith("__index_level_")]
    return data.drop_columns(unnamed_index).replace_schema_metadata()


def is_in_memory(given: Any) -> bool:
    """Whether it is a table of pandas, astropy or Arrow."""
    return isinstance(given, pd.DataFrame | pa.Table) or hasattr(given, "colnames")


def from_memory(given: Any) -> Table:
    try:
        if isinstance(given, pd.DataFrame):
            frame = given.reset_index(drop=not any(given.index.names) or given.index.name in given).rename(columns=str)
            data = pa.table([_arrow_column(column) for _, column in frame.items()], list(frame))
        elif isinstance(given, pa.Table):
            data = given
        else:
            from galaxyvote.tables import astronomy

            data = astronomy.to_arrow(given)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise GalaxyVoteError(f"The table cannot be read: {_first_line(error)}") from None
    return _with_rows(Table.of("the table", data))


def _arrow_column(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column)
    except pa.ArrowException:  # such as Paths, or numbers among text
        return pa.array(column.map(str, na_action="ignore"), pa.large_string())


def _with_rows(table: Table) -> Table:
    if not table.count:
        raise GalaxyVoteError(f"{table.origin} has no rows.")
    return table


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].removesuffix(".") + "."


def read_ids(path: Path, column: str | None = None) -> set[str]:
    """The ids in a table's id column, or in a plain list with one on each line."""
    try:
        table = read(path)
    except GalaxyVoteError:
        if not path.is_file() or not (listed := _list(path)):
            raise
        return set(listed.ids("id", unique=False))
    found = table.find(*filter(None, [column]), *cells.ID_HEADINGS)
    if found and not (table.untyped and len(table.headings) == 1):
        return set(table.ids(found, unique=False))
    if not (listed := _list(path, column)):
        raise GalaxyVoteError(f"{path} has no column of ids, such as GalaxyID. Give a list with one on each line.")
    return set(listed.ids("id", unique=False))


def _list(path: Path, column: str | None = None) -> Table | None:
    """The lines under a heading such as GalaxyID, or all of them if there is none."""
    try:
        lines = [line.strip(' \t,;"') for line in inflated(path.read_bytes()).decode("utf-8-sig").splitlines()]
    except UnicodeDecodeError, Unreadable:
        return None
    headings = set(map(cells.plain, (*cells.ID_HEADINGS, column or "id")))
    start = next(
        (row for row, line in enumerate(lines[: text.LINES], 1) if cells.plain(line.lstrip("#")) in headings), 0
    )
    ids = [line for line in lines[start:] if line and not line.startswith("#")]
    if not ids or any(re.search(r"[,;\t]", line) for line in ids):
        return None
    return Table.of(str(path), pa.table({"id": ids}))
