"""One picture, from its bytes to a square of uint8 RGB."""

import io
import warnings
from itertools import product

import cv2
import numpy as np
import simplejpeg

from galaxyvote.data.limits import MAX_PIXELS
from galaxyvote.errors import GalaxyVoteError

FITS_SUFFIXES = (".fits", ".fit", ".fts", ".fits.gz", ".fits.fz")
SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", *FITS_SUFFIXES)

cv2.setNumThreads(1)  # pictures are spread over the cores; OpenCV's own threads would only compete
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class Unreadable(GalaxyVoteError):
    """The bytes are not a picture that we can decode."""


class Unusable(GalaxyVoteError):
    """The picture decodes, but does not show a galaxy to judge."""


def stem(name: str) -> str:
    """A file's name or path without its picture suffix."""
    lower = name.lower()
    return next((name[: -len(suffix)] for suffix in SUFFIXES if lower.endswith(suffix)), name)


def require_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Unreadable(f"{width:,} x {height:,} pixels is over the limit of {MAX_PIXELS:,} for a cutout")


def decode(encoded: bytes, at_least: int | None = None) -> tuple[np.ndarray, int]:
    """A JPEG, PNG or TIFF as (height, width, 3) uint8, and how many stored pixels each one spans.

    With `at_least`, a JPEG is decoded at a fraction of its size that leaves that many pixels a side.
    """
    if not encoded:
        raise Unreadable("the file is empty")
    if encoded.startswith(b"\xff\xd8"):
        return _decode_jpeg(encoded, at_least)
    from PIL import Image

    try:  # Pillow reads the size without decoding; OpenCV keeps all 16 bits
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(encoded)) as header:
            require_size(header.height, header.width)
    except Image.DecompressionBombError:
        raise Unreadable(f"it is over the limit of {MAX_PIXELS:,} pixels for a cutout") from None
    except (OSError, ValueError):
        raise Unreadable("not a JPEG, PNG, TIFF or FITS picture, or a corrupt one") from None
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise Unreadable("the picture is corrupt or truncated")
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB)
    return to_rgb(pixels), 1


def _decode_jpeg(encoded: bytes, at_least: int | None) -> tuple[np.ndarray, int]:
    # Unlike OpenCV, which paints over damage in the middle of a file, simplejpeg reports it.
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(encoded)
        require_size(height, width)
        shortest = min(height, width)
        step = next(
            step
            for step in (8, 4, 2, 1)
            if step == 1 or (height % step == width % step == 0 and shortest // step >= (at_least or shortest))
        )
        return simplejpeg.decode_jpeg(encoded, min_height=height // step, min_width=width // step), step
    except ValueError as error:
        raise Unreadable(f"the JPEG is corrupt or truncated ({error})") from None


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA as (height, width, 3) uint8. uint16 spans 0-65535; other types span 0-255 or 0-1."""
    pixels = np.atleast_3d(pixels)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise Unreadable(f"its shape is {pixels.shape}, not (height, width) with 1, 3 or 4 channels last")
    if pixels.dtype.name == "uint16":
        pixels = cv2.convertScaleAbs(pixels.astype(np.uint16), alpha=1 / 257).reshape(pixels.shape)
    elif pixels.dtype != np.uint8:
        if not 0 <= pixels.min() <= pixels.max() <= 255:
            raise Unreadable("its values are not display colours in 0-1 or 0-255; give fluxes as FITS")
        pixels = np.rint(pixels * (255.0 if pixels.max() <= 1 else 1.0)).astype(np.uint8)
    if pixels.shape[2] == 4:  # what is transparent becomes black sky
        return cv2.multiply(pixels[..., :3], pixels[..., 3:].repeat(3, axis=2), scale=1 / 255)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels


def central_square(pixels: np.ndarray, side: int | None = None) -> np.ndarray:
    height, width = pixels.shape[:2]
    side = side or min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    return pixels[top : top + side, left : left + side]


def centre(pixels: np.ndarray) -> np.ndarray:
    """The middle 3 % of a picture's side, where the galaxy must be."""
    side = min(pixels.shape[:2])
    return central_square(pixels, side - 2 * min(round(side * 0.485), (side - 1) // 2))


def resize(square: np.ndarray, side: int, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    """`cv2.resize`, with the same result whichever way up the picture is.

    OpenCV rounds differently along each axis, so the picture is resized in a pose that its own pixels choose.
    """
    if len(square) % side == 0:  # whole blocks, which are summed exactly
        return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    row = int(0.45 * len(square))

    def sample(pose: tuple[bool, int | None]) -> bytes:
        turned = square.swapaxes(0, 1) if pose[0] else square
        return turned[~row if pose[1] in (0, -1) else row, :: -1 if pose[1] in (1, -1) else 1].tobytes()

    transposed, flip = min(product((False, True), (None, 0, 1, -1)), key=sample)
    posed = cv2.transpose(square) if transposed else square
    resized = cv2.resize(posed if flip is None else cv2.flip(posed, flip), (side, side), interpolation=interpolation)
    resized = resized if flip is None else cv2.flip(resized, flip)
    return cv2.transpose(resized) if transposed else resized


def require_galaxy(square: np.ndarray) -> None:
    """Refuse a picture on which any answer would be a guess."""
    _, spread = cv2.meanStdDev(square)
    if spread.max() < 0.5:
        raise Unusable("the cutout is blank")
    if spread.min() < 0.02 * spread.max():
        raise Unusable(f"the cutout lacks a band: its {('red', 'green', 'blue')[spread.argmin()]} is flat")
    if centre(square).max() <= 4:
        raise Unusable("the centre of the cutout is masked")
