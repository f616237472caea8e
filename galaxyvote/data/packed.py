"""HDF5 and Parquet files that hold many pictures, with their ids and classes."""

import json
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote.data import tables
from galaxyvote.data.pictures import Unreadable, require_size
from galaxyvote.data.stores import Raw, Store, file_stamp
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.tasks.classes import GALAXY10_DECALS

SUFFIXES = (".h5", ".hdf5", ".parquet")
BLOCK_BYTES = 16 * 2**20


@lru_cache(maxsize=3)
def _block(store: "Packed", index: int) -> Sequence[Raw]:
    return store.read_block(index)


class Packed(Store):
    """One file whose rows are compressed in blocks, so that a whole block is read at once. Keys are rows."""

    columns: pd.DataFrame
    _lock = threading.Lock()
    _held = threading.local()  # each thread's block, which the others may have pushed out of the cache

    def __init__(self, path: Path, starts: np.ndarray) -> None:
        self.path, self.starts, self._stamp = path, starts, file_stamp(path)

    def read_block(self, index: int) -> Sequence[Raw]:
        raise NotImplementedError

    def class_names(self, column: str) -> Sequence[str]:
        """The names of the numbered classes in `column`, if we can know them."""
        raise NotImplementedError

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
        return f"{self.path}, row {key}"

    def stamp(self, key: int) -> str:
        return f"{self._stamp}:{key}"

    def known(self, keys: list[int]) -> pd.DataFrame:
        return self.columns.iloc[keys]

    def ids(self) -> list[str]:
        """An id column's, or else <file>_<row>."""
        table, stem = tables.Table(str(self.path), self.columns), self.path.stem
        column = table.find(*tables.ID_COLUMNS)
        return table.ids(column) if column else [f"{stem}_{row}" for row in range(len(self.columns))]

    def labels(self) -> list[str | None]:
        table = tables.Table(str(self.path), self.columns)
        if not (column := table.find("ans", "label")):
            return [None] * len(self.columns)
        names = dict(enumerate(self.class_names(column)))
        return [
            None if text in ("", "-1") else names.get(int(text), text) if text.isdecimal() else text
            for text in table.text(column)
        ]


class Hdf5(Packed):
    """Galaxy10's layout: a dataset `images` of (n, height, width, 3), and datasets of one value a galaxy."""

    def __init__(self, path: Path, file: Any) -> None:
        self.images = file["images"]
        count, height, width, *channels = self.images.shape
        if channels > [4]:
            raise GalaxyVoteError(f"{path} has images of {self.images.shape}, not (n, height, width, 3).")
        try:
            require_size(height, width)
        except Unreadable as error:
            raise GalaxyVoteError(f"{path}: {error}.") from None
        chunk = self.images.chunks[0] if self.images.chunks else 1
        self.rows = chunk * max(1, BLOCK_BYTES * count // max(chunk * self.images.nbytes, 1))
        super().__init__(path, np.arange(0, count, self.rows))
        scalars = {name: data for name, data in file.items() if getattr(data, "shape", None) == (count,)}
        self.columns = pd.DataFrame(
            {name: data.asstr()[:] if data.dtype.kind in "SO" else data[:] for name, data in scalars.items()},
            index=range(count),
        )

    def read_block(self, index: int) -> Sequence[Raw]:
        return self.images[self.starts[index] : self.starts[index] + self.rows]

    def class_names(self, column: str) -> Sequence[str]:
        # The older SDSS file has the same keys, other classes and 69 px pictures.
        return GALAXY10_DECALS if column == "ans" and self.images.shape[1] != 69 else ()


class Parquet(Packed):
    """Hugging Face's layout: a column `image` of encoded pictures, bare or as the `bytes` of a struct."""

    def __init__(self, path: Path, file: Any) -> None:
        self.file = file
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        super().__init__(path, np.cumsum([0, *sizes[:-1]]))
        scalars = [field.name for field in file.schema_arrow if field.name != "image" and not field.type.num_fields]
        self.columns = file.read(columns=scalars).to_pandas(ignore_metadata=True).reindex(range(sum(sizes)))

    def read_block(self, index: int) -> Sequence[Raw]:
        cells = self.file.read_row_group(index, columns=["image"])["image"].to_pylist()
        return [(cell["bytes"] if isinstance(cell, dict) else cell) or b"" for cell in cells]

    def class_names(self, column: str) -> Sequence[str]:
        described = json.loads((self.file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        names = described.get("info", {}).get("features", {}).get(column, {}).get("names", ())
        return names or (GALAXY10_DECALS if re.match(r"(train|test)-\d+-of-", self.path.name) else ())


def opened(path: Path) -> Packed | None:
    """An HDF5 or Parquet file of pictures, or None if it holds something else."""
    try:
        if path.suffix.lower() == ".parquet":
            import pyarrow as pa
            from pyarrow import parquet

            shard = parquet.ParquetFile(path)
            kinds = [field.type for field in shard.schema_arrow if field.name == "image"]
            paths = not kinds or kinds[0] in (pa.string(), pa.large_string())
            return None if paths else Parquet(path, shard)
        import h5py

        file = h5py.File(path, locking=False)
        return Hdf5(path, file) if getattr(file.get("images"), "ndim", 0) in (3, 4) else None
    except (OSError, ValueError) as error:
        raise GalaxyVoteError(f"{path} is damaged or incomplete ({error}).") from None
