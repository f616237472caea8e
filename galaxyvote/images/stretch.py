"""FITS fluxes in any unit as a colour picture, stretched by the cutout's own sky, noise and galaxy.

Each band is scaled by the galaxy's own light in it. So colours within the galaxy are kept, and its overall colour and
brightness are not.
"""

import math
from functools import cache

import cv2
import numpy as np

from galaxyvote.errors import Unusable
from galaxyvote.images.geometry import central_share, central_square, centre

LARGEST_SIDE = 1024  # a larger cutout is binned first
CORE = 0.12  # the share of the side in which each band's light is measured
PEAK_REGION = 0.2  # and in which the galaxy's peak is
TINT = np.array([1.2, 1.0, 0.8])  # red, green and blue: a usual galaxy's, in Galaxy Zoo's pictures
PEAK_BRIGHTNESS = 0.85
KNEE_BELOW_PEAK = 25  # the stretch turns from linear to logarithmic this far under the peak,
KNEE_ABOVE_NOISE = 4  # or this far over the noise if that is higher
LEAST_CONTRAST = 6  # so that a faint galaxy stays faint
SKY_SAMPLE = 48  # pixels a side, at least, from which the sky is measured
_MEAN = np.full((1, 3), 1 / 3, np.float32)


def picture(planes: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """From aligned bands in order of wavelength: (side, side, 3) uint8, top row first, and how far it was binned."""
    squares = [central_square(values) for values in planes]
    step = math.ceil(len(squares[0]) / LARGEST_SIDE)
    bands = list(filter(None, (_band(_binned(square, step)) for square in squares)))
    if not bands:
        raise Unusable("the cutout is blank")
    colours = _colours(bands)
    middle = np.sort(cv2.transform(central_share(colours, PEAK_REGION), _MEAN), axis=None)
    peak = float(middle[round(0.995 * (len(middle) - 1))])
    knee = max(peak / KNEE_BELOW_PEAK, KNEE_ABOVE_NOISE * _sky(_sample(colours) @ _MEAN[0])[1], 1e-6)
    return cv2.flip(compressed(colours, peak, knee), 0), step


def compressed(colours: np.ndarray, peak: float, knee: float) -> np.ndarray:
    """(side, side, 3) float32 light as uint8 colours: linear under the `knee`, and logarithmic up to the `peak`."""
    relative = cv2.max(cv2.transform(colours, _MEAN / knee), 1e-2)
    gain = np.log(relative + np.sqrt(relative * relative + 1)) / relative  # np.arcsinh is five times slower
    scale = 255 * PEAK_BRIGHTNESS / (knee * math.asinh(max(peak / knee, LEAST_CONTRAST)))
    return cv2.multiply(colours, cv2.merge([gain] * 3), scale=scale, dtype=cv2.CV_8U)  # rounded and clipped


def _binned(square: np.ndarray, step: int) -> np.ndarray:
    """A bin is NaN if any of its pixels is."""
    if step == 1:
        return square.astype(np.float32 if square.dtype.itemsize <= 4 else np.float64, copy=False)
    side = len(square) // step
    return central_square(square, side * step).reshape(side, step, side, step).mean(axis=(1, 3), dtype=np.float64)


def _sample(values: np.ndarray) -> np.ndarray:
    step = max(len(values) // SKY_SAMPLE, 1)
    return values[::step, ::step]


def _sky(sample: np.ndarray) -> tuple[float, float]:
    """The level and the scatter of what is left when the sources are clipped away."""
    kept = np.sort(sample[np.isfinite(sample)]).astype(np.float64)  # in which no unit is too small to square
    if not len(kept):
        return 0.0, 0.0
    for _ in range(6):
        level, scatter = float(kept[len(kept) // 2]), cv2.meanStdDev(kept - kept[len(kept) // 2])[1].item()
        kept = kept[kept.searchsorted(level - 3 * scatter) : kept.searchsorted(level + 3 * scatter, "right")]
    return level, scatter


def _band(values: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Its float32 light above the sky and its noise, in units of its core's light. None where it has no coverage."""
    if not np.fmin.reduce(values, axis=None) < np.fmax.reduce(values, axis=None):
        return None
    middle, sample = centre(values), _sample(values)
    if np.count_nonzero(np.isfinite(middle) & (middle != 0)) < 0.7 * middle.size:
        raise Unusable("the centre of the cutout is masked")
    level, noise = _sky(sample[sample != 0])
    if level > 5 * noise:  # far under the sky, zero marks what was not observed
        values = np.where(values == 0, np.nan, values)
    elif not sample.all():
        level, noise = _sky(sample)
    light = patched(values - level)
    core = central_share(light, CORE)
    unit = float(max(core.mean(), noise / 2, 1e-3 * abs(core).max())) or 1.0  # a band that hardly shows stays faint
    return (light / unit).astype(np.float32, copy=False), noise / unit


def _colours(bands: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """(side, side, 3). Of more than three bands, each colour takes the nearest, and the cleaner ones more."""
    values, noises = zip(*bands, strict=True)
    weights = _nearness(len(bands)) / np.maximum(noises, 1e-3)[:, None] ** 2
    return cv2.transform(cv2.merge(values), (TINT * weights / weights.sum(axis=0)).T)


@cache
def _nearness(count: int) -> np.ndarray:
    """(bands, 3): of each to red, green and blue."""
    places = np.linspace(0, 2, count) if count > 1 else np.ones(1)
    return np.maximum(1 - abs(places[:, None] - [2, 1, 0]) / (1 if count > 2 else 2), 0)


def patched(fluxes: np.ndarray) -> np.ndarray:
    """Fill bad pixels from their neighbours, and wider gaps with 0, which is the sky."""
    good = np.isfinite(fluxes)
    if good.all():
        return fluxes
    known = np.where(good, fluxes, 0)
    around = cv2.blur(known, (3, 3)) / np.maximum(cv2.blur(good.astype(np.float32), (3, 3)), 0.1)
    return np.where(good, fluxes, around)
