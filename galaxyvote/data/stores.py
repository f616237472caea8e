"""Places that hold pictures. Each gives one by its key, to any thread."""

import os
import threading
import zipfile
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote.data.pictures import Unreadable, require_size
from galaxyvote.errors import GalaxyVoteError

MAX_FILE_BYTES = 4 * 2**30

Raw = bytes | np.ndarray | dict[str | None, bytes]  # an encoded picture, pixels, or one FITS file per band


class Store:
    columns: pd.DataFrame | None = None  # what is known about each galaxy, by key, such as RA and Dec

    def read(self, key: Any) -> Raw:
        raise NotImplementedError

    def origin(self, key: Any) -> str:
        """Where the picture is, for a message."""
        raise NotImplementedError

    def stamp(self, key: Any) -> str:
        """Text that changes whenever the picture does, found without reading it."""
        raise NotImplementedError


def _file_stamp(path: str | Path) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of a million files is slow
    except OSError:
        return "missing"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Folder(Store):
    """Keys are paths, relative to the folder or absolute."""

    def __init__(self, path: Path) -> None:
        self.path = "" if path == Path() else str(path)

    def read(self, key: str) -> bytes:
        try:
            with open(self.origin(key), "rb") as file:  # noqa: PTH123
                if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                    raise Unreadable(f"it is over the limit of {MAX_FILE_BYTES // 2**30} GiB for a file")
                return file.read()
        except OSError as error:
            raise Unreadable(error.strerror) from None

    def origin(self, key: str) -> str:
        return os.path.join(self.path, key)  # noqa: PTH118

    def stamp(self, key: str) -> str:
        return _file_stamp(self.origin(key))

    def size(self, key: str) -> int:
        return Path(self.origin(key)).stat().st_size


class Archive(Store):
    """Keys are the names of a zip's members."""

    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self.name, self.archive = name, archive
        self._lock = threading.Lock()

    def read(self, key: str) -> bytes:
        if self.size(key) > MAX_FILE_BYTES // 4:
            raise Unreadable(f"it expands to over {MAX_FILE_BYTES // 2**32} GiB, the limit for a zip's member")
        try:
            with self._lock:
                return self.archive.read(key)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Unreadable(f"the zip is damaged or encrypted ({error})") from None

    def origin(self, key: str) -> str:
        return f"{self.name}/{key}"

    def stamp(self, key: str) -> str:
        return f"{self.archive.getinfo(key).CRC}:{self.size(key)}"

    def size(self, key: str) -> int:
        return self.archive.getinfo(key).file_size


class Bands(Store):
    """FITS files of one band each. Keys are the names that they share."""

    def __init__(self, files: Folder | Archive, members: dict[str, dict[str, str]]) -> None:
        self.files, self.members = files, members

    def read(self, key: str) -> Raw:
        return {band: self.files.read(name) for band, name in self.members[key].items()}

    def origin(self, key: str) -> str:
        return self.files.origin(min(self.members[key].values()))

    def stamp(self, key: str) -> str:
        return " ".join(band + self.files.stamp(name) for band, name in self.members[key].items())


class Catalogue(Store):
    """A table with a column of paths. Keys are positions in it."""

    def __init__(self, folder: Path, paths: list[str], columns: pd.DataFrame) -> None:
        self.files, self.paths, self.columns = Folder(folder), paths, columns

    def read(self, key: int) -> bytes:
        return self.files.read(self.paths[key])

    def origin(self, key: int) -> str:
        return self.files.origin(self.paths[key])

    def stamp(self, key: int) -> str:
        return self.files.stamp(self.paths[key])


class Arrays(Store):
    """Pictures in memory. Keys are positions."""

    def __init__(self, pictures: Sequence[np.ndarray] | np.ndarray) -> None:
        self.pictures = pictures

    def read(self, key: int) -> np.ndarray:
        return np.asarray(self.pictures[key])

    def origin(self, key: int) -> str:
        return f"picture {key}"

    def stamp(self, key: int) -> str:
        return str(zlib.crc32(self.read(key).tobytes()))


@lru_cache(maxsize=3)
def _block(store: "Packed", index: int) -> Sequence[Raw]:
    return store.read_block(index)


class Packed(Store):
    """One file whose rows are compressed in blocks, so that a whole block is read at once. Keys are rows."""

    columns: pd.DataFrame
    _lock = threading.Lock()

    def __init__(self, path: Path, starts: np.ndarray) -> None:
        self.path, self.starts, self._stamp = path, starts, _file_stamp(path)

    def read_block(self, index: int) -> Sequence[Raw]:
        raise NotImplementedError

    def read(self, key: int) -> Raw:
        index = int(np.searchsorted(self.starts, key, side="right")) - 1
        try:
            with self._lock:
                return _block(self, index)[key - self.starts[index]]
        except (OSError, ValueError) as error:
            raise Unreadable(f"the file is damaged ({error})") from None

    def origin(self, key: int) -> str:
        return f"{self.path}, row {key}"

    def stamp(self, key: int) -> str:
        return f"{self._stamp}:{key}"


class Hdf5(Packed):
    """Galaxy10's layout: a dataset `images` of (n, height, width, 3), and datasets of one value a galaxy."""

    def __init__(self, path: Path, file: Any) -> None:
        self.images = file["images"]
        count = len(self.images)
        try:
            require_size(*self.images.shape[1:3])
        except Unreadable as error:
            raise GalaxyVoteError(f"{path}: {error}.") from None
        chunk = self.images.chunks[0] if self.images.chunks else 1
        self.rows = chunk * max(1, 2**24 * count // max(chunk * self.images.nbytes, 1))
        super().__init__(path, np.arange(0, count, self.rows))
        scalars = {name: data for name, data in file.items() if getattr(data, "shape", None) == (count,)}
        self.columns = pd.DataFrame(
            {name: data.asstr()[:] if data.dtype.kind in "SO" else data[:] for name, data in scalars.items()},
            index=range(count),
        )

    def read_block(self, index: int) -> Sequence[Raw]:
        return self.images[self.starts[index] : self.starts[index] + self.rows]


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
