"""FITS fluxes in any unit as a colour picture, stretched by the cutout's own sky, noise and galaxy.

Each band is scaled by the galaxy's own light in it. So colours within the galaxy are kept, and its overall colour and
brightness are not.
"""

import math

import cv2
import numpy as np

from galaxyvote.errors import Unusable
from galaxyvote.images.alignment import aligned
from galaxyvote.images.fits import Plane, patched
from galaxyvote.images.geometry import central_share, central_square, centre

LARGEST_SIDE = 1024  # a larger cutout is binned first
CORE = 0.12  # the share of the side in which each band's light is measured
PEAK_REGION = 0.2  # and in which the galaxy's peak is
TINT = np.array([1.2, 1.0, 0.8])  # red, green and blue: a usual galaxy's, in Galaxy Zoo's pictures
PEAK_BRIGHTNESS = 0.85
KNEE_BELOW_PEAK = 25  # the stretch turns from linear to logarithmic this far under the peak,
KNEE_ABOVE_NOISE = 4  # or this far over the noise if that is higher
LEAST_CONTRAST = 6  # so that a faint galaxy stays faint
DETECTION = 4  # times the scatter of the smoothed sky


def picture(planes: list[Plane]) -> tuple[np.ndarray, int]:
    """From bands in order of wavelength: (side, side, 3) uint8 with the top row first, and how far it was binned."""
    squares = [central_square(values) for values in aligned(planes)]
    step = math.ceil(len(squares[0]) / LARGEST_SIDE)
    bands = [_without_sky(values) for square in squares if not _is_flat(values := _binned(square, step))]
    if not bands:
        raise Unusable("the cutout is blank")
    colours = _colours([_in_units_of_the_core(values) for values in bands])
    intensity = colours.mean(axis=2)
    _require_source(intensity)

    peak = np.percentile(central_share(intensity, PEAK_REGION), 99.5)
    knee = max(peak / KNEE_BELOW_PEAK, KNEE_ABOVE_NOISE * _sky(intensity)[1])
    relative = np.maximum(intensity / knee, 1e-6)
    gain = PEAK_BRIGHTNESS * np.arcsinh(relative) / (relative * knee * np.arcsinh(max(peak / knee, LEAST_CONTRAST)))
    return np.rint(255 * np.clip(colours * gain[..., None], 0, 1)).astype(np.uint8)[::-1], step


def _binned(square: np.ndarray, step: int) -> np.ndarray:
    """float64, in which no unit is too small. A bin is NaN if any of its pixels is."""
    side = len(square) // step
    return central_square(square, side * step).reshape(side, step, side, step).mean(axis=(1, 3), dtype=np.float64)


def _is_flat(values: np.ndarray) -> bool:
    """As a band is where its survey has no coverage."""
    finite = values[np.isfinite(values)]
    return not len(finite) or finite.min() == finite.max()


def _sky(values: np.ndarray) -> tuple[float, float]:
    """The level and the scatter of what is left when the sources are clipped away."""
    step = max(len(values) // 128, 1)
    kept = np.sort(values[::step, ::step], axis=None)
    kept = kept[np.isfinite(kept)] if np.isfinite(kept).any() else np.zeros(1)
    for _ in range(5):
        level, scatter = kept[len(kept) // 2], kept.std()
        kept = kept[kept.searchsorted(level - 3 * scatter) : kept.searchsorted(level + 3 * scatter, "right")]
    return float(kept[len(kept) // 2]), float(kept.std())


def _without_sky(values: np.ndarray) -> np.ndarray:
    missing, zero = ~np.isfinite(values), values == 0
    if np.mean(centre(missing | zero)) > 0.3:
        raise Unusable("the centre of the cutout is masked")
    level, scatter = _sky(np.where(zero, np.nan, values))
    if level > 5 * scatter:  # far under the sky, zero marks what was not observed
        missing |= zero
    elif zero.any():
        level, _ = _sky(values)
    return patched(np.where(missing, np.nan, values - level))


def _in_units_of_the_core(values: np.ndarray) -> tuple[np.ndarray, float]:
    """A band and its noise. One in which the galaxy hardly shows is not blown up."""
    noise, core = _sky(values)[1], central_share(values, CORE)
    light = max(core.mean(), noise / 2, 1e-3 * abs(core).max()) or 1.0
    return values / light, noise / light


def _colours(bands: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """(side, side, 3). Of more than three bands, each colour takes the nearest, and the cleaner ones more."""
    values, noises = zip(*bands, strict=True)
    places = np.linspace(0, 2, len(bands)) if len(bands) > 1 else np.ones(1)
    nearness = np.maximum(1 - abs(places[:, None] - [2, 1, 0]) / (1 if len(bands) > 2 else 2), 0)
    weights = nearness / np.maximum(noises, 1e-3)[:, None] ** 2
    return np.stack(values, axis=2) @ (TINT * weights / weights.sum(axis=0))


def _require_source(intensity: np.ndarray) -> None:
    smoothed = cv2.GaussianBlur(intensity, (0, 0), max(len(intensity) / 100, 1))
    faint_half = smoothed[smoothed <= 0]  # sources never reach it, however much of the cutout they fill
    scatter = np.sqrt(np.mean(faint_half**2)) if len(faint_half) else 0
    if central_share(smoothed, CORE).max() <= DETECTION * scatter:
        raise Unusable("there is no source at the centre of the cutout")
