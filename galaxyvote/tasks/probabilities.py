"""Calibrating class probabilities: one temperature, and a shift of each class's logit (Guo et al. 2017).

Balanced classes and smoothed labels help a network to learn, but leave it overstating a rare class.
"""

import numpy as np

from galaxyvote.tasks.task import Calibration, Evidence

FEWEST = 100  # held-out galaxies from which a temperature is worth fitting
SPREAD = 2.0  # how far the logarithm of the scale, or a shift, is expected to move; it steadies a small sample


def calibrate(evidence: Evidence) -> Calibration:
    """With enough held-out galaxies, the likeliest. Otherwise the one that gives each class its real share."""
    counts = evidence.targets.sum(axis=0)
    if counts.sum() >= FEWEST and counts.all():
        weights = evidence.prior * counts.sum() / counts  # in case the held-out shares are not the real ones
        return _fitted(evidence.predictions, evidence.targets * weights, with_temperature=True)
    predictions = evidence.on_training_set()
    return _fitted(predictions, np.broadcast_to(evidence.prior, predictions.shape), with_temperature=False)


def applied(calibration: Calibration, probabilities: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    return softmax(calibration.scale * _logits(probabilities) + calibration.shift, axis=1).astype(np.float32)


def _logits(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-12), dtype=np.float64)


def _fitted(probabilities: np.ndarray, targets: np.ndarray, with_temperature: bool) -> Calibration:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    logits = _logits(probabilities)

    def cost_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scale, shift = np.exp(parameters[0]), parameters[1:]
        logs = log_softmax(scale * logits + shift, axis=1)
        excess = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        gradient = np.array([with_temperature * scale * (excess * logits).sum(), *excess.sum(axis=0)])
        return -(targets * logs).sum() + parameters @ parameters / (2 * SPREAD**2), gradient + parameters / SPREAD**2

    best = minimize(cost_and_gradient, np.zeros(1 + logits.shape[1]), jac=True, method="L-BFGS-B").x
    return Calibration(scale=float(np.exp(best[0])), shift=best[1:])
