"""Measuring a galaxy's size, and rescaling its cutout to the size that a model was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from galaxyvote.images.geometry import central_share, central_square, centre, resize

MAX_ZOOM = 6.0
TOLERATED = (0.65, 1.85)  # times the median radius: the measurement's own scatter on well-framed cutouts
PETROSIAN_RATIO = 0.2
CALIBRATION = 1.137  # makes the median on Galaxy Zoo's cutouts their known 90 % light radius, 50 / 424
BRIGHTEST_SKY = 80  # in 8-bit levels
FAINTEST_SOURCE = 12  # levels above the sky
_LIGHT = np.arange(256) ** 1.5  # roughly undoes a picture's stretch


@dataclass(frozen=True)
class Framing:
    """The radii of a model's training galaxies, as shares of the cutout's side."""

    radius: float  # the median
    smallest: float  # galaxies from here
    largest: float  # to here are taken as they are

    @classmethod
    def of(cls, images: Iterable[np.ndarray]) -> Self:
        smallest, radius, largest = np.quantile([measure_radius(image) for image in images], [0.01, 0.5, 0.99])
        smallest = min(smallest, TOLERATED[0] * radius)
        largest = max(largest, TOLERATED[1] * radius)
        return cls(float(radius), float(smallest), float(largest))

    def zoom(self, measured: float) -> float:
        """1 within the trained range. Past it, the zoom that gives the median size, reached without a jump."""
        nearest_trained = min(max(measured, self.smallest), self.largest)
        steep_ramp = (nearest_trained / measured) ** 3
        to_median = self.radius / measured
        return min(steep_ramp, to_median) if measured < self.radius else max(steep_ramp, to_median)


@cache
def _rings(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's ring, in the top half of a picture, and the area within each whole ring."""
    y, x = np.indices((side // 2, side)) - (side - 1) / 2
    rings = np.hypot(x, y).astype(np.intp).ravel()
    return rings, np.bincount(rings)[: side // 2].cumsum()


def measure_radius(square: np.ndarray) -> float:
    """An estimate of the radius that holds 90 % of the central galaxy's light, as a share of the side.

    It is Petrosian's, as in SDSS, so it depends little on depth. Each pixel counts as the fainter of itself
    and its opposite across the centre: a galaxy is roughly symmetric there, and its neighbours are not.
    """
    half = len(square) // 2
    rings, area = _rings(len(square))
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
    symmetric = np.minimum(grey[:half], cv2.flip(grey, -1)[:half])
    sky = cv2.calcHist([symmetric], [0], None, [256], [0, 256]).cumsum().searchsorted(symmetric.size / 2)
    light = cv2.LUT(symmetric, _LIGHT[np.maximum(np.arange(256) - sky, 0)])
    radii, flux = np.arange(1, half + 1), np.bincount(rings, light.ravel())[:half].cumsum()

    def ring(total: np.ndarray) -> np.ndarray:
        return np.interp(1.25 * radii, radii, total) - np.interp(0.8 * radii, radii, total)

    faded = ring(flux) * area < PETROSIAN_RATIO * flux * ring(area)
    growth = flux[: 2 * radii[faded.argmax()]] if faded.any() else flux
    return CALIBRATION * float(np.interp(0.8 * growth[-1], growth, radii[: len(growth)])) / len(square)


def is_empty_sky(square: np.ndarray) -> bool:
    """Whether a picture is dark, and has nothing near its centre that stands out from its sky."""
    step = max(len(square) // 16, 1)
    sky = np.median(square[::step, ::step, 1])
    if sky > BRIGHTEST_SKY or centre(square)[..., 1].min() > sky + 3 * FAINTEST_SOURCE:  # the usual case, told quickly
        return False
    grey = cv2.GaussianBlur(square.mean(axis=2, dtype=np.float32), (0, 0), max(len(square) / 100, 1))
    return bool(central_share(grey, 0.12).max() - np.percentile(grey, 10) < FAINTEST_SOURCE)


def zoomed(square: np.ndarray, zoom: float, side: int) -> np.ndarray:
    """The cutout enlarged about its centre by `zoom`, as (side, side, 3). Sky fills what it lacks."""
    if zoom > 1:
        kept = len(square) - 2 * int(len(square) * (1 - 1 / zoom) / 2)
        return resize(central_square(square, kept), side, cv2.INTER_AREA if kept > side else cv2.INTER_LINEAR)
    margin = int(side * (1 - zoom) / 2)
    small = resize(square, side - 2 * margin)
    sky = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    return cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=sky.tolist())
