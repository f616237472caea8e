"""Cutouts to pixels, on all cores. Training and prediction both get theirs here."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from galaxyvote import parallel
from galaxyvote.errors import GalaxyVoteError, Unreadable, Unusable
from galaxyvote.images import signatures
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.sources.source import Cutout

BATCH_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Batch:
    pixels: np.ndarray  # (n, side, side, 3) uint8 RGB; black where there is a problem
    unframed: np.ndarray  # the same, before any zoom
    problems: dict[int, GalaxyVoteError]  # by row
    radii: np.ndarray  # (n,) the radius that framing used, in the cutout's own pixels, or NaN
    zooms: np.ndarray  # (n,) how much framing enlarged the galaxy
    signatures: np.ndarray  # (n, signatures.BYTES) uint8, if they were asked for


def batch_size(preprocessing: Preprocessing) -> int:
    return int(np.clip(BATCH_BYTES // (3 * preprocessing.side**2), 1, 64))


def load_batch(
    cutouts: Sequence[Cutout], preprocessing: Preprocessing, radii: np.ndarray | None = None, signed: bool = False
) -> Batch:
    """On this thread. `radii` are known ones, in pixels; NaN is measured. `signed` asks for signatures."""
    count, side = len(cutouts), preprocessing.side
    pixels = np.zeros((count, side, side, 3), np.uint8)
    unframed = np.zeros_like(pixels) if preprocessing.framing else pixels
    problems: dict[int, GalaxyVoteError] = {}
    used_radii, zooms = np.full((2, count), np.nan)
    cells = np.zeros((count * signed, signatures.CELLS, signatures.CELLS), np.int64)
    for row, cutout in enumerate(cutouts):
        try:
            picture = preprocessing.picture(cutout.store.read(cutout.key), np.nan if radii is None else radii[row])
        except (Unreadable, Unusable) as problem:
            problems[row] = problem.with_traceback(None)
            continue
        unframed[row], pixels[row] = picture.unframed, picture.pixels
        used_radii[row], zooms[row] = picture.radius, picture.zoom
        if signed:
            cells[row] = signatures.cell_sums(picture.detailed)
    return Batch(pixels, unframed, problems, used_radii, zooms, signatures.signatures(cells))


def batches(
    cutouts: Sequence[Cutout], preprocessing: Preprocessing, signed: bool = False
) -> Generator[Batch, None, None]:
    """The cutouts in order. Close it, if it is not read to its end, to stop its threads."""
    size = batch_size(preprocessing)
    parts = (cutouts[start : start + size] for start in range(0, len(cutouts), size))
    return parallel.ahead(lambda part: load_batch(part, preprocessing, signed=signed), parts)
