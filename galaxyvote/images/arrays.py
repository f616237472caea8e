"""An array of any type and layout as display colours: (height, width, 3) uint8 RGB."""

import cv2
import numpy as np

from galaxyvote.errors import GalaxyVoteError, Unreadable
from galaxyvote.limits import require_size

CHANNELS = (1, 3, 4)
OVERSHOOT = 0.1  # resampling leaves a picture in 0-1 this far outside its range
DARKEST = 32  # a picture in 0-255 reaches this somewhere


def is_stack(shape: tuple[int, ...]) -> bool:
    """Whether an array holds many pictures along its first axis. (3, height, width) is one, in colour."""
    if len(shape) == 3 and shape[0] == 4 and shape[2] not in CHANNELS:
        raise GalaxyVoteError(
            f"An array of {shape} is four grey pictures or one with four channels. "
            "Give it as (4, height, width, 1) or as (height, width, 4)."
        )
    return len(shape) == 4 or (len(shape) == 3 and shape[2] not in CHANNELS and shape[0] != 3)


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """From grey, RGB or RGBA, with the channels last or first."""
    pixels = np.atleast_3d(pixels)
    if pixels.ndim == 3 and pixels.shape[2] not in CHANNELS and pixels.shape[0] in (1, 3):
        pixels = pixels.transpose(1, 2, 0)
    if pixels.ndim != 3 or pixels.shape[2] not in CHANNELS or min(pixels.shape[:2]) < 5:
        raise Unreadable(f"its shape is {pixels.shape}, not (height, width) with 1, 3 or 4 channels")
    require_size(*pixels.shape[:2])
    if pixels.shape[2] == 4:  # what is transparent becomes black sky
        return cv2.multiply(_eight_bits(pixels[..., :3]), _eight_bits(pixels[..., [3, 3, 3]]), scale=1 / 255)
    return _eight_bits(pixels).repeat(3, axis=2) if pixels.shape[2] == 1 else _eight_bits(pixels)


def _eight_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind not in "iuf":
        raise Unreadable(f"its values are {pixels.dtype}, not colours")
    lowest, highest = pixels.min(), pixels.max()
    if pixels.dtype.name == "uint16":
        if 0 < highest < 2**14 and (pixels % 257).any():
            raise Unreadable(
                f"its brightest value is {highest} of 65535, as if {int(highest).bit_length()} bits were stored in "
                "16; scale it to the full range"
            )
        scale = 1 / 257
    elif pixels.dtype.kind == "f" and lowest >= -OVERSHOOT and highest <= 1 + OVERSHOOT:
        scale = 255
    elif lowest >= 0 and highest <= 255 and (highest >= DARKEST or pixels.dtype.kind != "f"):
        scale = 1
    else:
        raise Unreadable(
            f"its {pixels.dtype.name} values span {lowest:.3g} to {highest:.3g}, so they are not display colours in "
            "0-1 or 0-255; give fluxes as FITS"
        )
    return np.rint(pixels * np.float32(scale)).clip(0, 255).astype(np.uint8, order="C")
