"""The largest inputs that are read. docs/data.md states them."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from typing import IO, Any

from galaxyvote.errors import Unreadable

MAX_PIXELS = 8192 * 8192
MAX_PLANES = 16  # of a FITS file
MAX_FILE_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 2**30  # of a picture or table in an archive
MAX_INFLATED_BYTES = 8 * 2**30
MAX_NESTING = 3  # archives within archives
MAX_EXPANSION = 100  # times an archive's own size

COMPRESSIONS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
DAMAGED_STREAM = (OSError, EOFError, zlib.error, lzma.LZMAError)
_HELD_UNMEASURED = 2**27  # bytes; a larger content is measured before it is held


def require_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Unreadable(f"{width:,} x {height:,} pixels is over the limit of {MAX_PIXELS:,} for a cutout")


def allowed_expansion(packed_bytes: int) -> int:
    return max(MAX_EXPANSION * packed_bytes, 2**30)


def inflating(file: IO[bytes]) -> IO[bytes]:
    """A stream of the content of `file`, which may be compressed with gzip, bzip2 or xz."""
    start = file.read(8)
    file.seek(0)
    return next((opener(file) for magic, opener in COMPRESSIONS.items() if start.startswith(magic)), file)


def inflated(content: bytes) -> bytes:
    """`content`, unpacked if it is compressed."""
    if not content.startswith(tuple(COMPRESSIONS)):
        return content
    limit = min(allowed_expansion(len(content)), MAX_INFLATED_BYTES)
    stream = inflating(io.BytesIO(content))
    try:
        start = stream.read(_HELD_UNMEASURED)
        if len(start) < _HELD_UNMEASURED:
            return start
        if stream.seek(limit + 1) > limit:  # a seek holds nothing in memory
            raise Unreadable(f"it expands to over {limit / 2**30:.0f} GiB, the limit for a file of its size")
        stream.seek(0)
        return stream.read()
    except DAMAGED_STREAM:
        raise Unreadable("the compressed file is corrupt or truncated") from None
