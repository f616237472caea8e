"""Scores and their intervals. Targets and predictions are (n, answers); a NaN target is unknown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

RESAMPLES = 1000
MAX_DRAWN = 5000  # more galaxies are resampled in this many groups, which gives the same spread sooner


@dataclass(frozen=True)
class Score:
    """A value, its 95 % interval and the number of galaxies behind it."""

    value: float
    low: float
    high: float
    galaxies: int

    def __str__(self) -> str:
        return f"{figure(self.value)} ({figure(self.low)} to {figure(self.high)})"


def figure(value: float, decimals: int = 4) -> str:
    """A user's own unit may need an exponent."""
    return f"{value:.{decimals}f}" if value == 0 or 10 ** (1 - decimals) <= abs(value) < 1e6 else f"{value:.3g}"


def as_text(details: pd.DataFrame) -> str:
    return details.to_string(index=False, float_format=lambda value: figure(value, 3))


NO_SCORE = Score(np.nan, np.nan, np.nan, 0)


def rmse(targets: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(np.square(targets - predictions), dtype=np.float64)))


def rmse_score(targets: np.ndarray, predictions: np.ndarray) -> Score:
    """RMSE, with a bootstrap over galaxies."""
    squares = np.square(targets - predictions, dtype=np.float64)
    sums, counts = np.nansum(squares, axis=1), np.isfinite(squares).sum(axis=1)
    sums, counts = sums[counts > 0], counts[counts > 0]
    if not len(sums):
        return NO_SCORE
    rng, galaxies = np.random.default_rng(0), len(sums)
    if galaxies > MAX_DRAWN:
        groups = rng.permutation(galaxies) % MAX_DRAWN
        sums, counts = np.bincount(groups, sums), np.bincount(groups, counts)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = np.sqrt(np.quantile([sums[d].sum() / counts[d].sum() for d in draws], [0.025, 0.975]))
    return Score(rmse(targets, predictions), float(low), float(high), galaxies)


def share_score(hits: np.ndarray) -> Score:
    """The share of true values, with a Bayesian bootstrap over galaxies.

    Half a hit and half a miss are added (Jeffreys' prior), so that 20 out of 20 does not claim certainty.
    """
    from scipy.special import betaincinv

    if not len(hits):
        return NO_SCORE
    share = float(hits.mean())
    low, high = betaincinv(hits.sum() + 0.5, (~hits).sum() + 0.5, [0.025, 0.975])
    return Score(share, min(float(low), share), max(float(high), share), len(hits))


def prior(targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """(answers,): the mean of the known targets, which is the best answer without a picture."""
    weights = np.ones(len(targets), np.float32) if weights is None else weights
    return weights @ np.nan_to_num(targets) / np.maximum(weights @ np.isfinite(targets), 1e-9)
