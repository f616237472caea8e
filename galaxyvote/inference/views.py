"""The turned and mirrored copies of a cutout over which answers are averaged."""

from functools import cache

import numpy as np

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images import augmentation
from galaxyvote.recipe import Recipe

MAX_VIEWS = 64


@cache
def warps(recipe: Recipe, count: int | None) -> np.ndarray:
    """(count, 2, 3): evenly spaced angles, each plain and mirrored. The first is the checkpoint's own crop.

    By default they cover the eight symmetries of the square. Quarter-turns add nothing to the equivariant
    network, so its angles share one quarter, and its default adds the diagonal.
    """
    symmetric = recipe.network.symmetric
    if count is None:
        count = 4 if symmetric else 8
    if not 1 <= count <= MAX_VIEWS:
        raise GalaxyVoteError(f"The number of views must be from 1 to {MAX_VIEWS}.")
    angles = (count + 1) // 2
    degrees_apart = 90 / angles if symmetric else min(90, 360 / angles)
    turns, mirrored = np.divmod(np.arange(count), 2)
    return augmentation.matrices(recipe.side, recipe.size, turns * degrees_apart, mirrored == 1)


def render(cutouts: np.ndarray, warps: np.ndarray, size: int) -> np.ndarray:
    """(n, side, side, 3) uint8 to (n, views, size, size, 3) float32. Rounding would break the symmetry."""
    seen = np.empty((len(cutouts), len(warps), size, size, 3), np.float32)
    for cutout, views in zip(cutouts, seen, strict=True):
        exact = cutout.astype(np.float32)
        for warp, view in zip(warps, views, strict=True):
            augmentation.warp(exact, warp, view)
    return seen
