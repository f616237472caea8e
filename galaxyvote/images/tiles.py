"""Cutting a galaxy out of FITS images that may be far larger than memory, sized as Galaxy Zoo's cutouts are."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from astropy.io import fits
from astropy.nddata import NoOverlapError, overlap_slices

from galaxyvote.errors import Unreadable
from galaxyvote.images.fits import DAMAGE, Planes, linear
from galaxyvote.images.framing import growth_radius
from galaxyvote.images.geometry import central_share, central_square, centre
from galaxyvote.images.preprocessing import Position

RADII_ACROSS = 8.48  # a cutout's side, in radii that hold 90 % of the galaxy's light
SMALLEST, FIRST, LARGEST = 60, 160, 4096  # pixels a side: of a cutout, and of the first look at a source
MEASURED = 640  # pixels a side; a wider look is binned to this, which bounds the memory
SHARE = 0.8  # of the flux. Stretched, a galaxy then has the size in its cutout that Galaxy Zoo's have
DETECTION = 5  # times the noise in the mean of a source's central pixels
_DECOMPRESSING = threading.Lock()  # astropy does it through one file position


@dataclass(frozen=True)
class _Uncompressed:
    """An HDU's pixels, read a row at a time. Mapping the file is slower, and what was cut would count as our memory."""

    file: BinaryIO
    start: int
    shape: tuple[int, ...]
    kind: np.dtype

    def __getitem__(self, index: tuple[Any, ...]) -> np.ndarray:
        *layer, rows, columns = index
        size, descriptor = self.kind.itemsize, self.file.fileno()
        first = self.start + size * int(np.ravel_multi_index((*layer, rows.start, columns.start), self.shape))
        height, width, stride = rows.stop - rows.start, columns.stop - columns.start, size * self.shape[-1]
        lines = [os.pread(descriptor, size * width, place) for place in range(first, first + height * stride, stride)]
        return np.frombuffer(b"".join(lines), self.kind).reshape(height, width)


@lru_cache(maxsize=192)
def _opened(path: str, stamp: str, number: int) -> Any:
    """An HDU's pixels, unread and unscaled."""
    with fits.open(path, do_not_scale_image_data=True) as hdus:
        hdu = hdus[number]
        if not isinstance(hdu, fits.CompImageHDU):
            kind = np.dtype(fits.BITPIX2DTYPE[hdu.header["BITPIX"]]).newbyteorder(">")
            return _Uncompressed(Path(path).open("rb"), hdu.fileinfo()["datLoc"], hdu.shape, kind)
    return fits.open(path, do_not_scale_image_data=True, memmap=False)[number].section


