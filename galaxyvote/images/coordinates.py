"""Where a FITS plane lies on the sky."""

import threading

import numpy as np
from astropy.wcs import WCS

from galaxyvote.images.fits import Plane

_GRID_KEYWORDS = "CRVAL1 CRVAL2 CRPIX1 CRPIX2 CDELT1 CDELT2 CD1_1 CD1_2 CD2_1 CD2_2 PC1_1 PC1_2 PC2_1 PC2_2"
_PARSING = threading.Lock()  # wcslib's parser is not safe among threads


def grid(plane: Plane) -> WCS | None:
    """None if its header has no WCS that can be read."""
    if "CTYPE1" not in plane.header:
        return None
    header = plane.header.copy()
    for name in ("CPDIS1", "CPDIS2", "D2IMDIS1", "D2IMDIS2", "D2IMFILE"):  # fractions of a pixel, kept in other HDUs
        header.remove(name, ignore_missing=True)
    try:
        with _PARSING:
            found = WCS(header, naxis=2)
    except ValueError, MemoryError, RuntimeError, KeyError, TypeError:
        return None
    return found if found.has_celestial else None


def same_grid(one: Plane, other: Plane) -> bool:
    if one.values.shape != other.values.shape:
        return False
    placed = "CTYPE1" in one.header and "CTYPE1" in other.header and one.header is not other.header
    return not placed or all(one.header.get(name) == other.header.get(name) for name in _GRID_KEYWORDS.split())


def centre(plane: Plane) -> tuple[float, float]:
    """Its RA and Dec in degrees, or NaN."""
    if not (found := grid(plane)):
        return np.nan, np.nan
    height, width = plane.values.shape
    place = found.pixel_to_world((width - 1) / 2, (height - 1) / 2).icrs
    return float(place.ra.deg), float(place.dec.deg)
