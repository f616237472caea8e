"""Zip and tar archives, read as if they were folders."""

import io
import shutil
import tarfile
import tempfile
import threading
import zipfile
import zlib
from contextlib import suppress
from typing import IO

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, Unreadable
from galaxyvote.limits import DAMAGED_STREAM, MAX_EXPANSION, MAX_MEMBER_BYTES, allowed_expansion, inflating
from galaxyvote.sources.folders import Files, is_visible

DAMAGE = (*DAMAGED_STREAM, zipfile.BadZipFile, tarfile.TarError, RuntimeError)


class Archive(Files):
    """`outer_folders` lead to it from what the user named, and end with its own name unless that was named."""

    sizes: dict[str, int]

    def __init__(self, name: str, outer_folders: list[str]) -> None:
        self.name, self.outer_folders = name, outer_folders
        self._lock = threading.Lock()

    def _member(self, key: str) -> IO[bytes]:
        raise NotImplementedError

    def holds_copy(self, key: str, content: bytes) -> bool:
        return self.read(key) == content

    def members(self) -> list[str]:
        return sorted(key for key in self.sizes if all(map(is_visible, key.split("/"))))

    def read(self, key: str) -> bytes:
        if self.size(key) > MAX_MEMBER_BYTES:
            raise Unreadable(f"it expands to over {MAX_MEMBER_BYTES // 2**30} GiB, the limit for an archive's member")
        return self.start(key, self.size(key) + 1)

    def start(self, key: str, count: int) -> bytes:
        try:
            with self._lock, self._member(key) as member:
                return member.read(count)
        except DAMAGE as error:
            raise Unreadable(f"the archive is damaged or encrypted ({error})") from None

    def open(self, key: str) -> IO[bytes]:
        """A compressed stream cannot seek, so the member is copied."""
        if self.size(key) < 2**20:
            return io.BytesIO(self.read(key))
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as its reader
        with self._lock, self._member(key) as member:
            shutil.copyfileobj(member, copy)
        copy.seek(0)
        return copy

    def origin(self, key: str) -> str:
        return f"{self.name}/{key}"

    def size(self, key: str) -> int:
        return self.sizes[key]

    def folders(self, key: str) -> list[str]:
        return self.outer_folders + key.split("/")[:-1]


class Zip(Archive):
    def __init__(self, name: str, outer_folders: list[str], file: IO[bytes]) -> None:
        super().__init__(name, outer_folders)
        self.zip = zipfile.ZipFile(file)
        self.entries = {_zip_name(member): member for member in self.zip.infolist() if not member.is_dir()}
        self.sizes = {key: member.file_size for key, member in self.entries.items()}

    def _member(self, key: str) -> IO[bytes]:
        return self.zip.open(self.entries[key])

    def holds_copy(self, key: str, content: bytes) -> bool:
        return zlib.crc32(content) == self.entries[key].CRC

    def stamp(self, key: str) -> str:
        return f"{self.entries[key].CRC}:{self.size(key)}"


def _zip_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS and Linux write UTF-8 without this flag, and Python assumes DOS
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./")


class Tar(Archive):
    def __init__(self, name: str, outer_folders: list[str], file: IO[bytes], limit: int) -> None:
        super().__init__(name, outer_folders)
        stream = inflating(file)
        if stream is not file:  # it can only be read from its start, so it is unpacked once, to a hidden file
            file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as this
            while block := stream.read(2**20):
                if file.tell() + file.write(block) > limit:
                    raise GalaxyVoteError(f"{name} expands to over {MAX_EXPANSION} times its size. Unpack it.")
            file.seek(0)
        self.tar = tarfile.TarFile(fileobj=file)
        self.entries = {member.name.removeprefix("./"): member for member in self.tar if not member.isdir()}
        self.sizes = {key: member.size for key, member in self.entries.items()}

    def _member(self, key: str) -> IO[bytes]:
        try:
            member = self.tar.extractfile(self.entries[key])
        except KeyError:
            member = None
        if member is None:
            raise Unreadable("it is a link to a file outside the archive")
        return member

    def read(self, key: str) -> bytes:
        return self.start(key, MAX_MEMBER_BYTES) if not self.entries[key].isfile() else super().read(key)

    def stamp(self, key: str) -> str:
        member = self.entries[key]
        return f"{member.offset}:{member.size}:{member.mtime}:{zlib.crc32(self.start(key, 4096))}"


def without_suffix(name: str) -> str:
    return next((name[: -len(suffix)] for suffix in filenames.ARCHIVES if name.lower().endswith(suffix)), name)


def opened(name: str, outer_folders: list[str], file: IO[bytes], packed_bytes: int) -> Archive:
    """`packed_bytes` is the room that it takes on the disk, which limits how far it may expand."""
    limit = allowed_expansion(packed_bytes)
    archive = Zip(name, outer_folders, file) if name.lower().endswith(".zip") else Tar(name, outer_folders, file, limit)
    if (expanded := sum(archive.sizes.values())) > limit:
        raise GalaxyVoteError(f"{name} expands to {expanded / 2**30:.0f} GiB, over {MAX_EXPANSION} times its size.")
    return archive
