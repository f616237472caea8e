"""Bringing a galaxy's bands onto one pixel grid, by their WCS."""

import cv2
import numpy as np

from galaxyvote.errors import Unreadable
from galaxyvote.images import coordinates
from galaxyvote.images.fits import Plane
from galaxyvote.images.geometry import central_share, centre


def reference_of(planes: list[Plane]) -> Plane:
    """The largest, or the middle one."""
    return max([planes[len(planes) // 2], *planes], key=lambda plane: plane.values.size)


def aligned(planes: list[Plane]) -> list[np.ndarray]:
    """Their values on the grid of their reference. NaN where a band does not reach."""
    return [_on_the_grid(plane, reference_of(planes)) for plane in planes]


def _on_the_grid(plane: Plane, reference: Plane) -> np.ndarray:
    if plane.aligned or coordinates.same_grid(plane, reference):
        return plane.values
    resampled = _resampled(plane, reference)
    if plane.values.shape == reference.values.shape:  # some tools cut each band out, and keep its whole frame's WCS
        return max(plane.values, resampled, key=lambda values: _likeness(values, reference.values))
    if np.isnan(centre(resampled)).all():
        raise Unreadable("by their WCS, its bands show different parts of the sky")
    return resampled


def _likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation of their middles, smoothed so that interpolation's own smoothing is no advantage."""
    middles = [np.array(central_share(values, 0.5), np.float64) for values in (one, other)]
    known = np.isfinite(middles[0] + middles[1])
    if known.mean() < 0.5:
        return -1.0
    smoothed = [cv2.GaussianBlur(np.where(known, it - np.median(it[known]), 0), (0, 0), 1.5) for it in middles]
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num(np.corrcoef(smoothed[0].ravel(), smoothed[1].ravel())[0, 1]))


def _resampled(plane: Plane, reference: Plane) -> np.ndarray:
    """Across a cutout, one grid maps to the other by a straight transform, which three points fix."""
    height, width = reference.values.shape
    points = np.array([[0.5, 0.75], [0.25, 0.25], [0.75, 0.25]]) * (width, height)
    own, target = coordinates.grid(plane), coordinates.grid(reference)
    if not (own and target):
        raise Unreadable("its bands are on different grids, and have no WCS to align them by")
    mapped = np.column_stack(own.world_to_pixel(target.pixel_to_world(*points.T)))
    matrix = np.linalg.solve(np.column_stack([points, np.ones(3)]), mapped).T
    values, flags = plane.values.astype(np.float32), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, matrix, (width, height), flags=flags, borderValue=np.nan)
