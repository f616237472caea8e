"""90 % intervals for per-question fractions, calibrated on validation galaxies (split conformal prediction).

Errors are measured as angles, arcsin(sqrt(fraction)), where the scatter of a vote does not depend on its
outcome. So an interval is widest for a split vote, and can reach 0 or 1. It also widens as fewer volunteers
reach the question, as a poll's does.
"""

import numpy as np

from galaxyvote.tasks.tree import Tree

COVERAGE = 0.9
REACHED = 0.5  # calibration counts the questions that at least this share of the volunteers reached
FEWEST = 20  # a question with fewer such galaxies borrows the errors of all questions


def _angle(tree: Tree, scaled: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(tree.fractions(scaled)))


def _spread(tree: Tree, predictions: np.ndarray) -> np.ndarray:
    return np.maximum(tree.reach(predictions), 0.01) ** -0.5


def calibrate(tree: Tree, targets: np.ndarray, predictions: np.ndarray) -> list[float] | None:
    """Each question's half-width in radians, from (n, answers) scaled fractions; None if they are too few."""
    errors = np.abs(_angle(tree, targets) - _angle(tree, predictions)) / _spread(tree, predictions)
    counted = (tree.reach(targets) >= REACHED) & np.isfinite(errors)
    if counted.any(axis=1).sum() < FEWEST:
        return None
    widths = []
    for answers in tree.membership.T > 0:
        own = counted & answers
        sample = errors[own if own.any(axis=1).sum() >= FEWEST else counted]
        widths.append(float(np.quantile(sample, COVERAGE, method="higher")))
    return widths


def bounds(tree: Tree, predictions: np.ndarray, widths: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """The (n, answers) lower and upper bounds of the per-question fractions."""
    angle = _angle(tree, predictions)
    half = np.array(widths, np.float32)[tree.question_of] * _spread(tree, predictions)
    return np.sin(np.maximum(angle - half, 0)) ** 2, np.sin(np.minimum(angle + half, np.pi / 2)) ** 2


def covered(tree: Tree, targets: np.ndarray, predictions: np.ndarray, widths: list[float]) -> np.ndarray:
    """(n, answers): 1 where the interval holds the true fraction, 0 where not, NaN where few were asked."""
    low, high = bounds(tree, predictions, widths)
    true = tree.fractions(targets)
    counted = (tree.reach(targets) >= REACHED) & np.isfinite(true + low)
    return np.where(counted, (low <= true) & (true <= high), np.nan)
