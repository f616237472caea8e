"""Bringing a galaxy's bands onto one pixel grid, by their WCS."""

import threading

import cv2
import numpy as np

from galaxyvote.errors import Unreadable
from galaxyvote.images.fits import Plane
from galaxyvote.images.geometry import central_share, centre

_GRID_KEYWORDS = "CRVAL1 CRVAL2 CRPIX1 CRPIX2 CDELT1 CDELT2 CD1_1 CD1_2 CD2_1 CD2_2 PC1_1 PC1_2 PC2_1 PC2_2"
_PARSING = threading.Lock()  # wcslib's parser is not safe among threads


def aligned(planes: list[Plane]) -> list[np.ndarray]:
    """Their values on the grid of the largest, or of the middle one. NaN where a band does not reach."""
    middle = len(planes) // 2
    reference = max([planes[middle], *planes], key=lambda plane: plane.values.size)
    return [_on_the_grid(plane, reference) for plane in planes]


def _on_the_grid(plane: Plane, reference: Plane) -> np.ndarray:
    if _same_grid(plane, reference):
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


def _same_grid(one: Plane, other: Plane) -> bool:
    if one.values.shape != other.values.shape:
        return False
    placed = "CTYPE1" in one.header and "CTYPE1" in other.header and one.header is not other.header
    return not placed or all(one.header.get(name) == other.header.get(name) for name in _GRID_KEYWORDS.split())


def _resampled(plane: Plane, reference: Plane) -> np.ndarray:
    """Across a cutout, one grid maps to the other by a straight transform, which three points fix."""
    from astropy.wcs import WCS

    height, width = reference.values.shape
    points = np.array([[0.5, 0.75], [0.25, 0.25], [0.75, 0.25]]) * (width, height)
    try:
        with _PARSING:
            own, target = (WCS(it.header, naxis=2) for it in (plane, reference))
            if not (own.has_celestial and target.has_celestial):
                raise Unreadable("its bands differ in size, and have no WCS to align them by")
            mapped = np.column_stack(own.world_to_pixel(target.pixel_to_world(*points.T)))
    except (ValueError, MemoryError, RuntimeError) as error:
        raise Unreadable(f"its bands cannot be aligned by their WCS ({str(error).strip().splitlines()[-1]})") from None
    matrix = np.linalg.solve(np.column_stack([points, np.ones(3)]), mapped).T
    values, flags = plane.values.astype(np.float32), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, matrix, (width, height), flags=flags, borderValue=np.nan)
