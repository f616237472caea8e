"""Where a training set's features lie, so that a picture unlike it can be flagged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from galaxyvote import parallel

AXES = 16  # directions whose spreads are kept; the others share one
MOST_FEATURES = 1024
FEWEST = 100  # galaxies to measure from
MARGIN = 2.0  # times the distance that 99 % of the training set is within


@dataclass(frozen=True)
class Typical:
    mean: np.ndarray  # (features,)
    axes: np.ndarray  # (features, AXES), at right angles
    spreads: np.ndarray  # (AXES + 1,): along each axis, and then of the length of what they leave
    limit: float = np.inf

    @classmethod
    @parallel.on_one_thread
    def of(cls, features: np.ndarray) -> Self | None:
        """From (n, features). Half give the shape, and the other half the limit. None if they are too few."""
        if len(features) < FEWEST:
            return None
        shaping = _some(features[::2])
        mean = shaping.mean(axis=0)
        axes = np.linalg.svd(shaping - mean, full_matrices=False).Vh[:AXES].T
        lengths = _lengths(_some(features[1::2]) - mean, axes)
        spreads = np.sqrt(np.mean(lengths**2, axis=0))
        typical = cls(mean, axes, spreads + 0.01 * spreads.max() + 1e-9)
        return replace(typical, limit=MARGIN * float(np.quantile(typical.distances(features[1::2]), 0.99)))

    def distances(self, features: np.ndarray) -> np.ndarray:
        """(...,) from (..., features): Mahalanobis's, with the directions beyond the axes weighing as much as they."""
        squares = (_lengths(_some(features) - self.mean, self.axes) / self.spreads) ** 2
        return np.sqrt((squares[..., :-1].mean(axis=-1) + squares[..., -1]) / 2)


def _some(features: np.ndarray) -> np.ndarray:
    return features[..., :: -(-features.shape[-1] // MOST_FEATURES)]


def _lengths(offsets: np.ndarray, axes: np.ndarray) -> np.ndarray:
    along = offsets @ axes
    return np.concatenate([along, np.linalg.norm(offsets - along @ axes.T, axis=-1, keepdims=True)], axis=-1)
