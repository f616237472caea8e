"""The science planes of FITS files, by band."""

import io
import math
import re
import warnings
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from astropy.io import fits
from astropy.utils.exceptions import AstropyWarning

from galaxyvote.errors import Unreadable
from galaxyvote.images import filters
from galaxyvote.limits import MAX_PLANES, inflated, require_size

DAMAGE = (OSError, ValueError, TypeError, EOFError, KeyError, zlib.error, fits.VerifyError)

# Words that mark a plane as something other than the image, in its name or its IMAGETYP.
_NOT_SCIENCE = re.compile(
    r"(?<![A-Z])(WHT|WGT|WEIGHT|(I|INV)?VAR(IANCE)?|ERR(OR)?|RMS|SIGMA|NOISE|UNC(ERT(AINTY)?)?|(BIT)?MASK(BITS)?|MSK|FLAG"
    r"|DQ|CTX|CON(TEXT)?|PSF|SEG(MENTATION)?|N?EXP(TIME)?|AREA|BKG)(S|MAP)?(?![A-Z])"
)

_BAND_KEYWORDS = ("BAND", "FILTER", "FILTER1", "FILTER2", "FPA.FILTER")

# Real headers break the standard in many harmless ways. A filter for each file would not be safe among threads.
warnings.filterwarnings("ignore", category=AstropyWarning, module=r"astropy\.(io\.fits|wcs)")


@dataclass(frozen=True)
class Plane:
    values: Any  # (height, width), with the bottom row first; a tile's are on disk
    header: fits.Header
    primary: fits.Header
    aligned: bool = False  # whether it was cut to the other bands' grid, which its header then does not describe

    def keyword(self, *names: str) -> Any:
        """The first of these that the plane's own header has, or else its file's."""
        found = (header[name] for header in (self.header, self.primary) for name in names if name in header)
        return next(found, None)


Planes = tuple[list[Plane], list[str]]  # a file's images, and the bands that its headers name


def holds_only_tables(file: IO[bytes]) -> bool:
    try:
        with fits.open(file) as hdus:
            return not any(hdu.is_image and len(hdu.shape) > 1 for hdu in hdus) and len(hdus) > 1
    except DAMAGE:
        return False  # it will be reported with the other unreadable pictures


def by_band(files: dict[str | None, Planes], order: str | None, overrule: bool) -> dict[str, Plane]:
    """From blue to red, out of {None: a file of all the bands} or {band: its file}. An unnamed band gets a number.

    `order` names the planes of a file whose header does not, or of any if it is to `overrule` the header.
    """
    bands: dict[str, Plane] = {}
    for band, (planes, names) in files.items():
        if band and (len(planes) == 1 or not names):
            planes, names = planes[:1], [band]
        elif order and len(planes) > 1 and (overrule or not names):
            names = filters.bands(order)
        if names and len(names) != len(planes):
            raise Unreadable(
                f"it has {len(planes)} planes, but {len(names)} bands are named ({','.join(names)}); "
                "give their order, as in --bands grz"
            )
        if len(set(names)) < len(names):
            raise Unreadable(f"it has several images in one band ({' '.join(names)}); keep one of each")
        bands |= dict(zip(names or map(str, range(len(planes))), planes, strict=True))
    if all(map(filters.wavelength, bands)):
        return dict(sorted(bands.items(), key=lambda item: filters.wavelength(item[0]) or 0))
    return bands


def read(encoded: bytes) -> Planes:
    def values(hdu: Any) -> np.ndarray:
        require_size(*hdu.shape[-2:])
        return linear(hdu.data, hdu.header).reshape(-1, *hdu.shape[-2:])

    try:
        with fits.open(io.BytesIO(inflated(encoded))) as hdus:
            return science_planes(hdus, values)
    except DAMAGE:
        raise Unreadable("the FITS file is corrupt or truncated") from None


def science_planes(hdus: fits.HDUList, values: Callable[[Any], Iterable[Any]]) -> Planes:
    """Without weights and masks. `values` gives those of each plane of an HDU."""
    planes: list[Plane] = []
    bands: list[str] = []
    for hdu in filter(_is_science, hdus):
        count = math.prod(hdu.shape[:-2])
        if len(planes) + count > MAX_PLANES:
            raise Unreadable(f"it has over {MAX_PLANES} planes; a cube is (bands, height, width)")
        new = [Plane(layer, hdu.header, hdus[0].header) for layer in values(hdu)]
        if count > 1:  # later cubes hold variances or masks
            return new, _cube_bands(new[0], count)
        if band := _band(hdu):
            bands.append(band)
        if band or not bands:  # an unnamed plane beside a named band is its variance or mask
            planes += new
    if not planes:
        raise Unreadable("the FITS file holds no image")
    return planes, bands


def _is_science(hdu: Any) -> bool:
    if not hdu.is_image or len(hdu.shape) < 2:
        return False
    return not _NOT_SCIENCE.search(f"{hdu.name} {hdu.header.get('IMAGETYP', '')}".upper())


def linear(values: np.ndarray, header: Any) -> np.ndarray:
    """Pan-STARRS stores whole skycells as integers on an arcsinh scale."""
    if "BSOFTEN" in header and header["BITPIX"] > 0:
        return header.get("BOFFSET", 0) + 2 * header["BSOFTEN"] * np.sinh(values / 1.0857)
    return values


def _band(hdu: Any) -> str | None:
    written = [hdu.header.get(keyword, "") for keyword in _BAND_KEYWORDS]
    return next(filter(None, (filters.band(str(name)) for name in (*written, hdu.name))), None)


def _cube_bands(plane: Plane, count: int) -> list[str]:
    one_by_one = ",".join(str(plane.keyword(f"BAND{index}") or "") for index in range(count + 1))
    return filters.bands(str(plane.keyword("BANDS", "FILTERS") or one_by_one))
