"""Cutouts to pixels, on all cores. Training and prediction both get theirs here."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from galaxyvote import parallel, progress
from galaxyvote.errors import GalaxyVoteError, Unreadable, Unusable
from galaxyvote.images import signatures
from galaxyvote.images.preprocessing import PIXELS_ALONE, Preprocessing, Wanted
from galaxyvote.sources.source import Cutout

BATCH_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Batch:
    pixels: np.ndarray  # (n, side, side, 3) uint8 RGB; black where there is a problem
    unframed: np.ndarray  # the same before any zoom, if signatures were asked for
    problems: dict[int, GalaxyVoteError]  # by row
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's own pixels, or NaN
    zooms: np.ndarray  # (n,) how much framing enlarged the galaxy
    flags: np.ndarray  # (n,) uint8 bits of `Flag`, if they were asked for
    positions: np.ndarray  # (n, 2) RA and Dec, likewise; NaN if unknown
    signatures: np.ndarray  # (n, signatures.BYTES) uint8, if they were asked for


def batch_size(preprocessing: Preprocessing) -> int:
    return int(np.clip(BATCH_BYTES // (3 * preprocessing.side**2), 1, 64))


def load_batch(
    cutouts: Sequence[Cutout],
    preprocessing: Preprocessing,
    wanted: Wanted = PIXELS_ALONE,
    radii: np.ndarray | None = None,
) -> Batch:
    """On this thread. `radii` are known ones, in pixels; NaN is measured."""
    count, side = len(cutouts), preprocessing.side
    pixels = np.zeros((count, side, side, 3), np.uint8)
    unframed = np.zeros_like(pixels) if preprocessing.framing and wanted.signatures else pixels
    problems: dict[int, GalaxyVoteError] = {}
    used_radii, zooms = np.full((2, count), np.nan)
    flags, positions = np.zeros(count, np.uint8), np.full((count, 2), np.nan)
    cells = np.zeros((count * wanted.signatures, signatures.CELLS, signatures.CELLS), np.int64)
    for row, cutout in enumerate(cutouts):
        try:
            raw = cutout.store.read(cutout.key)
            picture = preprocessing.picture(raw, np.nan if radii is None else radii[row], wanted)
        except (Unreadable, Unusable) as problem:
            problems[row] = problem.with_traceback(None)
            continue
        if wanted.signatures:
            unframed[row], cells[row] = picture.unframed, signatures.cell_sums(picture.detailed)
        pixels[row], used_radii[row], zooms[row] = picture.pixels, picture.radius, picture.zoom
        flags[row], positions[row] = picture.flags, picture.position
        if picture.remark:
            progress.note_once(picture.remark)
    return Batch(pixels, unframed, problems, used_radii, zooms, flags, positions, signatures.signatures(cells))


def batches(
    cutouts: Sequence[Cutout], preprocessing: Preprocessing, signed: bool = False
) -> Generator[Batch, None, None]:
    """The cutouts in order. Close it, if it is not read to its end, to stop its threads."""
    size = batch_size(preprocessing)
    parts = (cutouts[start : start + size] for start in range(0, len(cutouts), size))
    return parallel.ahead(lambda part: load_batch(part, preprocessing, Wanted(signatures=signed)), parts)
