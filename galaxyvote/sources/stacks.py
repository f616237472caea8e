"""HDF5, Parquet and .npy files that hold many pictures, with a table of what else they say about each."""

import json
import math
import threading
import weakref
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from galaxyvote.errors import GalaxyVoteError, Unreadable, abbreviate
from galaxyvote.images import arrays
from galaxyvote.images.preprocessing import Raw
from galaxyvote.limits import require_size
from galaxyvote.sources.folders import Files, Folder
from galaxyvote.sources.stores import Store
from galaxyvote.tables import Table, cells

BLOCK_BYTES = 16 * 2**20
SMALLEST_PICTURE = 8  # pixels a side; a smaller array is a column of vectors


@lru_cache(maxsize=3)
def _block(stack: Stack, index: int) -> Sequence[Raw]:
    return stack.read_block(index)


class Stack(Store):
    """One file whose rows are compressed in blocks, so that a whole block is read at once. Keys are rows."""

    table: Table
    picture_shape: tuple[int, ...] = ()  # if all its pictures have one
    _lock = threading.Lock()
    _held = threading.local()  # each thread's block, which the others may have pushed out of the cache

    def __init__(self, files: Files, key: str, starts: np.ndarray, columns: pa.Table, count: int) -> None:
        self.name, self.stem = files.origin(key), key.rpartition("/")[2].rpartition(".")[0]
        self.starts, self._stamp, self._folders = starts, files.stamp(key), files.folders(key)
        self.table = Table(self.name, columns, np.arange(count))

    def read_block(self, index: int) -> Sequence[Raw]:
        raise NotImplementedError

    def class_names(self, column: str) -> Sequence[str]:
        """The names that the file gives to the numbered classes in `column`."""
        return ()

    def read(self, key: int) -> Raw:
        index, held = int(self.starts.searchsorted(key, side="right")) - 1, self._held
        if getattr(held, "place", None) != (self, index):
            try:
                with self._lock:
                    held.block, held.place = _block(self, index), (self, index)
            except (OSError, ValueError) as error:
                raise Unreadable(f"the file is damaged ({error})") from None
        return held.block[key - self.starts[index]]

    def origin(self, key: int) -> str:
        return f"{self.name}, row {key}"

    def stamp(self, key: int) -> str:
        return f"{self._stamp}:{key}"

    def folders(self, key: int) -> list[str]:
        return self._folders

    def ids(self, id_column: str | None) -> list[str]:
        """An id column's, or else <file>_<row>."""
        self.id_column = self.table.find(id_column) if id_column else self.table.find(*cells.ID_HEADINGS)
        if self.id_column:
            return self.table.ids(self.id_column)
        return [f"{self.stem}_{row}" for row in range(self.table.count)]


