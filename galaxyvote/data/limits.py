"""The largest inputs that are read. docs/data.md states them."""

import gzip
import io

MAX_PIXELS = 8192 * 8192
MAX_PLANES = 16  # of a FITS file
MAX_FILE_BYTES = 4 * 2**30
MAX_MEMBER_BYTES = 2**30  # of a zip
MAX_GUNZIPPED_BYTES = 8 * 2**30
MAX_NESTING = 3  # zips within zips
MAX_EXPANSION = 100  # times an archive's own size


class TooLarge(ValueError):
    """A gzipped file expands past its limit."""


def allowed_expansion(packed_bytes: int) -> int:
    return max(MAX_EXPANSION * packed_bytes, 2**30)


def gunzipped(content: bytes) -> bytes:
    limit = min(allowed_expansion(len(content)), MAX_GUNZIPPED_BYTES)
    if gzip.GzipFile(fileobj=io.BytesIO(content)).seek(limit + 1) > limit:  # a seek holds nothing in memory
        raise TooLarge(f"it expands to over {limit / 2**30:.0f} GiB, the limit for a file of its size")
    return gzip.decompress(content)
