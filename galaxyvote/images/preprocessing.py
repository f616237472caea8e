"""How a file becomes pixels. A checkpoint stores this, so that prediction repeats what training did."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import cv2
import numpy as np

from galaxyvote import progress
from galaxyvote.errors import Unusable
from galaxyvote.images import arrays, decoding, geometry
from galaxyvote.images.framing import MAX_ZOOM, Framing, is_empty_sky, measure_radius, zoomed
from galaxyvote.limits import COMPRESSIONS

OVERSAMPLING = 1.8  # a jpeg decoded at a reduced size keeps this many times the pixels a side, or answers drift
RECOGNISABLE = 128  # pixels a side; with fewer, rounding drowns the sky by which a picture is known again

Stretch = Literal["auto", "survey", "survey-unconverted"]
Raw = bytes | np.ndarray | dict[str | None, bytes]  # an encoded picture, pixels, or a FITS file for each band


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (side, side, 3) uint8 RGB
    unframed: np.ndarray  # the same, before any zoom
    detailed: np.ndarray  # that, or a larger copy if it is too small to be recognised by
    radius: float = np.nan  # the radius that framing used, in the cutout's own pixels
    zoom: float = 1.0  # how much framing enlarged the galaxy


@dataclass(frozen=True)
class Preprocessing:
    side: int
    bands: str | None = None  # the order of a FITS cube's planes
    bands_overrule: bool = False  # whether that order holds even against the file's own header
    stretch: Stretch = "auto"  # how FITS fluxes become colours: by the cutout itself, or as its survey would
    framing: Framing | None = None  # the galaxy sizes to keep to; None takes cutouts as they are

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**{**stored, "framing": stored["framing"] and Framing(**stored["framing"])})

    def overruled(self, bands: str | None, stretch: Stretch | None) -> Self:
        """With whichever of these the user gives for the files at hand."""
        stretched = replace(self, stretch=stretch or self.stretch)
        return replace(stretched, bands=bands, bands_overrule=True) if bands else stretched

    def picture(self, raw: Raw, radius: float = np.nan) -> Picture:
        """`radius` is the galaxy's, in the cutout's own pixels; NaN is measured."""
        square, step = self._square(raw, round(OVERSAMPLING * self.side))
        pixels = geometry.resize(square, self.side)
        _require_galaxy(pixels)
        detailed = pixels if self.side >= min(RECOGNISABLE, len(square)) else square
        if self.framing is None:
            return Picture(pixels, pixels, detailed)
        if is_empty_sky(pixels):  # there is no galaxy to frame
            raise Unusable("there is no source at the centre of the cutout")
        stored_side = len(square) * step
        if radius > 0:
            zoom = self.framing.radius * stored_side / radius
        else:
            measured = measure_radius(pixels)
            radius, zoom = measured * stored_side, self.framing.zoom(measured)
        if zoom == 1:
            return Picture(pixels, pixels, detailed, radius)
        zoom = float(np.clip(zoom, 1 / MAX_ZOOM, MAX_ZOOM))
        if step > 1 and zoom > 1:
            square, _ = self._square(raw, None)
        return Picture(zoomed(square, zoom, self.side), pixels, detailed, radius, zoom)

    def _square(self, raw: Raw, at_least: int | None) -> tuple[np.ndarray, int]:
        if isinstance(raw, np.ndarray):
            pixels, step = arrays.to_rgb(raw), 1
        elif isinstance(raw, dict) or raw.startswith((b"SIMPLE", *COMPRESSIONS)):
            pixels, step = self._from_fits(raw if isinstance(raw, dict) else {None: raw})
        else:
            pixels, step = decoding.decode(raw, at_least)
        return geometry.central_square(pixels), step

    def _from_fits(self, files: dict[str | None, bytes]) -> tuple[np.ndarray, int]:
        from galaxyvote.images import filters, fits, stretch, survey_colours  # astropy is slow to import

        bands = fits.read_bands(files, self.bands, self.bands_overrule)
        if self.stretch != "auto":
            return survey_colours.picture(bands, converting=self.stretch == "survey"), 1
        if len(bands) > 1 and not all(map(filters.wavelength, bands)):
            progress.note_once(
                "Taking the planes of a FITS file that names no known bands from blue to red; see --bands."
            )
        return stretch.picture(list(bands.values()))


def _require_galaxy(square: np.ndarray) -> None:
    """Refuse a picture on which any answer would be a guess."""
    _, spread = cv2.meanStdDev(square)
    if spread.max() < 0.5:
        raise Unusable("the cutout is blank")
    if spread.min() < 0.02 * spread.max():
        raise Unusable(f"the cutout lacks a band: its {('red', 'green', 'blue')[spread.argmin()]} is flat")
    if geometry.centre(square).max() <= 4:
        raise Unusable("the centre of the cutout is masked")
