"""Fitting the output layer alone, on features that were computed once, with as much freedom as the labels can bear.

Each weight has a Gaussian prior about its starting value. A `Rung` says how wide the priors are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from galaxyvote import parallel
from galaxyvote.tasks.links import Link

NAMED_SLOPE, NAMED_SPREAD = 0.8, 0.5  # logits for each standard deviation of an answer that a label is named after
PICKED_SPREAD = 2.0
BIAS_SPREAD = 3.0
CURVATURE = 0.1  # of a usual galaxy's misfit. It only scales the search
ITERATIONS = 150


@dataclass(frozen=True)
class Rung:
    """How far the base model's answers, and its features, may together move a logit."""

    answers: float = 0.0
    features: float = 0.0
    picks: bool = False  # whether each output takes just the one answer that follows it best


NAMED, PICKED = Rung(), Rung(picks=True)
LADDER = (NAMED, PICKED, Rung(1), Rung(1, 1), Rung(2, 2), Rung(4, 4), Rung(8, 8), Rung(16, 16))


@dataclass(frozen=True)
class Inputs:
    """The output layer's (n, features + answers) inputs, centred and scaled, with the features uncorrelated."""

    values: np.ndarray
    mean: np.ndarray
    transform: np.ndarray  # (inputs, inputs): values = (inputs - mean) @ transform
    features: int

    @classmethod
    @parallel.on_one_thread
    def of(cls, inputs: np.ndarray, features: int, rows: np.ndarray) -> Self:
        mean, spread = inputs[rows].mean(axis=0), inputs[rows].std(axis=0)
        spread[:features] += 0.2 * spread[:features].mean()  # a feature that hardly varies here may elsewhere
        transform = np.diag(1 / np.maximum(spread, 1e-3))
        scaled = (inputs[rows] - mean)[:, :features] @ transform[:features, :features]
        transform[:features, :features] @= np.linalg.eigh(scaled.T @ scaled).eigenvectors
        return cls((inputs - mean) @ transform, mean, transform, features)


@dataclass(frozen=True)
class HeadFit:
    inputs: Inputs
    link: Link
    targets: np.ndarray  # (n, outputs); NaN is unknown
    weights: np.ndarray  # (n, outputs)
    start: np.ndarray  # (n, outputs): the logits before any fit
    named: np.ndarray  # (answers, outputs): 1 where an output is named after a base's answer; -1 after its opposite

    @parallel.on_one_thread
    def fitted(self, rung: Rung, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to add to the starting kernel and bias, on the scaled inputs."""
        centres, spreads = self._priors(rung, rows)
        free = np.flatnonzero(spreads.any(axis=1))
        values = np.column_stack([self.inputs.values[rows][:, free], np.ones(len(rows))])
        spreads = np.vstack([spreads[free], np.full(spreads.shape[1], BIAS_SPREAD)])
        offsets = self.start[rows] + self.inputs.values[rows] @ centres
        targets, weights = np.nan_to_num(self.targets[rows]), self.weights[rows] * np.isfinite(self.targets[rows])
        steps = (1 + CURVATURE * (values**2).sum(axis=0)[:, None] * spreads**2) ** -0.5

        def cost_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            deviations = steps * flat.reshape(steps.shape)
            misfit, gradient = self.link.misfit(offsets + values @ (spreads * deviations), targets, weights)
            return misfit + (deviations**2).sum() / 2, (steps * (spreads * (values.T @ gradient) + deviations)).ravel()

        options = {"maxiter": ITERATIONS, "ftol": 1e-6}
        best = minimize(cost_and_gradient, np.zeros(steps.size), jac=True, method="L-BFGS-B", options=options).x
        found = spreads * steps * best.reshape(steps.shape)
        centres[free] += found[:-1]
        return centres, found[-1]

    def _priors(self, rung: Rung, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (inputs, outputs) centres and spreads."""
        features, answers = self.inputs.features, len(self.named)
        centres, spreads = np.zeros((2, features + answers, self.targets.shape[1]))
        spreads[:features] = rung.features / np.sqrt(features)
        if rung.picks:
            spreads[features + self.picked(rows), np.arange(spreads.shape[1])] = PICKED_SPREAD
            return centres, spreads
        centres[features:] = NAMED_SLOPE * self.named
        spreads[features:] = np.hypot(rung.answers / np.sqrt(answers), NAMED_SPREAD * self.named)
        return centres, spreads

    def picked(self, rows: np.ndarray) -> np.ndarray:
        """(outputs,): the base's answer that is most correlated with each."""
        known = np.isfinite(self.targets[rows])
        targets = np.nan_to_num(self.targets[rows])
        centred = known * (targets - targets.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
        answers = self.inputs.values[rows, self.inputs.features :]
        answers = answers - answers.mean(axis=0)
        return (abs(answers.T @ centred) / np.sqrt(answers.T**2 @ known + 1e-9)).argmax(axis=0)

    def predict(self, rung: Rung, train: np.ndarray, rows: np.ndarray) -> np.ndarray:
        kernel, bias = self.fitted(rung, train)
        return self.link.answers(self.start[rows] + self.inputs.values[rows] @ kernel + bias)

    def changes(self, rung: Rung, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to add to the starting kernel and bias, on the layer's own inputs."""
        kernel, bias = self.fitted(rung, rows)
        kernel = self.inputs.transform @ kernel
        return kernel, bias - self.inputs.mean @ kernel


def errors(targets: np.ndarray, predictions: np.ndarray, units: np.ndarray) -> np.ndarray:
    """(n,): each galaxy's squared error, which for probabilities is Brier's score."""
    return np.nansum(((targets - predictions) / units) ** 2, axis=1)


def clearly_lower(one: np.ndarray, other: np.ndarray, margin: float = 1) -> bool:
    """Whether `one` set of errors is under the `other`, of the same galaxies, by over `margin` standard errors."""
    gains = other - one
    return bool(gains.mean() > margin * gains.std() / np.sqrt(len(gains)))
