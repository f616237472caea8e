"""How much each training galaxy counts in the loss. Weights are (n,) float32, with a mean of 1."""

import numpy as np


def balancing(strata: np.ndarray) -> np.ndarray:
    """Weights under which every stratum, such as a class, counts the same."""
    weights = 1 / np.bincount(strata)[strata]
    return (weights * len(weights) / max(weights.sum(), 1)).astype(np.float32)


def unbiasing(targets: np.ndarray, fair: np.ndarray) -> np.ndarray:
    """Weights under which all the labels are distributed like those of the `fair` galaxies.

    By Bayes' rule, that weight is the chance that a galaxy with these labels belongs to the fair draw.
    """
    if fair.all() or not fair.any():
        return np.ones(len(targets), np.float32)
    from sklearn.linear_model import LogisticRegression  # slow to import

    features = np.nan_to_num(np.hstack([targets, targets**2])).astype(float)
    chance = LogisticRegression(max_iter=1000).fit(features, fair).predict_proba(features)[:, 1]
    return (chance / chance.mean()).astype(np.float32)
