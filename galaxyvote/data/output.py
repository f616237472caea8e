"""Writing tables: CSV, Parquet or FITS, in constant memory, whole or not at all."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from galaxyvote import files
from galaxyvote.errors import GalaxyVoteError

SUFFIXES = (".csv", ".parquet", ".fits")
DECIMALS = 7

# Text that a spreadsheet would run. Negative numbers, and names such as +12.5-3, are left as they are.
_FORMULA = r"[=@\t\r]|[+-](?![\d.eE_+-]*$)"


def require_format(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise GalaxyVoteError(f"Cannot write a table to {path}. Name a file that ends in {', '.join(SUFFIXES)}.")


def write(path: Path, table: pd.DataFrame | Mapping[str, Any]) -> None:
    write_parts(path, [pd.DataFrame(table)])


def write_parts(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """Write the parts, which have the same columns and types, as one table. FITS needs them all in memory."""
    require_format(path)
    with files.atomic(path) as draft, draft.open("wb") as file:
        {".csv": write_csv, ".parquet": _write_parquet, ".fits": _write_fits}[path.suffix.lower()](file, parts)


def _inert(text: pd.Series) -> pd.Series:
    return text.mask(text.astype(object).str.match(_FORMULA, na=False).astype(bool), "'" + text)


def write_csv(file: IO[bytes], parts: Iterable[pd.DataFrame]) -> None:
    for number, part in enumerate(parts):
        text = part.select_dtypes(["str", "string"])
        part = part.assign(**{name: _inert(text[name]) for name in text})
        fractions = part.select_dtypes("float32")
        part[fractions.columns] = fractions.astype(float).round(DECIMALS)
        if number == 0:
            headings = _inert(pd.Series(part.columns, dtype="str"))
            file.write(pd.DataFrame(columns=headings).to_csv(index=False, lineterminator="\n").encode())
        # Arrow is ten times faster than pandas, but quotes either all text or none.
        quoted = any(text[name].str.contains('[",\r\n]').any() for name in text)
        style = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
        csv.write_csv(pa.Table.from_pandas(part, preserve_index=False), file, style)


def _write_parquet(file: IO[bytes], parts: Iterable[pd.DataFrame]) -> None:
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_fits(file: IO[bytes], parts: Iterable[pd.DataFrame]) -> None:
    from astropy.table import Table

    whole = pd.concat(parts, ignore_index=True)
    table = Table.from_pandas(whole)
    for name in whole.select_dtypes(["str", "string"]):  # FITS holds ASCII only
        table[name] = [text.encode("ascii", "backslashreplace") for text in whole[name].fillna("")]
    table.write(file, format="fits")
