"""FITS fluxes as the colour picture that the Legacy Surveys' viewer would show (Lupton et al. 2004)."""

from dataclasses import dataclass

import numpy as np
from astropy import units

from galaxyvote.errors import Unreadable, Unusable
from galaxyvote.images import filters
from galaxyvote.images.fits import Plane
from galaxyvote.images.geometry import centre
from galaxyvote.images.stretch import patched

SOFTENING = 20  # Lupton's Q
STRIP_ROWS = 256  # coloured at a time, so that a large picture needs little more memory than its file

# What a cutout without its sky can hold, in nanomaggies a pixel.
BRIGHTEST_SKY = 0.25
FAINTEST_PEAK = 0.003


@dataclass(frozen=True)
class ColourMapping:
    bands: str  # for red, green and blue
    scales: tuple[float, float, float]
    offset: float

    def colours(self, fluxes: np.ndarray) -> np.ndarray:
        """(height, width, 3) nanomaggies per pixel to uint8 RGB."""
        scaled = np.maximum(0, fluxes * np.array(self.scales, np.float32) + self.offset)
        intensity = np.maximum(scaled.mean(axis=2, keepdims=True), 1e-6)
        stretched = scaled * (np.arcsinh(SOFTENING * intensity) / (SOFTENING**0.5 * intensity))
        return np.rint(np.clip(stretched, 0, 1) * 255).astype(np.uint8)


LEGACY_SURVEYS = ColourMapping("zrg", (2.2, 3.4, 6.0), 0.03)
SDSS = ColourMapping("irg", (1.0, 1.5, 2.5), 0.02)


def picture(bands: dict[str, Plane], converting: bool) -> np.ndarray:
    """(height, width, 3) uint8, with the top row first. Unless `converting`, any values are taken for nanomaggies."""
    if len(bands) == 1:
        raise Unusable("the cutout lacks a band: it has one plane, and a survey's colours need three")
    if not all(map(filters.wavelength, bands)):
        raise Unreadable(f"its header does not name its {len(bands)} bands; give their order, as in --bands grz")
    mapping = _mapping(bands)
    empty = {band for band, plane in bands.items() if not (abs(plane.values) > 0).any()}
    if len(empty) == len(bands):
        raise Unusable("the cutout is blank")
    if lacking := [band for band in mapping.bands if band not in bands or band in empty]:
        raise Unusable(f"the cutout lacks a band: {lacking[0]}")
    planes = [bands[band] for band in mapping.bands]
    if len({plane.values.shape for plane in planes}) > 1:
        raise Unreadable("its bands differ in size")
    for plane in planes:
        if np.mean(~(abs(centre(plane.values)) > 0)) > 0.3:
            raise Unusable("the centre of the cutout is masked")
    factors = [_nanomaggies_per_unit(plane) if converting else 1.0 for plane in planes]
    if converting:
        _require_nanomaggies(planes[1], factors[1])

    height, width = planes[0].values.shape
    pixels = np.empty((height, width, 3), np.uint8)
    for start in range(0, height, STRIP_ROWS):
        above = min(start, 1)  # patching looks one row past each end of the strip
        rows = slice(start - above, start + STRIP_ROWS + 1)
        strips = [plane.values[rows] * factor for plane, factor in zip(planes, factors, strict=True)]
        fluxes = patched(np.stack(strips, axis=2, dtype=np.float32))
        pixels[start : start + STRIP_ROWS] = mapping.colours(fluxes[above : above + STRIP_ROWS])
    return pixels[::-1]


def _mapping(bands: dict[str, Plane]) -> ColourMapping:
    header = list(bands.values())[-1].primary
    from_sdss = "sdss" in f"{header.get('SURVEY')} {header.get('TELESCOP')}".lower() or "u" in bands
    return SDSS if "i" in bands and (from_sdss or "z" not in bands) else LEGACY_SURVEYS


def _nanomaggies_per_unit(plane: Plane) -> float:
    """From the header's unit of flux or its zero point. Without either, the values are taken for nanomaggies."""
    name = str(plane.keyword("BUNIT") or "").strip()
    if "mag" in name.lower() and name.lower().startswith("n"):
        return 1.0
    unit = units.Unit(name.replace("nanoJansky", "nJy"), parse_strict="silent")
    if unit.is_equivalent(units.Jy):
        return unit.to(units.Jy) / 3.631e-6
    if isinstance(zero_point := plane.keyword("MAGZERO", "MAGZP", "ZP"), int | float):
        return 10 ** (-0.4 * (zero_point - 22.5))
    if isinstance(zero_flux := plane.keyword("FLUXMAG0"), int | float) and zero_flux > 0:
        return 1e9 / zero_flux
    if name:
        raise Unreadable(f"its unit is {name}, and its header has no zero point, such as MAGZERO, to convert it")
    return 1.0


def _require_nanomaggies(plane: Plane, factor: float) -> None:
    step = max(len(plane.values) // 64, 1)
    sample = plane.values[::step, ::step]
    sample = sample[np.isfinite(sample)] * factor
    if not len(sample):
        raise Unusable("the cutout is masked")
    faintest, sky = np.partition(sample, [len(sample) // 50, len(sample) // 5])[[len(sample) // 50, len(sample) // 5]]
    if sky > BRIGHTEST_SKY or faintest < -2 * BRIGHTEST_SKY or sample.max() < FAINTEST_PEAK:
        raise Unreadable(
            f"its values ({faintest:.3g} to {sample.max():.3g}) cannot be nanomaggies without the sky; "
            "subtract the sky, and name the unit in BUNIT or the zero point in MAGZERO"
        )
