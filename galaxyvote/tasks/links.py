"""Each kind of head in numpy, from the output layer's (n, answers) logits, so that it can be fitted without Keras."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np


class Link(ABC):
    @abstractmethod
    def answers(self, logits: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def misfit(self, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood and its gradient. Targets are finite; an unknown one has no weight."""


@dataclass(frozen=True)
class Softmaxes(Link):
    """One for each question of a tree, whose matrices these are. Classes are one question."""

    membership: np.ndarray
    ancestry: np.ndarray
    evidence: float = 1.0  # how many independent choices one galaxy's target is worth

    def _log_fractions(self, logits: np.ndarray) -> np.ndarray:
        starts, questions = self.membership.argmax(axis=0), self.membership.argmax(axis=1)
        logits = logits - np.maximum.reduceat(logits, starts, axis=1)[:, questions]
        return logits - np.log(np.exp(logits) @ self.membership)[:, questions]

    def answers(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(self._log_fractions(logits) @ self.ancestry)

    def misfit(self, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, counts = self._log_fractions(logits), self.evidence * weights * targets
        return -(counts * logs).sum(), np.exp(logs) * (counts @ self.membership @ self.membership.T) - counts


class Sigmoids(Link):
    def answers(self, logits: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(logits / 2)

    def misfit(self, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        return (weights * (np.logaddexp(0, logits) - targets * logits)).sum(), weights * (
            self.answers(logits) - targets
        )


@dataclass(frozen=True)
class InUnits(Link):
    centres: np.ndarray
    spreads: np.ndarray

    def answers(self, logits: np.ndarray) -> np.ndarray:
        return self.centres + self.spreads * logits

    def misfit(self, logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        errors = logits - (targets - self.centres) / self.spreads
        return (weights * errors**2).sum() / 2, weights * errors