@lru_cache(maxsize=16)  # a tile's bands share it
def _overlap(shape: tuple[int, int], side: int, x: float, y: float) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The pixels that `Cutout2D` takes, and where it puts them. The class itself would cost more than the cut."""
    return overlap_slices(shape, (side, side), (y, x))


@dataclass(frozen=True)
class OnDisk:
    """One plane of a tile."""

    path: str
    stamp: str
    number: int  # of its HDU
    layer: tuple[int, ...]  # its place in a cube
    shape: tuple[int, int]
    scaling: dict[str, Any]  # the keywords that turn stored values into fluxes

    def cut(self, middle: np.ndarray, side: int) -> np.ndarray:
        """(side, side) about the pixel (x, y); NaN outside the tile."""
        square = np.full((side, side), np.nan, np.float64 if self.scaling["BITPIX"] == -64 else np.float32)
        with suppress(NoOverlapError):
            of_the_tile, of_the_square = _overlap(self.shape, side, *middle.tolist())
            square[of_the_square] = self._read(*of_the_tile)
        return square

    def _read(self, rows: slice, columns: slice) -> np.ndarray:
        try:
            pixels = _opened(self.path, self.stamp, self.number)
            with nullcontext() if isinstance(pixels, _Uncompressed) else _DECOMPRESSING:
                stored = pixels[*self.layer, rows, columns]
        except DAMAGE:
            raise Unreadable("its tile is corrupt or truncated") from None
        scaling = self.scaling
        if scaling["BITPIX"] > 0 and "BLANK" in scaling:
            stored = np.where(stored == scaling["BLANK"], np.nan, stored)
        if "BSCALE" in scaling or "BZERO" in scaling:
            stored = stored * np.float64(scaling.get("BSCALE", 1)) + scaling.get("BZERO", 0)
        return linear(stored, scaling)


@dataclass(frozen=True)
class Placement:
    """Where a galaxy is on one tile."""

    files: dict[str | None, Planes]  # each plane's values are `OnDisk`
    reference: int  # the plane on whose grid the cutout is
    middles: np.ndarray  # (planes, 2): the galaxy's (x, y) in each
    steps: np.ndarray  # (planes, 2, 2): from a step on the cutout's grid to one on each plane's

    @cached_property
    def planes(self) -> list[OnDisk]:
        return [plane.values for planes, _ in self.files.values() for plane in planes]

    def look(self, side: int) -> np.ndarray:
        """At the reference plane alone."""
        return self._square(self.reference, side)

    def squares(self, side: int, looked_at: np.ndarray) -> Iterator[np.ndarray]:
        for index in range(len(self.planes)):
            already_read = index == self.reference and side <= len(looked_at)
            yield central_square(looked_at, side) if already_read else self._square(index, side)

    def _square(self, index: int, side: int) -> np.ndarray:
        plane, middle, step = self.planes[index], self.middles[index], self.steps[index]
        if step.tolist() == [[1, 0], [0, 1]]:
            return plane.cut(middle, side)
        larger = 2 * math.ceil(side * abs(step).sum(axis=1).max() / 2) + 4
        own, wanted = middle - np.ceil(middle - larger / 2), self.middles[self.reference]
        matrix = np.column_stack([step, own - step @ (wanted - np.ceil(wanted - side / 2))])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane.cut(middle, larger), matrix, (side, side), flags=flags, borderValue=np.nan)


@dataclass(frozen=True)
class OnTiles(Position):
    placements: list[Placement]  # from the tile whose edge is farthest

    def cut(self, radius: float) -> dict[str | None, Planes]:
        for placement in self.placements:
            first = placement.look(FIRST)
            if np.mean(abs(centre(first)) > 0) > 0.7:  # a tile may be blank within its edges
                break
        side = _side_for(radius) if radius > 0 else _measured_side(placement, first)
        squares = placement.squares(side, first)
        return {
            band: ([replace(plane, values=next(squares), aligned=True) for plane in planes], names)
            for band, (planes, names) in placement.files.items()
        }


def _side_for(radius: float) -> int:
    return int(np.clip(2 * round(RADII_ACROSS * radius / 2), SMALLEST, LARGEST))


def _measured_side(placement: Placement, square: np.ndarray) -> int:
    """Look ever wider, until the galaxy leaves sky around it."""
    while (side := _side_for(_radius(square))) > 1.5 * len(square) and len(square) < LARGEST:
        square = placement.look(min(2 * len(square), LARGEST))
    return side


def _radius(square: np.ndarray) -> float:
    """In pixels; 0 if there is no source at the centre."""
    if len(square) > MEASURED:
        return len(square) / MEASURED * _radius(cv2.resize(square, (MEASURED,) * 2, interpolation=cv2.INTER_AREA))
    step = max(len(square) // 32, 1)
    sample = np.sort(square[::step, ::step], axis=None)
    sample = sample[np.isfinite(sample) & (sample != 0)]
    if len(sample) < 20:
        return 0
    sky, noise = sample[len(sample) // 2], sample[len(sample) // 2] - sample[len(sample) // 6]
    light = np.where(np.isfinite(square), square - sky, 0)
    core = central_square(light, 8)
    if not max(core.mean(), central_share(light, 0.1).mean() * 2) > DETECTION * noise / 8:
        return 0
    half, opposite = light[: len(light) // 2], light[::-1, ::-1][: len(light) // 2]
    # A neighbour is on one side only. Where the sides agree within the noise, their mean has no bias.
    return growth_radius(np.minimum((half + opposite) / 2, np.minimum(half, opposite) + 2 * noise), SHARE)
