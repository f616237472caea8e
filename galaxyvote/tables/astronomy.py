"""Between Arrow's tables and astropy's, which reads and writes FITS, ECSV and VOTable."""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from astropy import units
from astropy.table import Column, MaskedColumn, Table
from astropy.utils.exceptions import AstropyWarning

from galaxyvote.tables import cells

# Types that FITS or VOTable lacks, and the nearest that holds all their values.
_WIDER = {
    "fits": {pa.int8(): pa.int16(), pa.float16(): pa.float32()},
    "votable": {pa.int8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.float16(): pa.float32()},
}


def read(source: Any, form: str) -> pa.Table:
    options: dict[str, dict[str, Any]] = {
        "fits": {"unit_parse_strict": "silent", "mask_invalid": False},
        "votable": {"use_names_over_ids": True},
    }
    with warnings.catch_warnings(action="ignore", category=AstropyWarning):
        return to_arrow(Table.read(source, format=form, **options.get(form, {})))


def write(table: pa.Table, file: Any, form: str) -> None:
    with warnings.catch_warnings(action="ignore", category=AstropyWarning):
        columns = [_to_astropy(table[field.name], field, form) for field in table.schema]
        Table(columns, copy=False).write(file, format=form)


def to_arrow(table: Table) -> pa.Table:
    from astropy.table import represent_mixins_as_columns  # such as a SkyCoord, which becomes its RA and Dec

    fields, arrays = [], []
    for column in represent_mixins_as_columns(Table(table, copy=False)).itercols():
        described = {name: str(value) for name in ("unit", "description") if (value := getattr(column, name))}
        arrays.append(_arrow_array(column.data))
        fields.append(pa.field(column.name, arrays[-1].type, metadata=described or None))
    return pa.table(arrays, pa.schema(fields))


def _arrow_array(values: np.ndarray) -> pa.Array:
    if values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(_arrow_array(values.reshape(-1, *values.shape[2:])), values.shape[1])
    data, empty = np.ma.getdata(values), np.ma.getmaskarray(values)
    if data.dtype.kind == "S":
        data = np.char.decode(data, "utf-8", "backslashreplace")
    if data.dtype.kind == "O":  # text or lists, of any length
        return pa.array([None if gap else _native(cell) for cell, gap in zip(data, empty, strict=True)])
    return pa.array(_native(data), mask=empty)


def _native(values: Any) -> Any:
    """FITS is big-endian, which Arrow does not take."""
    return np.asarray(values, values.dtype.newbyteorder("=")) if isinstance(values, np.ndarray) else values


def _to_astropy(column: pa.ChunkedArray, field: pa.Field, form: str) -> Column:
    values = _numpy_array(column.combine_chunks(), form)
    described = {name.decode(): value.decode() for name, value in (field.metadata or {}).items()}
    unit = units.Unit(described["unit"], parse_strict="silent") if "unit" in described else None
    kind = MaskedColumn if np.ma.is_masked(values) else Column
    return kind(values, field.name, unit=unit, description=described.get("description"), copy=False)


def _numpy_array(array: pa.Array, form: str) -> np.ndarray:
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _numpy_array(array.dictionary_decode(), form)
    if _holds_numbers(kind) and kind.num_fields:
        return _numpy_lists(array, form)
    too_large = kind == pa.uint64() and form == "votable" and (pc.max(array).as_py() or 0) >= 2**63
    if not _holds_numbers(kind) or too_large:
        text = cells.as_text(pa.chunked_array([array])).fill_null("").to_numpy().astype(str)
        return np.char.encode(text) if form == "fits" else text
    if form == "votable" and kind == pa.uint64():
        array = array.cast(pa.int64())
    elif form == "fits" and kind == pa.bool_() and array.null_count:
        array = array.cast(pa.int16())
    array = array.cast(_WIDER.get(form, {}).get(array.type, array.type))
    if not array.null_count:
        return array.to_numpy(zero_copy_only=False)
    values = array.fill_null(False if array.type == pa.bool_() else 0).to_numpy(zero_copy_only=False)
    return np.ma.array(values, mask=array.is_null().to_numpy(zero_copy_only=False), fill_value=_unused(values))


def _holds_numbers(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _holds_numbers(kind.value_type)
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _numpy_lists(array: pa.Array, form: str) -> np.ndarray:
    """A vector column if all the lists have one length, and otherwise an array for each row."""
    lengths = array.value_lengths().fill_null(0).to_numpy()
    values = _numpy_array(array.flatten(), form)
    if lengths.min() == lengths.max() > 0:
        return values.reshape(len(array), -1, *values.shape[1:])
    if values.ndim > 1 or values.dtype == object or np.ma.is_masked(values):  # only JSON holds these
        return _numpy_array(cells.as_text(pa.chunked_array([array])).combine_chunks(), form)
    rows = np.empty(len(array), object)
    rows[:] = np.split(values, lengths.cumsum())[:-1]
    return rows


def _unused(values: np.ndarray) -> Any:
    """What marks an empty cell in a file. Among whole numbers, it must be one that the column lacks."""
    if values.dtype.kind not in "iu":
        return None
    lowest = np.iinfo(values.dtype).min
    taken = set(values[values < lowest + min(len(values) + 1, np.iinfo(values.dtype).max)].tolist())
    return next(value for value in range(lowest, lowest + len(taken) + 1) if value not in taken)
