"""Writing tables, whole or not at all. CSV and Parquet take constant memory."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from galaxyvote import files
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.tables import cells

MAX_FITS_COLUMNS = 999
MAX_FITS_HEADING = 68


def write(path: Path, table: pa.Table | pd.DataFrame | Mapping[str, Any]) -> None:
    write_parts(path, [from_pandas(pd.DataFrame(table)) if not isinstance(table, pa.Table) else table])


def from_pandas(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).replace_schema_metadata()


def write_parts(path: Path, parts: Iterable[pa.Table]) -> None:
    """Write the parts, which have the same columns and types, as one table."""
    require_format(path)
    with files.atomic(path) as draft, draft.open("wb") as file:
        _WRITERS[path.suffix.lower()](file, parts)


def as_bytes(path: Path, table: pa.Table) -> bytes:
    """What `write` would put there."""
    content = io.BytesIO()
    _WRITERS[path.suffix.lower()](content, [table])
    return content.getvalue()


def require_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise GalaxyVoteError(f"Cannot write a table to {path}. Name a file that ends in {', '.join(SUFFIXES)}.")


def require_fit(path: Path, sample: pa.Table) -> None:
    """Fail now, rather than after the work, if this format cannot hold a table like `sample`."""
    require_format(path)
    remedy = "Write .ecsv or .parquet instead."
    if path.suffix.lower() == ".fits":
        if unfit := [name for name in sample.column_names if not _fits_heading(name)]:
            raise GalaxyVoteError(
                f"FITS cannot hold the heading {abbreviate(unfit)}: it takes {MAX_FITS_HEADING} ASCII characters. "
                f"{remedy}"
            )
        if sample.num_columns > MAX_FITS_COLUMNS:
            raise GalaxyVoteError(f"FITS holds {MAX_FITS_COLUMNS} columns, not {sample.num_columns:,}. {remedy}")
    try:
        as_bytes(path, sample)
    except Exception as error:  # each library has its own kinds
        raise GalaxyVoteError(f"{path} cannot hold these columns ({error}). Choose another format.") from error


def _fits_heading(name: str) -> bool:
    return name.isascii() and name.isprintable() and len(name.replace("'", "''")) <= MAX_FITS_HEADING


def _inert(text: pa.ChunkedArray) -> pa.ChunkedArray:
    guarded = pc.utf8_replace_slice(text, 0, 0, "'")
    return pc.if_else(pc.match_substring_regex(text, cells.FORMULA), guarded, text)


def write_csv(file: IO[bytes], parts: Iterable[pa.Table]) -> None:
    for number, part in enumerate(parts):
        if number == 0:
            headings = io.StringIO()
            csv.writer(headings, lineterminator="\n").writerow(
                _inert(pa.chunked_array([part.column_names])).to_pylist()
            )
            file.write(headings.getvalue().encode())
        quoted = False  # Arrow is ten times faster than pandas, but quotes either all text or none
        for index, field in enumerate(part.schema):
            if not (pa.types.is_integer(field.type) or pa.types.is_floating(field.type)):
                text = _inert(cells.as_text(part[index]))
                quoted = quoted or bool(pc.any(pc.match_substring_regex(text, '[",\r\n]|^ ')).as_py())
                part = part.set_column(index, field.name, text)
        style = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
        pyarrow.csv.write_csv(part, file, style)


def _write_parquet(file: IO[bytes], parts: Iterable[pa.Table]) -> None:
    from pyarrow import parquet

    parts = iter(parts)
    first = next(parts)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))


def _write_with_astropy(form: str, file: IO[bytes], parts: Iterable[pa.Table]) -> None:
    from galaxyvote.tables import astronomy  # astropy is slow to import

    whole = joined(list(parts))
    if form.startswith("ascii"):
        text = io.StringIO()
        astronomy.write(whole, text, form)
        file.write(text.getvalue().encode())
    else:
        astronomy.write(whole, file, form)


def joined(parts: list[pa.Table]) -> pa.Table:
    """One under the other. A column that some lack is empty there, and one whose types clash becomes text."""
    kinds: dict[str, list[pa.Schema]] = {}
    for field in chain.from_iterable(part.schema for part in parts):
        kinds.setdefault(field.name, []).append(pa.schema([field]))
    for name, schemas in kinds.items():
        try:
            pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException:
            parts = [_with_text(part, name) if name in part.column_names else part for part in parts]
    return pa.concat_tables(parts, promote_options="permissive")


def _with_text(table: pa.Table, name: str) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, cells.as_text(table[name]))


_WRITERS: dict[str, Callable[[IO[bytes], Iterable[pa.Table]], None]] = {
    ".csv": write_csv,
    ".parquet": _write_parquet,
    ".fits": partial(_write_with_astropy, "fits"),
    ".ecsv": partial(_write_with_astropy, "ascii.ecsv"),
    **dict.fromkeys((".vot", ".votable", ".xml"), partial(_write_with_astropy, "votable")),
}
SUFFIXES = tuple(_WRITERS)
