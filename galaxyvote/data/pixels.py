"""A training set's pictures as one uint8 array, in memory or mapped from a cache on disk."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from galaxyvote import files, progress
from galaxyvote.data.loading import Reading, batches
from galaxyvote.data.pictures import Unusable, central_square
from galaxyvote.data.sources import Cutout
from galaxyvote.errors import GalaxyVoteError, some

DECODER_VERSION = "1"  # raise it when the same file and settings would give other pixels


@dataclass(frozen=True)
class Pixels:
    images: np.ndarray  # (n, side, side, 3) uint8 RGB
    fingerprints: np.ndarray  # (n,) uint64, equal for identical pictures
    usable: np.ndarray  # (n,) bool: not blank, masked or lacking a band


def measure_channels(images: np.ndarray, rows: np.ndarray, size: int) -> tuple[list[float], list[float]]:
    """The mean and variance of red, green and blue, on a 0-1 scale, in the central `size` px of some rows."""
    means, spreads = (
        np.array([cv2.meanStdDev(central_square(images[row], size)) for row in rows])[..., 0].swapaxes(0, 1) / 255
    )
    return means.mean(axis=0).tolist(), (means.var(axis=0) + (spreads**2).mean(axis=0) + 1e-6).tolist()


def load(cutouts: Sequence[Cutout], reading: Reading, cache_dir: Path | None = None) -> Pixels:
    """Decode every cutout. An unreadable one is an error; an unusable one is named and marked."""
    shape = (len(cutouts), reading.side, reading.side, 3)
    fingerprints: list[int] = []
    unusable: dict[int, str] = {}

    def decoded() -> Iterator[tuple[int, np.ndarray]]:
        unreadable = []
        with progress.bar("Loading", len(cutouts)) as bar:
            for batch in batches(cutouts, reading):
                start = len(fingerprints)
                for row, problem in batch.problems.items():
                    message = f"{cutouts[start + row].origin}: {problem}"
                    if isinstance(problem, Unusable):
                        unusable[start + row] = message
                    else:
                        unreadable.append(message)
                fingerprints.extend(batch.fingerprints.tolist())
                bar.update(len(batch.pixels))
                yield start, batch.pixels
        if unreadable:
            raise GalaxyVoteError(f"Cannot read {some(unreadable)}. Replace or remove what is named.")

    if cache_dir is None:
        try:
            images = np.empty(shape, np.uint8)
        except MemoryError:
            needed = np.prod(shape) / 1e9
            raise GalaxyVoteError(f"The pictures need {needed:.1f} GB of memory. Give a --cache-dir.") from None
        for start, pixels in decoded():
            images[start : start + len(pixels)] = pixels
    else:
        stamps = "\n".join(cutout.store.stamp(cutout.key) for cutout in cutouts)
        path = cache_dir / f"{files.digest(DECODER_VERSION, repr(reading), stamps)}.pixels"
        pixel_bytes = int(np.prod(shape))
        if not path.exists():  # the file is the pixels, then what decoding found, as JSON
            with files.atomic(path) as draft, draft.open("wb") as cache:
                cache.writelines(pixels.data for _, pixels in decoded())
                cache.write(json.dumps([fingerprints, list(unusable.items())]).encode())
        try:
            images = np.memmap(path, np.uint8, "r", shape=shape).view(np.ndarray)
            fingerprints, listed = json.loads(np.fromfile(path, np.uint8, offset=pixel_bytes).tobytes())
        except ValueError:
            raise GalaxyVoteError(f"The cache {path} is damaged. Delete it, and it will be made again.") from None
        unusable = dict(listed)
    if unusable:
        progress.note(f"Left out {some(unusable.values())}.")
    return Pixels(images, np.array(fingerprints, np.uint64), ~np.isin(np.arange(len(cutouts)), list(unusable)))
