"""How a file becomes pixels. A checkpoint stores this, so that prediction repeats what training did."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import cv2
import numpy as np

from galaxyvote.errors import Unusable
from galaxyvote.images import arrays, centring, decoding, flags, geometry
from galaxyvote.images.flags import Flag
from galaxyvote.images.framing import MAX_ZOOM, Framing, measure_radius, zoomed
from galaxyvote.limits import COMPRESSIONS

if TYPE_CHECKING:
    from galaxyvote.images.fits import Planes

OVERSAMPLING = 1.8  # a jpeg decoded at a reduced size keeps this many times the pixels a side, or answers drift
RECOGNISABLE = 128  # pixels a side; with fewer, rounding drowns the sky by which a picture is known again

Stretch = Literal["auto", "survey", "survey-unconverted"]


class Position:
    """A place on the sky, which has yet to be cut out of its tile."""

    def cut(self, radius: float) -> dict[str | None, Planes]:
        """`radius` is the galaxy's, in the tile's pixels; NaN is measured."""
        raise NotImplementedError


# An encoded picture, pixels, a FITS file for each band, or a position.
Raw = bytes | np.ndarray | dict[str | None, bytes] | Position


@dataclass(frozen=True)
class Wanted:
    """What to measure besides the pixels."""

    signatures: bool = False
    flags: bool = False
    positions: bool = False


PIXELS_ALONE = Wanted()


@dataclass(frozen=True)
class _Decoded:
    square: np.ndarray  # (side, side, 3) uint8 RGB
    step: int  # how many stored pixels each one spans
    flags: Flag
    position: tuple[float, float] = (np.nan, np.nan)
    remark: str = ""


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (side, side, 3) uint8 RGB
    unframed: np.ndarray  # the same, before any zoom
    detailed: np.ndarray  # that, or a larger copy if it is too small to be recognised by
    radius: float = np.nan  # the radius that framing used, in the cutout's own pixels
    zoom: float = 1.0  # how much framing enlarged the galaxy
    flags: Flag = flags.NONE
    position: tuple[float, float] = (np.nan, np.nan)  # the RA and Dec of a FITS cutout's centre
    remark: str = ""  # what had to be assumed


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

    def picture(self, raw: Raw, radius: float = np.nan, wanted: Wanted = PIXELS_ALONE) -> Picture:
        """`radius` is the galaxy's, in the cutout's own pixels; NaN is measured."""
        if is_fits(raw):
            decoded = self._from_fits(raw, radius, wanted.positions)
        else:
            decoded = _from_colours(raw, round(OVERSAMPLING * self.side))
        square, stored_side = decoded.square, len(decoded.square) * decoded.step
        unframed = geometry.resize(square, self.side)
        _require_galaxy(unframed)
        detailed = unframed if self.side >= min(RECOGNISABLE, len(square)) else square
        plain = Picture(unframed, unframed, detailed, position=decoded.position, remark=decoded.remark)
        if not (self.framing or wanted.flags):
            return plain

        centre = centring.find(detailed)
        centred = unframed if self.framing else detailed
        if centre.movable:
            centred = centring.moved(centred, centre.offset)
        measured = measure_radius(centred)
        flagged = replace(plain, flags=decoded.flags | flags.of_the_source(centre, measured, stored_side))
        if not (self.framing and centre.has_source):
            return flagged

        if centre.movable and not self.framing.recentres:
            centred, measured = unframed, measure_radius(unframed)
        if radius > 0:
            zoom = self.framing.radius * stored_side / radius
        else:
            radius, zoom = measured * stored_side, self.framing.zoom(measured)
        may_be_a_star = self.framing.recentres and Flag.UNRESOLVED in flagged.flags
        if zoom == 1 or (zoom > 1 and may_be_a_star):  # enlarged, it would pass for a galaxy
            return replace(flagged, pixels=centred, radius=radius)
        zoom = float(np.clip(zoom, 1 / MAX_ZOOM, MAX_ZOOM))
        if decoded.step > 1 and zoom > 1 and not is_fits(raw):
            square = _from_colours(raw, None).square
        if centre.movable and self.framing.recentres:
            square = centring.moved(square, centre.offset)
        return replace(flagged, pixels=zoomed(square, zoom, self.side), radius=radius, zoom=zoom)

    def _from_fits(self, raw: Any, radius: float, located: bool) -> _Decoded:
        # astropy is slow to import
        from galaxyvote.images import alignment, coordinates, filters, fits, stretch, survey_colours

        if isinstance(raw, Position):
            files, located = raw.cut(radius), False
        else:
            files = {band: fits.read(file) for band, file in (raw if isinstance(raw, dict) else {None: raw}).items()}
        bands, remark = fits.by_band(files, self.bands, self.bands_overrule), ""
        planes = list(bands.values())
        if self.stretch == "auto":
            square, step = stretch.picture(alignment.aligned(planes))
            if len(bands) > 1 and not all(map(filters.wavelength, bands)):
                remark = "Taking the planes of a FITS file that names no known bands from blue to red; see --bands."
        else:
            square, step = geometry.central_square(survey_colours.picture(bands, self.stretch == "survey")), 1
        found = flags.NONE
        for plane in planes:
            found |= flags.of_fluxes(plane.values, plane.keyword("SATURATE", "SATLEVEL"))
        position = coordinates.centre(alignment.reference_of(planes)) if located else (np.nan, np.nan)
        return _Decoded(square, step, found, position, remark)


def is_fits(raw: Raw) -> bool:
    return raw.startswith((b"SIMPLE", *COMPRESSIONS)) if isinstance(raw, bytes) else not isinstance(raw, np.ndarray)


def _from_colours(raw: Any, at_least: int | None) -> _Decoded:
    pixels, step = (arrays.to_rgb(raw), 1) if isinstance(raw, np.ndarray) else decoding.decode(raw, at_least)
    return _Decoded(geometry.central_square(pixels), step, flags.of_colours(pixels))


def _require_galaxy(square: np.ndarray) -> None:
    """Refuse a picture on which any answer would be a guess."""
    _, spread = cv2.meanStdDev(square)
    if spread.max() < 0.5:
        raise Unusable("the cutout is blank")
    if spread.min() < 0.02 * spread.max():
        raise Unusable(f"the cutout lacks a band: its {('red', 'green', 'blue')[spread.argmin()]} is flat")
    centre = geometry.centre(square)
    if centre.max() <= 4 and centre.mean() <= np.median(square) / 8:  # empty sky can be as dark, but is so all over
        raise Unusable("the centre of the cutout is masked")
