"""Places that hold pictures. Each gives one by its key, to any thread."""

import os
import threading
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote.data.limits import MAX_FILE_BYTES, MAX_MEMBER_BYTES
from galaxyvote.data.pictures import Unreadable
from galaxyvote.data.tables import Table

Raw = bytes | np.ndarray | dict[str | None, bytes]  # an encoded picture, pixels, or one FITS file per band


class Store:
    def known(self, keys: list[Any]) -> pd.DataFrame:
        """What else is known about these galaxies, such as RA and Dec."""
        return pd.DataFrame(index=keys)

    def read(self, key: Any) -> Raw:
        raise NotImplementedError

    def origin(self, key: Any) -> str:
        """Where the picture is, for a message."""
        raise NotImplementedError

    def stamp(self, key: Any) -> str:
        """Text that changes whenever the picture does, found without reading it."""
        raise NotImplementedError


def file_stamp(path: str | Path) -> str:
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
        return file_stamp(self.origin(key))

    def size(self, key: str) -> int:
        return Path(self.origin(key)).stat().st_size


class Archive(Store):
    """Keys are the names of a zip's members."""

    def __init__(self, name: str, archive: zipfile.ZipFile) -> None:
        self.name, self.archive = name, archive
        self._lock = threading.Lock()

    def read(self, key: str) -> bytes:
        if self.size(key) > MAX_MEMBER_BYTES:
            raise Unreadable(f"it expands to over {MAX_MEMBER_BYTES // 2**30} GiB, the limit for a zip's member")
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

    def __init__(self, folder: Path, paths: list[str], table: Table) -> None:
        self.files, self.paths, self.table = Folder(folder), paths, table

    def known(self, keys: list[int]) -> pd.DataFrame:
        return self.table.typed().iloc[keys]

    def read(self, key: int) -> bytes:
        if not self.paths[key]:
            raise Unreadable("the catalogue gives it no path")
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
