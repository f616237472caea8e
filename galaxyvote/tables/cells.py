"""Conventions for cells and headings that reading and writing share."""

import json
import re
from typing import Any

import pandas as pd
import pyarrow as pa

ID_HEADINGS = ("GalaxyID", "dr7objid", "id", "id_str", "objid", "object_id", "iauname", "asset_id", "name")
# In lower case.
OUR_HEADINGS = ("galaxyid", "class", "flags", "radius_px", "zoom", "model_sha256", "settings", "problem")
EMPTY = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "?", "-", "--", "---", "...")  # in lower case

TRUE, FALSE = ("true", "1", "yes", "y", "t"), ("false", "0", "no", "n", "f")
GUARD = r"^'([-+=@])"  # the apostrophe that keeps a spreadsheet from running text
# Text that a spreadsheet would run. Negative numbers, dashes and declinations such as -05:42:42 are left alone.
FORMULA = r"^(?:[=@\t\r]|[+-](?:[^\d.+-]|.*[^\d.eE_:+\sdhms°-]))"


def plain(heading: str) -> str:
    """Case, spaces and underscores do not matter in a heading."""
    return re.sub(r"[\s_]", "", heading).casefold()


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text. Lists and records become JSON."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.cast(kind.value_type))
    if pa.types.is_boolean(kind):
        return pa.chunked_array([pa.array(column.to_pandas().map({True: "True", False: "False"}), pa.large_string())])
    try:
        return column.cast(pa.large_string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        cells = [None if cell is None else _json(cell) for cell in column.to_pylist()]
        return pa.chunked_array([cells], pa.large_string())


def _json(cell: Any) -> str:
    return cell.hex() if isinstance(cell, bytes) else json.dumps(cell, default=str, ensure_ascii=False)


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """Whole numbers with gaps stay whole, where pandas would round them as floats."""
    gapped = {column.type for column in table.columns if column.null_count and pa.types.is_integer(column.type)}
    nullable = {
        kind: pd.api.types.pandas_dtype(str(kind).replace("uint", "UInt").replace("int", "Int")) for kind in gapped
    }
    return table.to_pandas(types_mapper=nullable.get, ignore_metadata=True)
