"""Scores and their intervals. Targets and predictions are (n, answers); a NaN target is unknown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from galaxyvote.tasks import Classes, Task, VoteTree

RESAMPLES = 1000
MAX_DRAWN = 5000  # more galaxies are resampled in this many groups, which gives the same spread sooner
THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Score:
    """A value, its 95 % interval and the number of galaxies behind it."""

    value: float
    low: float
    high: float
    galaxies: int

    def __str__(self) -> str:
        return f"{self.value:.4f} ({self.low:.4f} to {self.high:.4f})"


def metric(task: Task) -> str:
    return "RMSE" if isinstance(task, VoteTree) else "accuracy"


def rmse(targets: np.ndarray, predictions: np.ndarray) -> float:
    return float(np.sqrt(np.nanmean(np.square(targets - predictions), dtype=np.float64)))


def score(task: Task, targets: np.ndarray, predictions: np.ndarray) -> float:
    """RMSE over all values, as Kaggle scores votes; or accuracy. One row of predictions serves for all."""
    if isinstance(task, VoteTree):
        return rmse(targets, predictions)
    return float(np.mean(targets.argmax(-1) == predictions.argmax(-1)))


def rmse_score(targets: np.ndarray, predictions: np.ndarray) -> Score:
    """RMSE, with a bootstrap over galaxies."""
    squares = np.square(targets - predictions, dtype=np.float64)
    sums, counts = np.nansum(squares, axis=1), np.isfinite(squares).sum(axis=1)
    sums, counts = sums[counts > 0], counts[counts > 0]
    if not len(sums):
        return Score(np.nan, np.nan, np.nan, 0)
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
        return Score(np.nan, np.nan, np.nan, 0)
    share = float(hits.mean())
    low, high = betaincinv(hits.sum() + 0.5, (~hits).sum() + 0.5, [0.025, 0.975])
    return Score(share, min(float(low), share), max(float(high), share), len(hits))


def overall(task: Task, targets: np.ndarray, predictions: np.ndarray) -> Score:
    if isinstance(task, VoteTree):
        return rmse_score(targets, predictions)
    return share_score(targets.argmax(1) == predictions.argmax(1))


def per_question(tree: VoteTree, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    rows = []
    for question, answers in zip(tree.questions, tree.membership.T > 0, strict=True):
        error = rmse_score(targets[:, answers], predictions[:, answers])
        rows.append({"question": question.name, "RMSE": error})
    return pd.DataFrame(rows)


def per_class(task: Classes, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    """Each class against the rest, with every galaxy given its most probable class."""
    from sklearn.metrics import average_precision_score

    true, chosen = targets.argmax(1), predictions.argmax(1)
    return pd.DataFrame(
        {
            "class": name,
            "galaxies": int((true == c).sum()),
            "completeness": share_score(chosen[true == c] == c),
            "purity": share_score(true[chosen == c] == c).value,
            "average precision": average_precision_score(true == c, predictions[:, c]) if c in true else np.nan,
        }
        for c, name in enumerate(task.columns)
    )


def by_threshold(task: Classes, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    """Purity / completeness of the sample that each cut on a class's probability selects."""
    rows = []
    for name, true, probability in zip(task.columns, targets.T > 0, predictions.T, strict=True):
        row = {"class": name}
        for threshold in THRESHOLDS:
            selected = probability > threshold
            purity, completeness = share_score(true[selected]), share_score(selected[true])
            row[f"p > {threshold}"] = f"{purity.value:.2f} / {completeness.value:.2f}".replace("nan", "-")
        rows.append(row)
    return pd.DataFrame(rows)


def breakdown(task: Task, targets: np.ndarray, predictions: np.ndarray) -> tuple[pd.DataFrame, str]:
    """The scores by question or class, as a table and as text."""
    if isinstance(task, VoteTree):
        table = per_question(task, targets, predictions)
        return table, table.to_string(index=False)
    table, cuts = per_class(task, targets, predictions), by_threshold(task, targets, predictions).to_string(index=False)
    classes = table.to_string(index=False, float_format="%.3f")
    return table, f"{classes}\n\nPurity / completeness of a cut on the probability:\n{cuts}"


def confusion(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """(true class, predicted class) counts."""
    return targets.T.astype(int) @ np.eye(targets.shape[1], dtype=int)[predictions.argmax(1)]


def prior(targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """(answers,): the mean of the known targets, which is the best answer without a picture."""
    weights = np.ones(len(targets), np.float32) if weights is None else weights
    return weights @ np.nan_to_num(targets) / np.maximum(weights @ np.isfinite(targets), 1e-9)


def headline(task: Task, result: Score, baseline: float, aside: str = "") -> str:
    guess = "predicting the mean" if isinstance(task, VoteTree) else "always choosing the commonest class"
    return f"{metric(task)} {result} on {result.galaxies:,} galaxies{aside}; {guess} gives {baseline:.4f}."
