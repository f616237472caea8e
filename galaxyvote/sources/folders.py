"""Files under a folder."""

import os
from functools import partial
from pathlib import Path
from typing import IO

from galaxyvote import progress
from galaxyvote.errors import GalaxyVoteError, Unreadable
from galaxyvote.limits import MAX_FILE_BYTES
from galaxyvote.sources.stores import Reader, Store, file_stamp


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


class Files(Store):
    """A folder or an archive. Keys are paths within it."""

    def read(self, key: str) -> bytes:
        raise NotImplementedError

    def size(self, key: str) -> int:
        raise NotImplementedError

    def open(self, key: str) -> IO[bytes]:
        """A file in which any place can be reached quickly."""
        raise NotImplementedError

    def start(self, key: str, count: int) -> bytes:
        """The first `count` bytes."""
        with self.open(key) as file:
            return file.read(count)


class Folder(Files):
    def __init__(self, path: Path) -> None:
        self.path = "" if path == Path() else str(path)

    def read(self, key: str) -> bytes:
        try:
            with self.open(key) as file:
                if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                    raise Unreadable(f"it is over the limit of {MAX_FILE_BYTES // 2**30} GiB for a file")
                return file.read()
        except (OSError, ValueError) as error:
            raise Unreadable(getattr(error, "strerror", None) or str(error)) from None

    def reader(self, key: str) -> Reader:
        return partial(self.read, key)

    def open(self, key: str) -> IO[bytes]:
        return open(self.origin(key), "rb")  # noqa: PTH123 - a Path for each of a million files is slow

    def origin(self, key: str) -> str:
        return os.path.join(self.path, key)  # noqa: PTH118

    def stamp(self, key: str) -> str:
        return file_stamp(self.origin(key))

    def size(self, key: str) -> int:
        return Path(self.origin(key)).stat().st_size

    def folders(self, key: str) -> list[str]:
        return key.split("/")[:-1]


def walk(root: Path) -> list[str]:
    """The sorted paths of the visible files under `root`."""

    def fail(error: OSError) -> None:
        raise GalaxyVoteError(f"Cannot list {error.filename}: {error.strerror}.")

    keys, visited = [], set()
    for folder, folders, files in progress.each("Listing", os.walk(root, onerror=fail, followlinks=True), " folders"):
        real = Path(folder).resolve()
        if real in visited:  # a link back to a folder that is already listed
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(is_visible, folders))
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        keys += [prefix + name for name in files if is_visible(name)]
    return sorted(keys)
