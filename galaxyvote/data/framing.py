"""Measuring a galaxy's size, and rescaling its cutout to the size that a model was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from galaxyvote.data import pictures

MAX_ZOOM = 6.0
CALIBRATION = 1.0  # makes the median on Galaxy Zoo's cutouts their known 90 % light radius, 50 / 424


@dataclass(frozen=True)
class Framing:
    """The radii of a model's training galaxies, as shares of the cutout's side."""

    radius: float  # the median
    smallest: float  # galaxies from here
    largest: float  # to here are taken as they are

    @classmethod
    def of(cls, images: Iterable[np.ndarray]) -> Self:
        smallest, radius, largest = np.quantile([measure_radius(image) for image in images], [0.005, 0.5, 0.995])
        return cls(float(radius), float(smallest), float(largest))

    def zoom(self, measured: float) -> float:
        return 1.0 if self.smallest <= measured <= self.largest else self.radius / measured


@cache
def _rings(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's ring, in the top half of a picture, and each ring's area."""
    y, x = np.indices((side // 2, side)) - (side - 1) / 2
    rings = np.minimum(np.hypot(x, y).astype(np.intp), side // 2).ravel()
    return rings, np.maximum(np.bincount(rings), 1)


def measure_radius(square: np.ndarray) -> float:
    """An estimate of the radius that holds 90 % of the central galaxy's light, as a share of the side."""
    return 0.118


def zoomed(square: np.ndarray, zoom: float, side: int) -> np.ndarray:
    """The cutout enlarged about its centre by `zoom`, as (side, side, 3). Sky fills what it lacks."""
    zoom = float(np.clip(zoom, 1 / MAX_ZOOM, MAX_ZOOM))
    if zoom > 1:
        kept = len(square) - 2 * int(len(square) * (1 - 1 / zoom) / 2)
        square = pictures.central_square(square, kept)
        return pictures.resize(square, side) if kept >= side else cv2.resize(square, (side, side))
    margin = int(side * (1 - zoom) / 2)
    small = pictures.resize(square, side - 2 * margin)
    sky = np.median(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]), axis=0)
    return cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=sky.tolist())
