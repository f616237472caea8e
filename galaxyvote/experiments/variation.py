"""What an experiment is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from galaxyvote.training.data import TrainingData
from galaxyvote.training.run import Result


@dataclass(frozen=True)
class Figures:
    values: dict[str, float]  # by the name of the measure
    baseline: float  # what the best answer without a picture scores


def held_out_score(result: Result, data: TrainingData) -> Figures:
    """On the test galaxies if the data has some, and otherwise on the validation galaxies."""
    task, part = data.dataset.task, "test" if "test" in result.scores else "validation"
    values = {f"{part} {task.metric}": result.scores[part]}
    if task.reports_one_view:
        values[f"{part} accuracy without D4 averaging"] = result.scores[f"{part}_one_view"]
    return Figures(values, result.scores[f"{part}_baseline"])


@dataclass(frozen=True)
class Variation:
    name: str
    settings: dict[str, Any]  # those of `galaxyvote.train`. The command's options do not replace them
    distort: Callable[[TrainingData], TrainingData] | None = None  # what the run gets in place of the true data


@dataclass(frozen=True)
class Experiment:
    name: str
    question: str
    settings: dict[str, Any]  # what the variations share. The command's options replace them
    variations: list[Variation]  # the others are compared with the first
    measure: Callable[[Result, TrainingData], Figures] = held_out_score  # it gets the true data
