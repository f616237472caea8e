"""A training set's pictures as one uint8 array, in memory or mapped from a cache on disk."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from galaxyvote import files, parallel, progress
from galaxyvote.errors import GalaxyVoteError, Unusable, abbreviate
from galaxyvote.images import signatures
from galaxyvote.images.geometry import central_square
from galaxyvote.images.preprocessing import Preprocessing, Wanted
from galaxyvote.sources import Cutout
from galaxyvote.sources.batches import Batch, Loader, batch_size

DECODER_VERSION = "3"  # raise it when the same file and settings would give other pixels


@dataclass(frozen=True)
class ImageArray:
    images: np.ndarray  # (n, side, side, 3) uint8 RGB
    fingerprints: np.ndarray  # (n,) uint64 of the exact pixels; 0 where they are not usable
    signatures: np.ndarray  # (n, signatures.BYTES) uint8
    unusable: dict[int, str]  # by row: why a picture is blank, masked or lacks a band

    @property
    def usable(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self.fingerprints)), list(self.unusable))

    def first(self, count: int) -> ImageArray:
        unusable = {row: reason for row, reason in self.unusable.items() if row < count}
        return ImageArray(self.images[:count], self.fingerprints[:count], self.signatures[:count], unusable)


def measure_channels(images: np.ndarray, rows: np.ndarray, size: int) -> tuple[list[float], list[float]]:
    """The mean and variance of red, green and blue, on a 0-1 scale, in the central `size` px of some rows."""
    measured = np.array([cv2.meanStdDev(central_square(images[row], size)) for row in rows]) / 255
    means, spreads = measured[:, 0, :, 0], measured[:, 1, :, 0]
    between_pictures, within_pictures = means.var(axis=0), (spreads**2).mean(axis=0)
    return means.mean(axis=0).tolist(), (between_pictures + within_pictures + 1e-6).tolist()


def load(cutouts: Sequence[Cutout], preprocessing: Preprocessing, cache_dir: Path | None = None) -> ImageArray:
    """Decode every cutout. An unreadable one is an error; an unusable one is marked."""
    shape = (len(cutouts), preprocessing.side, preprocessing.side, 3)
    if cache_dir:
        return _cached(cutouts, preprocessing, shape, cache_dir)
    try:
        array = _empty(np.empty(shape, np.uint8), len(cutouts))
    except MemoryError:
        raise GalaxyVoteError(
            f"The pictures need {np.prod(shape) / 1e9:.1f} GB of memory. Give a --cache-dir."
        ) from None
    for rows, pixels in _decode(cutouts, preprocessing, array):
        array.images[rows] = pixels
    return array


def _empty(images: np.ndarray, count: int) -> ImageArray:
    return ImageArray(images, np.zeros(count, np.uint64), np.zeros((count, signatures.BYTES), np.uint8), {})


def _decode(
    cutouts: Sequence[Cutout], preprocessing: Preprocessing, found: ImageArray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields the pixels in order, and writes all else into `found`."""
    size, loader, unreadable = batch_size(preprocessing), Loader(cutouts, Wanted(signatures=True)), []

    def decode(start: int) -> tuple[slice, Batch]:
        rows = slice(start, start + size)
        batch = loader.load(rows, preprocessing)
        found.fingerprints[rows] = np.array(list(map(signatures.fingerprint, batch.pixels)), np.uint64)
        found.signatures[rows] = batch.signatures
        return rows, batch

    with (
        progress.bar("Loading", len(cutouts)) as bar,
        closing(parallel.ahead(decode, range(0, len(cutouts), size))) as done,
    ):
        for rows, batch in done:
            for offset, problem in batch.problems.items():
                row = rows.start + offset
                found.fingerprints[row] = 0
                if isinstance(problem, Unusable):
                    found.unusable[row] = f"{cutouts[row].origin}: {problem}"
                else:
                    unreadable.append(f"{cutouts[row].origin}: {problem}")
            bar.update(len(batch.pixels))
            yield rows, batch.pixels
    if unreadable:
        remedy = ", or pass --skip-missing" if "No such file" in unreadable[0] else ""
        raise GalaxyVoteError(f"Cannot read {abbreviate(unreadable)}. Replace or remove what is named{remedy}.")


def _cached(
    cutouts: Sequence[Cutout], preprocessing: Preprocessing, shape: tuple[int, ...], folder: Path
) -> ImageArray:
    """The file holds the pixels, the fingerprints, the signatures, and then the unusable rows as JSON."""
    stamps = "\n".join(cutout.store.stamp(cutout.key) for cutout in cutouts)
    path = folder / f"{files.digest(DECODER_VERSION, repr(preprocessing), stamps)}.pixels"
    if not path.exists():
        found = _empty(np.empty(0), len(cutouts))
        with files.atomic(path) as draft, draft.open("wb") as cache:
            cache.writelines(pixels.data for _, pixels in _decode(cutouts, preprocessing, found))
            np.save(cache, found.fingerprints)
            np.save(cache, found.signatures)
            cache.write(json.dumps(list(found.unusable.items())).encode())
    try:
        images = np.memmap(path, np.uint8, "r", shape=shape).view(np.ndarray)
        with path.open("rb") as cache:
            cache.seek(images.nbytes)
            return ImageArray(images, np.load(cache), np.load(cache), dict(json.load(cache)))
    except ValueError, EOFError:
        raise GalaxyVoteError(f"The cache {path} is damaged. Delete it, and it will be made again.") from None
