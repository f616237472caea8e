"""Ranking a survey by a few labels, and saying fairly how well that does."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote import parallel
from galaxyvote.inference.survey import Survey
from galaxyvote.tasks import scores

# How far the model's features, and its answers, may together move a logit.
FEATURE_SPREAD, ANSWER_SPREAD = 1.0, 1.5
FOCUS = 4  # an answer in which the wanted galaxies stand out twice as far has 2**FOCUS times the prior variance
BACKGROUND = 300  # unlabelled galaxies that stand in for those that are not wanted,
BACKGROUND_WEIGHT = 10  # and the labels that they are worth together
STEPS = 8


class Ranker:
    """A logistic regression on the model's features and answers."""

    def __init__(self, survey: Survey) -> None:
        near, task = survey.neighbourhood, survey.job.ensemble.task
        self.known, self.blocks = near.known, (near.directions, np.nan_to_num(survey.answers.values) / task.units)
        sample = self._inputs(near.sample)
        self.mean, scatter = sample.mean(axis=0), sample.std(axis=0)
        self.scatter = scatter + 0.2 * np.median(scatter) + 1e-9
        # One order, the same for every visit, in which galaxies are drawn at random.
        order = pd.util.hash_array(near.ids.to_numpy(), categorize=False).argsort()
        self.random_order = order[near.known[order]]

    def _inputs(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack([block[rows] for block in self.blocks]).astype(np.float64)

    def _prior_spreads(self, wanted: np.ndarray) -> np.ndarray:
        """Of each input's slope, from the scaled inputs of the `wanted` galaxies."""
        features = self.blocks[0].shape[1]
        shares = abs(wanted[:, features:].sum(axis=0)) ** FOCUS + 1e-9
        of_answers = ANSWER_SPREAD * np.sqrt(shares / shares.sum())
        return np.append(np.full(features, FEATURE_SPREAD / features**0.5), of_answers)

    def logits(self, labels: Mapping[int, str], wanted: str, rows: np.ndarray | None = None) -> np.ndarray:
        """For `rows`, or for all: the log odds of the `wanted` class. NaN for a galaxy without features."""
        labelled = [row for row in labels if self.known[row]]
        background = [row for row in self.random_order[-BACKGROUND:].tolist() if row not in labels]
        inputs = (self._inputs(np.array(labelled + background, int)) - self.mean) / self.scatter
        targets = np.array([labels[row] == wanted for row in labelled] + [False] * len(background))
        spreads = self._prior_spreads(inputs[targets])
        inputs = np.column_stack([inputs * spreads, np.full(len(inputs), 5.0)])
        weights = np.append(np.ones(len(labelled)), np.full(len(background), BACKGROUND_WEIGHT / BACKGROUND))
        fitted = _logistic(inputs, targets, weights)
        slopes = fitted[:-1] * spreads / self.scatter
        some = slice(None) if rows is None else rows
        by_block = np.split(slopes.astype(np.float32), [self.blocks[0].shape[1]])
        logits = sum(block[some] @ part for block, part in zip(self.blocks, by_block, strict=True))
        return np.where(self.known[some], logits + np.float32(5 * fitted[-1] - self.mean @ slopes), np.nan)

    def random_draw(self, labels: Mapping[int, str], count: int) -> np.ndarray:
        """The next galaxies of the random order that have no label."""
        first = self.random_order[: len(labels) + count]
        return first[~np.isin(first, list(labels))][:count]

    def fair_rows(self, labels: Mapping[int, str]) -> np.ndarray:
        """The random order up to its first galaxy without a label. Skipping one, or finding one, cannot bias it."""
        first = self.random_order[: len(labels)]
        return first[np.isin(first, list(labels)).cumprod() > 0]

    def estimates(self, labels: Mapping[int, str], wanted: str) -> dict[str, Any]:
        """From the fair labels: how many are `wanted`, and how a ranking by the other labels does on them."""
        fair = self.fair_rows(labels)
        true = np.array([labels[row] == wanted for row in fair.tolist()], bool)
        held_out = set(fair.tolist())
        others = {row: name for row, name in labels.items() if row not in held_out}
        found = {"share": scores.share_score(true), "purity": scores.NO_SCORE, "completeness": scores.NO_SCORE}
        if len(fair) and wanted in others.values():
            chosen = self.logits(others, wanted, fair) > 0
            found |= {"purity": scores.share_score(true[chosen]), "completeness": scores.share_score(chosen[true])}
        return {name: vars(score) if score.galaxies else None for name, score in found.items()}


@parallel.on_one_thread
def _logistic(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By Newton's method, under a standard normal prior."""
    fitted = np.zeros(inputs.shape[1])
    for _ in range(STEPS):
        chances = 0.5 + 0.5 * np.tanh(inputs @ fitted / 2)
        curvature = (inputs.T * (weights * chances * (1 - chances))) @ inputs + np.eye(len(fitted))
        fitted -= np.linalg.solve(curvature, inputs.T @ (weights * (chances - targets)) + fitted)
    return fitted
