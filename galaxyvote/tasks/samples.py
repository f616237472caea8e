"""The samples that probabilities select. Each column of the (n, answers) targets is 1, 0 or NaN."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from galaxyvote.tables import cells
from galaxyvote.tasks.scores import share_score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CUTS = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9)


def headings(names: Sequence[str]) -> list[str]:
    """A name that another of our columns has gives way."""
    return [f"p_{name}" if name.casefold() in cells.OUR_HEADINGS else name for name in names]


def _known(targets: np.ndarray, *others: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """For each column, whether each known target is true, and the same rows of the `others`."""
    for column, known in enumerate(np.isfinite(targets).T):
        yield targets[known, column] > 0.5, *(values[known, column] for values in others)


def auc(true: np.ndarray, ranking: np.ndarray) -> float:
    """The chance that a true galaxy ranks above a false one."""
    if true.all() or not true.any():
        return np.nan
    ranks = pd.Series(ranking).rank().to_numpy()
    return float((ranks[true].mean() - (true.sum() + 1) / 2) / (~true).sum())


def mean_auc(targets: np.ndarray, predictions: np.ndarray) -> float:
    return float(pd.Series([auc(*column) for column in _known(targets, predictions)]).mean())


def _average_precision(true: np.ndarray, ranking: np.ndarray) -> float:
    ranks = pd.Series(ranking).rank(method="max", ascending=False)
    return float((pd.Series(ranking)[true].rank(method="max", ascending=False) / ranks[true]).mean())


def details(
    noun: str, names: Sequence[str], targets: np.ndarray, predictions: np.ndarray, chosen: np.ndarray
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            noun: name,
            "galaxies": int(true.sum()),
            "completeness": share_score(selected[true]),
            "purity": share_score(true[selected]).value,
            "average precision": _average_precision(true, probability),
            "AUC": auc(true, probability),
        }
        for name, (true, probability, selected) in zip(names, _known(targets, predictions, chosen), strict=True)
    )


def cuts(noun: str, names: Sequence[str], targets: np.ndarray, predictions: np.ndarray) -> str:
    rows = []
    for name, (true, probability) in zip(names, _known(targets, predictions), strict=True):
        row = {noun: name}
        for cut in CUTS:
            selected = probability > cut
            purity, completeness = share_score(true[selected]), share_score(selected[true])
            row[f"p > {cut}"] = f"{purity.value:.2f} / {completeness.value:.2f}".replace("nan", "-")
        rows.append(row)
    return f"Purity / completeness of a cut on the probability:\n{pd.DataFrame(rows).to_string(index=False)}"


def calibration(names: Sequence[str], targets: np.ndarray, predictions: np.ndarray) -> Figure:
    from galaxyvote import plots

    return plots.calibration(dict(zip(names, np.eye(len(names), dtype=bool), strict=True)), targets, predictions)
