"""Cutouts to pixels. Training and prediction both get theirs from `batches`."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from galaxyvote import parallel
from galaxyvote.data import framing, pictures
from galaxyvote.data.pictures import Unreadable, Unusable
from galaxyvote.data.sources import Cutout
from galaxyvote.data.stores import Raw
from galaxyvote.errors import GalaxyVoteError

BATCH_BYTES = 4 * 2**20
OVERSAMPLING = 1.8  # a jpeg decoded at a reduced size keeps this many times the pixels a side, or answers drift


@dataclass(frozen=True)
class Reading:
    """How a cutout becomes pixels."""

    side: int
    bands: str | None = None  # the order of a FITS cube's planes, if not its header's
    framing: "framing.Framing | None" = None  # the galaxy sizes to keep to; None takes cutouts as they are

    @property
    def batch_size(self) -> int:
        return int(np.clip(BATCH_BYTES // (3 * self.side**2), 1, 64))


@dataclass
class Batch:
    pixels: np.ndarray  # (n, side, side, 3) uint8 RGB; black where there is a problem
    problems: dict[int, GalaxyVoteError]  # by row
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's own pixels, or NaN
    zooms: np.ndarray  # (n,) how much framing enlarged the galaxy
    fingerprints: np.ndarray  # (n,) uint64, equal for identical pictures


def batches(
    cutouts: Sequence[Cutout], reading: Reading, radii: np.ndarray | None = None, size: int | None = None
) -> Iterator[Batch]:
    """The cutouts in order, decoded on all cores. `radii` are known ones, in pixels; NaN is measured."""
    size = size or reading.batch_size

    def load(start: int) -> Batch:
        count = min(size, len(cutouts) - start)
        pixels = np.zeros((count, reading.side, reading.side, 3), np.uint8)
        batch = Batch(pixels, {}, np.full(count, np.nan), np.full(count, np.nan), np.zeros(count, np.uint64))
        for row, cutout in enumerate(cutouts[start : start + count]):
            known = np.nan if radii is None else radii[start + row]
            try:
                pixels[row], batch.radii[row], batch.zooms[row] = _load(cutout, reading, known)
                batch.fingerprints[row] = int.from_bytes(hashlib.sha256(pixels[row].data).digest()[:8])
            except (Unreadable, Unusable) as problem:
                batch.problems[row] = problem.with_traceback(None)
        return batch

    starts = range(0, len(cutouts), size)
    return map(load, starts) if len(starts) == 1 else parallel.ahead(load, starts)


def _load(cutout: Cutout, reading: Reading, radius: float) -> tuple[np.ndarray, float, float]:
    raw = cutout.store.read(cutout.key)
    square, step = _square(raw, reading.bands, round(OVERSAMPLING * reading.side))
    pixels = pictures.resize(square, reading.side)
    pictures.require_galaxy(pixels)
    if reading.framing is None:
        return pixels, np.nan, 1.0
    stored_side = len(square) * step
    if radius > 0:
        zoom = reading.framing.radius * stored_side / radius
    else:
        measured = framing.measure_radius(pixels)
        radius, zoom = measured * stored_side, reading.framing.zoom(measured)
    if zoom != 1:
        if step > 1 and zoom > 1:
            square, _ = _square(raw, reading.bands, None)
        pixels = framing.zoomed(square, zoom, reading.side)
    return pixels, radius, zoom


def _square(raw: Raw, bands: str | None, at_least: int | None) -> tuple[np.ndarray, int]:
    if isinstance(raw, np.ndarray):
        pixels, step = pictures.to_rgb(raw), 1
    elif isinstance(raw, dict) or raw.startswith((b"SIMPLE", b"\x1f\x8b")):
        from galaxyvote.data import fits  # astropy is slow to import

        pixels, step = fits.decode(raw if isinstance(raw, dict) else {None: raw}, bands), 1
    else:
        pixels, step = pictures.decode(raw, at_least)
    return pictures.central_square(pixels), step
