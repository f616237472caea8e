"""A picture file's bytes as (height, width, 3) uint8 RGB. The content, not the name, says which format it is."""

import io
import math
from functools import cache
from typing import Any

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from galaxyvote.errors import Unreadable
from galaxyvote.images.arrays import to_rgb
from galaxyvote.limits import MAX_PIXELS, require_size

_TOO_LARGE = f"it is over the limit of {MAX_PIXELS:,} pixels for a cutout"


def decode(encoded: bytes, at_least: int | None = None) -> tuple[np.ndarray, int]:
    """The pixels, and how many stored pixels each one spans.

    With `at_least`, a JPEG is decoded at a fraction of its size that leaves that many pixels a side.
    """
    if not encoded:
        raise Unreadable("the file is empty")
    if encoded.startswith(b"\xff\xd8"):
        return _jpeg(encoded, at_least)
    if encoded.startswith(b"\x93NUMPY"):
        return to_rgb(_npy(encoded)), 1
    if encoded.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return to_rgb(_tiff(encoded)), 1
    return to_rgb(_raster(encoded)), 1


def from_pillow(image: Image.Image) -> np.ndarray:
    """Its values, with palettes and other colour spaces turned into RGBA."""
    plain = image.mode in ("L", "RGB", "RGBA", "F") or image.mode.startswith("I")
    try:
        return np.asarray(image if plain else image.convert("RGBA"))
    except (OSError, ValueError) as error:
        raise Unreadable(f"the picture is corrupt, truncated or closed ({error})") from None


def _jpeg(encoded: bytes, at_least: int | None) -> tuple[np.ndarray, int]:
    # Unlike OpenCV, which paints over damage in the middle of a file, simplejpeg reports it.
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(encoded)
        require_size(height, width)
        largest_step = min(height, width) // at_least if at_least else 1
        step = next((step for step in (8, 4, 2) if step <= largest_step and height % step == width % step == 0), 1)
        return simplejpeg.decode_jpeg(encoded, min_height=height // step, min_width=width // step), step
    except ValueError as error:
        raise Unreadable(f"the JPEG is corrupt or truncated ({error})") from None


def _npy(encoded: bytes) -> np.ndarray:
    try:
        return np.load(io.BytesIO(encoded), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise Unreadable(f"the .npy file cannot be read ({error})") from None


def _tiff(encoded: bytes) -> np.ndarray:
    import tifffile

    try:
        with tifffile.TiffFile(io.BytesIO(encoded)) as file:
            series: Any = file.series[0]
            if math.prod(series.shape) > 4 * MAX_PIXELS:
                raise Unreadable(_TOO_LARGE)
            if series.keyframe.photometric.name not in ("RGB", "MINISBLACK") or series.keyframe.samplesperpixel == 2:
                return from_pillow(_opened(encoded))
            pixels = series.asarray(maxworkers=1)
            return np.moveaxis(pixels, series.axes.index("S"), -1) if "S" in series.axes else pixels
    except (ValueError, IndexError, RuntimeError, OSError, TypeError, ArithmeticError) as error:
        raise Unreadable(f"the TIFF is corrupt or truncated ({error})") from None


@cache
def _formats() -> list[str]:
    """Those that hold pictures, among the ones that this build of Pillow reads. Others can start programs."""
    wanted = ("PNG", "TIFF", "BMP", "WEBP", "GIF", "JPEG2000", "AVIF", "PPM")
    return [name for name in wanted if name in Image.registered_extensions().values()]


def _opened(encoded: bytes) -> Image.Image:
    """Pillow reads the size without decoding."""
    try:
        image = Image.open(io.BytesIO(encoded), formats=_formats())
    except Image.DecompressionBombError:
        raise Unreadable(_TOO_LARGE) from None
    except OSError, ValueError:
        raise Unreadable("not a picture of a type that is read, or a corrupt one") from None
    require_size(image.height, image.width)
    return image


def _raster(encoded: bytes) -> np.ndarray:
    image = _opened(encoded)
    if getattr(image, "is_animated", False):
        raise Unreadable("it is an animation, not one picture")
    if image.format not in ("PNG", "PPM"):
        return from_pillow(image)
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)  # Pillow would keep 8 of 16 bits
    if pixels is None:
        raise Unreadable("the picture is corrupt or truncated")
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB)
