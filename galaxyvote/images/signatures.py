"""Recognising a picture again after it has been turned, mirrored, resized or compressed.

Galaxies look alike, but the sky around each is its own. So a picture is cut into cells, and each bit of its
signature says whether a cell stands out from its neighbours more than the opposite cell across the centre does.
Two pictures share half their bits by chance, and two copies nearly all.
"""

import hashlib
from functools import lru_cache

import cv2
import numpy as np

from galaxyvote.images.geometry import POSES

CELLS = 24  # along each side
BYTES = CELLS * CELLS // 2 // 8  # the other half of the cells has the opposite bits
TWIN_BITS = 64  # copies differ in at most this many of the 288
SEARCHES = 40  # each looks for twins that agree in three bytes


def fingerprint(pixels: np.ndarray) -> int:
    """64 bits that are equal only for the very same pixels."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(pixels).data).digest()[:8])


def signatures(sums: np.ndarray) -> np.ndarray:
    """(n, CELLS, CELLS) `cell_sums` to (n, BYTES) uint8."""
    if not len(sums):
        return np.zeros((0, BYTES), np.uint8)
    cells = np.pad(sums, ((0, 0), (1, 1), (1, 1)), "edge")
    neighbours = cells[:, :-2, 1:-1] + cells[:, 2:, 1:-1] + cells[:, 1:-1, :-2] + cells[:, 1:-1, 2:]
    contrast = 4 * cells[:, 1:-1, 1:-1] - neighbours
    asymmetry = contrast - contrast[:, ::-1, ::-1]
    bits = asymmetry[:, : CELLS // 2] > 0
    for row in np.flatnonzero((asymmetry == 0).mean(axis=(1, 2)) > 0.05):
        bits[row] = _with_ties_broken(asymmetry[row], contrast[row])
    return np.packbits(bits.reshape(len(sums), -1), axis=1)


@lru_cache(maxsize=16)
def _edges(side: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixel boundaries on both sides of each cell's edge, and the (CELLS, boundaries) weights that give cells."""
    before, part = np.divmod(np.arange(CELLS + 1) * side, CELLS)
    weights = np.hstack([np.diag(CELLS - part), np.diag(part)])
    return np.concatenate([before, np.minimum(before + 1, side)]), np.diff(weights, axis=0).astype(np.float64)


def cell_sums(square: np.ndarray) -> np.ndarray:
    """(CELLS, CELLS) whole numbers. A pixel on an edge is shared in whole parts, so no pose rounds differently."""
    boundaries, weights = _edges(len(square))
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
    integral = cv2.integral(grey, sdepth=cv2.CV_32S if len(square) < 2900 else cv2.CV_64F)
    return (weights @ integral[boundaries][:, boundaries] @ weights.T).astype(np.int64)


def _with_ties_broken(asymmetry: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Flat sky would make all pictures twins. It gets random bits, which only an exact copy shares."""
    pose = min(POSES, key=lambda pose: pose.view(contrast).tobytes())
    half = pose.view(asymmetry)[: CELLS // 2]
    random = np.random.default_rng(fingerprint(pose.view(contrast))).random(half.shape) < 0.5
    return np.where(half == 0, random, half > 0)


def _in_every_pose(packed: np.ndarray) -> list[np.ndarray]:
    half = np.unpackbits(packed, axis=1).reshape(-1, CELLS // 2, CELLS).transpose(1, 2, 0)
    whole = np.concatenate([half, 1 - half[::-1, ::-1]])
    halves = (pose.view(whole)[: CELLS // 2].reshape(8 * BYTES, -1) for pose in POSES)
    return [np.packbits(bits.T, axis=1) for bits in halves]


def twins(wanted: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `wanted` and, for each, a row of `known` that shows the same picture. Its time is linear."""
    rng, found = np.random.default_rng(0), [np.empty((2, 0), np.intp)]
    key_bits = min(len(known).bit_length() + 3, 24)
    posed = _in_every_pose(wanted) if len(wanted) and len(known) else []
    for _ in range(SEARCHES if posed else 0):
        chosen = rng.choice(BYTES, 3, replace=False)
        row_with_key = np.full(2**key_bits, -1, np.int32)
        order = rng.permutation(len(known))  # where keys collide, each search keeps another row
        row_with_key[_keys(known, chosen, key_bits)[order]] = order
        for queries in posed:
            candidates = row_with_key[_keys(queries, chosen, key_bits)]
            rows = np.flatnonzero(candidates >= 0)
            differing = np.bitwise_count((queries[rows] ^ known[candidates[rows]]).view(np.uint32))
            rows = rows[differing.sum(axis=1) <= TWIN_BITS]
            found.append(np.stack([rows, candidates[rows]]))
        found = [_distinct(np.concatenate(found, axis=1), len(known))]
    return found[0][0], found[0][1]


def _keys(packed: np.ndarray, chosen: np.ndarray, bits: int) -> np.ndarray:
    first, second, third = (packed[:, column].astype(np.int32) for column in chosen)
    return (first | second << 8 | third << 16) & (2**bits - 1)


def _distinct(pairs: np.ndarray, count: int) -> np.ndarray:
    return np.stack(np.divmod(np.unique(pairs[0] * count + pairs[1]), count))


def groups(packed: np.ndarray) -> np.ndarray:
    """(n,) int: equal for copies of one picture."""
    distinct, place = np.unique(packed, axis=0, return_inverse=True)
    ones, others = twins(distinct, distinct)
    group = np.arange(len(distinct))
    while (group[ones] != group[others]).any():  # each twin takes the lower number
        lower = np.minimum(group[ones], group[others])
        np.minimum.at(group, ones, lower)
        np.minimum.at(group, others, lower)
    return group[place.ravel()]
