"""Made-up galaxies for a teacher to describe: real ones, squashed and resized. They have no votes to memorise."""

import numpy as np

from galaxyvote import parallel
from galaxyvote.images import augmentation

SQUASH = 0.4  # the largest change of log(axis ratio)
ZOOM = 0.2  # and of log(size)


def make(galaxies: np.ndarray) -> np.ndarray:
    """One of each of the (n, side, side, 3) uint8 `galaxies`."""
    variants, centre = np.empty(galaxies.shape, np.uint8), np.full(2, (galaxies.shape[1] - 1) / 2)

    def fill(row: int) -> None:
        rng = np.random.default_rng(row)
        angle = rng.uniform(0, 2 * np.pi)
        scales = np.exp(rng.uniform(-ZOOM, ZOOM) + rng.uniform(-SQUASH, SQUASH) * np.array([0.5, -0.5]))
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / scales
        augmentation.warp(galaxies[row], np.column_stack([linear, centre - linear @ centre]), variants[row])

    list(parallel.ahead(fill, range(len(galaxies))))
    return variants
