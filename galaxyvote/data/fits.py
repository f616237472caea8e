"""FITS cutouts, turned into the colour picture that their survey would show."""

import io
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from astropy.io import fits

from galaxyvote.data.limits import MAX_PLANES, TooLarge, gunzipped
from galaxyvote.data.pictures import Unreadable, Unusable, centre, require_size

SOFTENING = 20  # Q of Lupton et al. (2004)
_DAMAGE = (OSError, ValueError, TypeError, EOFError, KeyError, zlib.error, fits.VerifyError)


@dataclass(frozen=True)
class ColourMapping:
    bands: str  # for red, green and blue
    scales: tuple[float, float, float]
    offset: float

    def picture(self, fluxes: np.ndarray) -> np.ndarray:
        """(height, width, 3) nanomaggies per pixel to uint8 RGB."""
        scaled = np.maximum(0, fluxes * np.array(self.scales, np.float32) + self.offset)
        intensity = np.maximum(scaled.mean(axis=2, keepdims=True), 1e-6)
        stretched = scaled * (np.arcsinh(SOFTENING * intensity) / (SOFTENING**0.5 * intensity))
        return np.rint(np.clip(stretched, 0, 1) * 255).astype(np.uint8)


LEGACY_SURVEYS = ColourMapping("zrg", (2.2, 3.4, 6.0), 0.03)
SDSS = ColourMapping("irg", (1.0, 1.5, 2.5), 0.02)


def decode(files: dict[str | None, bytes], bands: str | None = None) -> np.ndarray:
    """(height, width, 3) uint8, top row first, from {None: a cube} or {band: its file}.

    `bands` names a cube's planes in order, in place of its header.
    """
    planes: dict[str, np.ndarray] = {}
    for band, encoded in files.items():
        images, header_bands, header = _read(encoded)
        names = band or bands or header_bands
        if len(images) == 1 and len(names) <= 1 and len(files) == 1:
            raise Unusable("the cutout lacks a band: it has one plane, and a colour picture needs three")
        if len(names) != len(images):
            named = f"{len(names)} bands are named ({names})" if names else "its header names no bands"
            raise Unreadable(f"it has {len(images)} planes, but {named}; give their order, as in --bands grz")
        planes |= dict(zip(names, images, strict=True))

    from_sdss = "sdss" in f"{header.get('SURVEY')} {header.get('TELESCOP')}".lower() or "u" in planes
    mapping = SDSS if "i" in planes and (from_sdss or "z" not in planes) else LEGACY_SURVEYS
    for band in mapping.bands:
        if band not in planes or not np.nan_to_num(planes[band]).any():
            empty = not any(np.nan_to_num(plane).any() for plane in planes.values())
            raise Unusable("the cutout is blank" if empty else f"the cutout lacks a band: {band}")
    if len({planes[band].shape for band in mapping.bands}) > 1:
        raise Unreadable("its bands differ in size")
    fluxes = np.dstack([planes[band] for band in mapping.bands])[::-1]  # FITS starts with the bottom row
    missing = ~np.isfinite(fluxes) | (fluxes == 0)
    if centre(missing).mean(axis=(0, 1)).max() > 0.3:
        raise Unusable("the centre of the cutout is masked")
    return mapping.picture(_patched(fluxes))


def _patched(fluxes: np.ndarray) -> np.ndarray:
    """Fill bad pixels from their neighbours, and wider gaps with sky."""
    good = np.isfinite(fluxes)
    if good.all():
        return fluxes
    known = np.where(good, fluxes, 0)
    around = cv2.blur(known, (3, 3)) / np.maximum(cv2.blur(good.astype(np.float32), (3, 3)), 0.1)
    return np.where(good, fluxes, around)


def is_table(path: Path) -> bool:
    try:
        file = io.BytesIO(gunzipped(path.read_bytes())) if path.suffix.lower() == ".gz" else path
        with warnings.catch_warnings(action="ignore"), fits.open(file) as hdus:
            return not any(hdu.is_image and len(hdu.shape) > 1 for hdu in hdus) and len(hdus) > 1
    except _DAMAGE:
        return False  # it will be reported with the other unreadable pictures


def _read(encoded: bytes) -> tuple[list[np.ndarray], str, fits.Header]:
    """A file's float32 planes, the bands that its headers name, and its first header."""
    planes: list[np.ndarray] = []
    bands = ""
    try:
        file = io.BytesIO(encoded if encoded.startswith(b"SIMPLE") else gunzipped(encoded))
        with warnings.catch_warnings(action="ignore"), fits.open(file) as hdus:
            first = hdus[0].header
            for hdu in hdus:
                if not hdu.is_image or len(hdu.shape) not in (2, 3):
                    continue
                header, count = hdu.header, hdu.shape[0] if len(hdu.shape) == 3 else 1
                require_size(*hdu.shape[-2:])
                if len(planes) + count > MAX_PLANES:
                    raise Unreadable(f"it has over {MAX_PLANES} planes; a cube is (bands, height, width)")
                planes += list(np.asarray(hdu.data, np.float32).reshape(count, *hdu.shape[-2:]))
                if count > 1:  # later cubes hold variances or masks
                    header = {**first, **header}
                    listed = header.get("BANDS") or "".join(header.get(f"BAND{i}", "") for i in range(count))
                    return planes[-count:], "".join(filter(str.isalpha, listed.lower())), first
                band = str(header.get("BAND") or header.get("FILTER") or hdu.name).lower().split()[:1]
                if band and len(band[0]) == 1:
                    bands += band[0]
                elif bands:  # a variance or mask beside a named band
                    planes.pop()
    except TooLarge as error:
        raise Unreadable(str(error)) from None
    except _DAMAGE:
        raise Unreadable("the FITS file is corrupt or truncated") from None
    if not planes:
        raise Unreadable("the FITS file holds no image")
    return planes, bands, first