class ArrayStack(Stack):
    """An HDF5 dataset or a .npy array, of (n, height, width) with or without channels."""

    def __init__(self, files: Files, key: str, images: Any, columns: pa.Table) -> None:
        self.images, self.picture_shape = images, images.shape[1:]
        *channels, height, width = sorted(self.picture_shape)
        if channels and channels[0] not in arrays.CHANNELS:
            raise GalaxyVoteError(f"{files.origin(key)} has images of {images.shape}, not (n, height, width, 3).")
        require_size(height, width)
        chunk_rows = (getattr(images, "chunks", None) or [1])[0]
        chunk_bytes = chunk_rows * math.prod(self.picture_shape) * images.dtype.itemsize
        self.block_rows = chunk_rows * max(BLOCK_BYTES // chunk_bytes, 1)
        super().__init__(files, key, np.arange(0, len(images), self.block_rows), columns, len(images))

    def read_block(self, index: int) -> Sequence[Raw]:
        return self.images[self.starts[index] : self.starts[index] + self.block_rows]


class Parquet(Stack):
    """A column of encoded pictures, bare or as the `bytes` of a struct, as Hugging Face writes them."""

    def __init__(self, files: Files, key: str, file: Any, column: str) -> None:
        self.file, self.column = file, column
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        others = [name for name in file.schema_arrow.names if name != column and not name.startswith("__index_level_")]
        columns = file.read(columns=others).replace_schema_metadata()
        super().__init__(files, key, np.cumsum([0, *sizes[:-1]]), columns, sum(sizes))

    def read_block(self, index: int) -> Sequence[Raw]:
        found = self.file.read_row_group(index, columns=[self.column])[self.column].to_pylist()
        return [(cell["bytes"] if isinstance(cell, dict) else cell) or b"" for cell in found]

    def class_names(self, column: str) -> Sequence[str]:
        described = json.loads((self.file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        return described.get("info", {}).get("features", {}).get(column, {}).get("names", ())


def opened(files: Files, key: str) -> Stack | None:
    """The stack of pictures in a file, or None if it holds something else."""
    suffix = key.lower().rpartition(".")[2]
    try:
        return {"npy": _npy, "parquet": _parquet, "pq": _parquet}.get(suffix, _hdf5)(files, key)
    except Unreadable as error:
        raise GalaxyVoteError(f"{files.origin(key)}: {error}.") from None
    except (OSError, ValueError, EOFError) as error:
        if "open for write" in str(error):
            raise GalaxyVoteError(f"{files.origin(key)} is open for writing in another program. Close it.") from None
        raise GalaxyVoteError(f"{files.origin(key)} is damaged or incomplete ({error}).") from None


def npy_shape(files: Files, key: str) -> tuple[int, ...] | None:
    """None if it is damaged."""
    formats = np.lib.format
    try:
        with files.open(key) as file:
            first_version = formats.read_magic(file) == (1, 0)
            return (formats.read_array_header_1_0 if first_version else formats.read_array_header_2_0)(file)[0]
    except OSError, ValueError, Unreadable:
        return None


def _npy(files: Files, key: str) -> Stack | None:
    if not arrays.is_stack(npy_shape(files, key) or ()):
        return None
    images = np.load(files.origin(key), mmap_mode="r") if isinstance(files, Folder) else np.load(files.open(key))
    return ArrayStack(files, key, images, pa.table({}))


def _parquet(files: Files, key: str) -> Stack | None:
    from pyarrow import parquet

    def holds_pictures(field: pa.Field) -> bool:
        if pa.types.is_struct(field.type):
            return field.type.get_field_index("bytes") >= 0
        return field.type in (pa.binary(), pa.large_binary()) and cells.plain(field.name).startswith(("im", "cutout"))

    file = parquet.ParquetFile(files.origin(key) if isinstance(files, Folder) else files.open(key))
    column = _the_pictures(files.origin(key), [field.name for field in file.schema_arrow if holds_pictures(field)])
    return Parquet(files, key, file, column) if column else None


def _hdf5(files: Files, key: str) -> Stack | None:
    import h5py

    file = h5py.File(files.open(key))  # through Python, so that it never clashes with a notebook that has it open
    datasets = {name: data for name, data in file.items() if isinstance(data, h5py.Dataset) and data.shape}
    stacked = [
        name
        for name, data in datasets.items()
        if data.ndim in (3, 4) and sorted(data.shape[1:])[-2] >= SMALLEST_PICTURE
    ]
    if not (name := _the_pictures(files.origin(key), stacked)):
        return None
    images = datasets[name]
    columns = {}
    for name, data in datasets.items():
        if data.shape[0] == len(images) and data.ndim <= 2 and data.dtype.kind in "biufSO":
            values = data.asstr(errors="backslashreplace")[:] if h5py.check_string_dtype(data.dtype) else data[:]
            values = values.astype(values.dtype.newbyteorder("="))
            flat = pa.array(values.ravel())
            columns[name] = flat if len(flat) == len(images) else pa.FixedSizeListArray.from_arrays(flat, data.shape[1])
    stack = ArrayStack(files, key, images, pa.table(columns))
    weakref.finalize(stack, file.close)  # or HDF5 would close it through Python after Python has ended, and crash
    return stack


def _the_pictures(origin: str, names: list[str]) -> str | None:
    usual = [name for name in names if name in ("image", "images")]
    if len(usual or names) > 1:
        raise GalaxyVoteError(f"{origin} has pictures in {abbreviate(names)}. Call the one to read `images`.")
    return next(iter(usual or names), None)
