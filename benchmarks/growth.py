"""Error against the number of training galaxies, and what that suggests for Kaggle's whole set."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.entrants import Entrants

KAGGLE = 61_578
SHARES = (8, 4, 2)


def measure(entrants: Entrants, seeds: list[int]) -> pd.DataFrame:
    """Test RMSE under the default preset: a row for each number of galaxies, and a column for each seed."""
    count = len(entrants.ids)
    runs = {count // share: f"default --limit {count // share}" for share in SHARES} | {count: "default"}
    errors = [[entrants.rmse(entrants.ours(settings, seed)) for seed in seeds] for settings in runs.values()]
    return pd.DataFrame(errors, list(runs), seeds)


def extrapolated(errors: pd.DataFrame, galaxies: np.ndarray | int) -> np.ndarray:
    """If each doubling gained the same share of what the one before it gained. NaN unless the gains shrink."""
    means, doublings = errors.mean(axis=1).to_numpy(), np.log2(galaxies / errors.index[-1])
    gains = -np.diff(means)
    share = gains[1:].sum() / gains[:-1].sum()
    share = share if 0 < share < 1 else np.nan
    return np.asarray(means[-1] - gains[-1] * share * (1 - share**doublings) / (1 - share))


def plot(errors: pd.DataFrame) -> Figure:
    figure, axes = figures.error_against("labelled galaxies")
    axes.plot(errors.index, errors, "o", color="C0", markersize=3)
    axes.plot(errors.mean(axis=1), color="C0", label="measured: each seed, and their mean")
    beyond = np.geomspace(errors.index[-1], KAGGLE)
    axes.plot(beyond, extrapolated(errors, beyond), "--", color="0.4", label="an extrapolation, not a measurement")
    axes.set_xticks([*errors.index, KAGGLE], [f"{count:,}" for count in [*errors.index, KAGGLE]])
    axes.minorticks_off()
    axes.legend()
    return figure
