"""Places that hold pictures. Each gives one by its key, to any thread."""

import os
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from galaxyvote import filenames
from galaxyvote.images.decoding import from_pillow
from galaxyvote.images.preprocessing import Raw
from galaxyvote.tables import Table

Reader = Callable[[], Raw]


class Store:
    table: Table | None = None  # what else is known about the galaxies, such as RA and Dec. Keys are then its rows
    id_column: str | None = None  # of that table

    def read(self, key: Any) -> Raw:
        raise NotImplementedError

    def reader(self, key: Any) -> Reader | None:
        """What reads it in another process, if anything can."""
        return None

    def origin(self, key: Any) -> str:
        """Where the picture is, for a message."""
        raise NotImplementedError

    def stamp(self, key: Any) -> str:
        """Text that changes whenever the picture does, found without reading it."""
        raise NotImplementedError

    def folders(self, key: Any) -> list[str]:
        """The folders between what the user named and the picture, which may say its class or its split."""
        return []

    def is_fits(self, key: Any) -> bool:
        """As far as its name tells."""
        return self.origin(key).lower().endswith(filenames.FITS)

    def pixel_scale(self, key: Any) -> float:
        """Arcseconds a pixel, if that is known without reading it."""
        return np.nan

    def describe(self) -> str:
        """How its table is read."""
        return ""


def file_stamp(path: str | os.PathLike[str]) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of a million files is slow
    except OSError:
        return "missing"
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class InMemory(Store):
    """Arrays, tensors or Pillow's images. Keys are positions."""

    def __init__(self, pictures: Sequence[Any] | np.ndarray) -> None:
        self.pictures = pictures

    def read(self, key: int) -> np.ndarray:
        picture = self.pictures[key]
        return from_pillow(picture) if isinstance(picture, Image.Image) else np.asarray(picture)

    def origin(self, key: int) -> str:
        return f"picture {key}"

    def stamp(self, key: int) -> str:
        return str(zlib.crc32(self.read(key).tobytes()))


class Encoded(Store):
    """One picture file's content."""

    def __init__(self, content: bytes) -> None:
        self.content = content

    def read(self, key: Any) -> bytes:
        return self.content

    def origin(self, key: Any) -> str:
        return "the picture"
