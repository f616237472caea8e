"""Measuring a galaxy's size, and rescaling its cutout to the size that a model was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from galaxyvote.images.geometry import central_square, resize

MAX_ZOOM = 6.0
TOLERATED = (0.65, 1.85)  # times the median radius: the measurement's own scatter on well-framed cutouts
PETROSIAN_RATIO = 0.2
CALIBRATION = 1.137  # makes the median on Galaxy Zoo's cutouts their known 90 % light radius, 50 / 424
_LIGHT = np.arange(256) ** 1.5  # roughly undoes a picture's stretch


@dataclass(frozen=True)
class Framing:
    """The radii of a model's training galaxies, as shares of the cutout's side."""

    radius: float  # the median
    smallest: float  # galaxies from here
    largest: float  # to here are taken as they are
    recentres: bool = False  # whether a galaxy a little off centre is moved there, and a star keeps its size

    @classmethod
    def of(cls, images: Iterable[np.ndarray]) -> Self:
        smallest, radius, largest = np.quantile([measure_radius(image) for image in images], [0.01, 0.5, 0.99])
        smallest = min(smallest, TOLERATED[0] * radius)
        largest = max(largest, TOLERATED[1] * radius)
        return cls(float(radius), float(smallest), float(largest), recentres=True)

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
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
    symmetric = np.minimum(grey[:half], cv2.flip(grey, -1)[:half])
    sky = cv2.calcHist([symmetric], [0], None, [256], [0, 256]).cumsum().searchsorted(symmetric.size / 2)
    light = cv2.LUT(symmetric, _LIGHT[np.maximum(np.arange(256) - sky, 0)])
    return CALIBRATION * growth_radius(light, 0.8) / len(square)


def growth_radius(light: np.ndarray, share: float) -> float:
    """The radius, in pixels, that holds this share of the Petrosian flux. `light` is the top half of a square."""
    half, side = light.shape
    rings, area = _rings(side)
    radii, flux = np.arange(1, half + 1), np.bincount(rings, light.ravel())[:half].cumsum()

    def ring(total: np.ndarray) -> np.ndarray:
        return np.interp(1.25 * radii, radii, total) - np.interp(0.8 * radii, radii, total)

    faded = ring(flux) * area < PETROSIAN_RATIO * flux * ring(area)
    growth = flux[: 2 * radii[faded.argmax()]] if faded.any() else flux
    return float(np.interp(share * growth[-1], growth, radii[: len(growth)]))


def zoomed(square: np.ndarray, zoom: float, side: int) -> np.ndarray:
    """The cutout enlarged about its centre by `zoom`, as (side, side, 3). Sky fills what it lacks."""
    if zoom > 1:
        kept = len(square) - 2 * int(len(square) * (1 - 1 / zoom) / 2)
        return resize(central_square(square, kept), side, cv2.INTER_AREA if kept > side else cv2.INTER_LINEAR)
    margin = int(side * (1 - zoom) / 2)
    small = resize(square, side - 2 * margin)
    sky = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    return cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=sky.tolist())
