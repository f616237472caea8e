"""FITS fluxes in any unit as a colour picture, stretched by the cutout's own sky, noise and galaxy.

Each band is scaled by the galaxy's own light in it. So colours within the galaxy are kept, and its overall colour and
brightness are not.
"""

import math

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


def picture(planes: list[np.ndarray]) -> tuple[np.ndarray, int]:
    """From aligned bands in order of wavelength: (side, side, 3) uint8, top row first, and how far it was binned."""
    squares = [central_square(values) for values in planes]
    step = math.ceil(len(squares[0]) / LARGEST_SIDE)
    bands = [_without_sky(values) for square in squares if not _is_flat(values := _binned(square, step))]
    if not bands:
        raise Unusable("the cutout is blank")
    colours = _colours([_in_units_of_the_core(values) for values in bands])
    intensity = colours.mean(axis=2)

    peak = np.percentile(central_share(intensity, PEAK_REGION), 99.5)
    knee = max(peak / KNEE_BELOW_PEAK, KNEE_ABOVE_NOISE * _sky(intensity)[1], 1e-6)
    return compressed(colours.astype(np.float32), peak, knee)[::-1], step


def compressed(colours: np.ndarray, peak: float, knee: float) -> np.ndarray:
    """(side, side, 3) float32 light as uint8 colours: linear under the `knee`, and logarithmic up to the `peak`."""
    relative = np.maximum(cv2.transform(colours, np.full((1, 3), 1 / (3 * knee))), 1e-6)
    gain = np.arcsinh(relative) / relative
    scale = 255 * PEAK_BRIGHTNESS / (knee * math.asinh(max(peak / knee, LEAST_CONTRAST)))
    return cv2.multiply(colours, cv2.merge([gain] * 3), scale=scale, dtype=cv2.CV_8U)  # rounded and clipped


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


def patched(fluxes: np.ndarray) -> np.ndarray:
    """Fill bad pixels from their neighbours, and wider gaps with 0, which is the sky."""
    good = np.isfinite(fluxes)
    if good.all():
        return fluxes
    known = np.where(good, fluxes, 0)
    around = cv2.blur(known, (3, 3)) / np.maximum(cv2.blur(good.astype(np.float32), (3, 3)), 0.1)
    return np.where(good, fluxes, around)
