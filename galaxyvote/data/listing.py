"""The files under a path, with zips opened as if they were folders."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path
from typing import IO

from galaxyvote import progress
from galaxyvote.data.limits import MAX_EXPANSION, MAX_NESTING, allowed_expansion
from galaxyvote.data.stores import Archive, Folder
from galaxyvote.errors import GalaxyVoteError

Listing = list[tuple[Folder | Archive, list[str]]]


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _base(key: str) -> str:
    return key.rpartition("/")[2]


def list_files(path: Path) -> Listing:
    """Each folder or zip at `path`, with the sorted names of its files.

    A zip's member is left out if it also lies unpacked: that is, a file has its name and size.
    """
    folder, keys = (Folder(path), _walk(path)) if path.is_dir() else (Folder(path.parent), [path.name])
    listing: Listing = [(folder, keys)]
    archives = [key for key in keys if key.lower().endswith(".zip")]
    unpacked = defaultdict(list)
    for key in keys if archives else ():
        unpacked[_base(key)].append(key)

    def add(name: str, file: Path | IO[bytes], packed_bytes: int, depth: int) -> None:
        if depth > MAX_NESTING:
            raise GalaxyVoteError(f"{name} is nested more than {MAX_NESTING} zips deep. Unpack it.")
        archive = Archive(name, zipfile.ZipFile(file))
        members = [info for info in archive.archive.infolist() if not info.is_dir()]
        expanded = sum(info.file_size for info in members)
        if expanded > allowed_expansion(packed_bytes):
            raise GalaxyVoteError(f"{name} expands to {expanded / 2**30:.0f} GiB, over {MAX_EXPANSION} times its size.")
        names = sorted(
            info.filename
            for info in members
            if all(map(_wanted, info.filename.removeprefix("./").split("/")))
            and not any(folder.size(key) == info.file_size for key in unpacked.get(_base(info.filename), ()))
        )
        listing.append((archive, names))
        for key in names:
            if key.lower().endswith(".zip"):  # a compressed stream cannot seek, so it goes to a file
                inner = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as its Archive
                shutil.copyfileobj(archive.archive.open(key), inner)
                share = packed_bytes * archive.size(key) // max(expanded, 1)
                add(archive.origin(key), inner, share, depth + 1)

    for key in archives:
        try:
            add(folder.origin(key), Path(folder.origin(key)), folder.size(key), depth=1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise GalaxyVoteError(f"{folder.origin(key)} is damaged or incomplete ({error}).") from None
    return listing


def _walk(root: Path) -> list[str]:
    def fail(error: OSError) -> None:
        raise GalaxyVoteError(f"Cannot list {error.filename}: {error.strerror}.")

    keys, visited = [], set()
    for folder, folders, files in progress.each("Listing", os.walk(root, onerror=fail, followlinks=True), " folders"):
        real = Path(folder).resolve()
        if real in visited:  # a link back to a folder that is already listed
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_wanted, folders))
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        keys += [prefix + name for name in files if _wanted(name)]
    return sorted(keys)
