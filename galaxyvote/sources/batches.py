"""Cutouts to pixels, on all cores. Training and prediction both get theirs here."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from galaxyvote import parallel, progress
from galaxyvote.errors import GalaxyVoteError, Unreadable, Unusable
from galaxyvote.images import signatures
from galaxyvote.images.preprocessing import PIXELS_ALONE, Preprocessing, Wanted
from galaxyvote.sources.source import Cutout
from galaxyvote.sources.stores import Reader

BATCH_BYTES = 4 * 2**20
WORTH_PROCESSES = 500  # FITS cutouts; fewer are done before the processes have started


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
    remarks: set[str]  # what had to be assumed


def batch_size(preprocessing: Preprocessing) -> int:
    return int(np.clip(BATCH_BYTES // (3 * preprocessing.side**2), 1, 64))


class Loader:
    """Loads runs of the cutouts, on any thread. `radii` are known ones, in pixels; NaN is measured."""

    def __init__(
        self, cutouts: Sequence[Cutout], wanted: Wanted = PIXELS_ALONE, radii: np.ndarray | None = None
    ) -> None:
        self.cutouts, self.wanted = cutouts, wanted
        self.radii = np.full(len(cutouts), np.nan) if radii is None else radii
        many = len(cutouts) >= WORTH_PROCESSES and parallel.cores() > 1
        self.elsewhere = many and cutouts[0].store.is_fits(cutouts[0].key)  # FITS is read and stretched in Python

    def load(self, rows: slice, preprocessing: Preprocessing) -> Batch:
        cutouts, settings = self.cutouts[rows], (preprocessing, self.wanted, self.radii[rows])
        if self.elsewhere and all(readers := [cutout.store.reader(cutout.key) for cutout in cutouts]):
            batch = parallel.in_another_process(_load, readers, *settings)
        else:
            batch = _load([partial(cutout.store.read, cutout.key) for cutout in cutouts], *settings)
        for remark in batch.remarks:
            progress.note_once(remark)
        return batch


def _load(readers: Sequence[Reader], preprocessing: Preprocessing, wanted: Wanted, radii: np.ndarray) -> Batch:
    count, side = len(readers), preprocessing.side
    pixels = np.zeros((count, side, side, 3), np.uint8)
    unframed = np.zeros_like(pixels) if preprocessing.framing and wanted.signatures else pixels
    problems: dict[int, GalaxyVoteError] = {}
    used_radii, zooms = np.full((2, count), np.nan)
    flags, positions, remarks = np.zeros(count, np.uint8), np.full((count, 2), np.nan), set()
    cells = np.zeros((count * wanted.signatures, signatures.CELLS, signatures.CELLS), np.int64)
    for row, read in enumerate(readers):
        try:
            picture = preprocessing.picture(read(), radii[row], wanted)
        except (Unreadable, Unusable) as problem:
            problems[row] = problem.with_traceback(None)
            continue
        if wanted.signatures:
            unframed[row], cells[row] = picture.unframed, signatures.cell_sums(picture.detailed)
        pixels[row], used_radii[row], zooms[row] = picture.pixels, picture.radius, picture.zoom
        flags[row], positions[row] = picture.flags, picture.position
        remarks.add(picture.remark)
    signed = signatures.signatures(cells)
    return Batch(pixels, unframed, problems, used_radii, zooms, flags, positions, signed, remarks - {""})


def load_batch(cutouts: Sequence[Cutout], preprocessing: Preprocessing) -> Batch:
    return Loader(cutouts).load(slice(None), preprocessing)


def batches(cutouts: Sequence[Cutout], preprocessing: Preprocessing, signed: bool = False) -> Generator[Batch]:
    """The cutouts in order. Close it, if it is not read to its end, to stop its threads."""
    size, loader = batch_size(preprocessing), Loader(cutouts, Wanted(signatures=signed))
    return parallel.ahead(
        lambda start: loader.load(slice(start, start + size), preprocessing), range(0, len(cutouts), size)
    )
