"""The turned and mirrored copies of a cutout over which answers are averaged."""

from functools import cache

import numpy as np

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images import augmentation
from galaxyvote.recipe import Recipe

MAX_VIEWS = 64
DEFAULT_VIEWS = {1: 8, 4: 4, 8: 1}  # by the network's orientations


@cache
def warps(recipe: Recipe, count: int | None) -> np.ndarray:
    """(count, 2, 3): evenly spaced angles, each plain and mirrored. The first is the checkpoint's own crop.

    By default they cover the eight symmetries of the square. Quarter-turns add nothing to the equivariant
    network, so its angles share one quarter, and its default adds the diagonal. If it ties mirrors too, they add
    nothing either, and one view is enough.
    """
    orientations = recipe.network.orientations
    if count is None:
        count = DEFAULT_VIEWS[orientations]
    if not 1 <= count <= MAX_VIEWS:
        raise GalaxyVoteError(f"The number of views must be from 1 to {MAX_VIEWS}.")
    turns, mirrored = np.divmod(np.arange(count), 1 if orientations == 8 else 2)
    angles = turns[-1] + 1
    degrees_apart = 90 / angles if orientations > 1 else min(90, 360 / angles)
    return augmentation.matrices(recipe.side, recipe.size, turns * degrees_apart, mirrored == 1)


def render(cutouts: np.ndarray, warps: np.ndarray, size: int) -> np.ndarray:
    """(n, side, side, 3) uint8 to (n, views, size, size, 3) float32. Rounding would break the symmetry."""
    seen = np.empty((len(cutouts), len(warps), size, size, 3), np.float32)
    for cutout, views in zip(cutouts, seen, strict=True):
        exact = cutout.astype(np.float32)
        for warp, view in zip(warps, views, strict=True):
            augmentation.warp(exact, warp, view)
    return seen
