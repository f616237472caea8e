"""The task of answering several yes-or-no questions, each by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.recipe import Recipe
from galaxyvote.tables import Table, cells
from galaxyvote.tasks import links, samples, scores
from galaxyvote.tasks.task import Fit, LabelColumns, LabelRequest, Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ANSWERS = {**dict.fromkeys(cells.TRUE, 1.0), **dict.fromkeys(cells.FALSE, 0.0)}
UNKNOWN = (*cells.EMPTY, "-1", "-99", "-999")


@dataclass(frozen=True)
class YesOrNo(Task):
    kind = "yes-no"
    family = "classes"
    metric = "accuracy"
    monitor = "val_loss"
    blind_guess = "always giving the commoner answer"

    columns: tuple[str, ...]

    def answers_like(self, other: Task) -> bool:
        return other.kind == self.kind and set(other.columns) == set(self.columns)

    @classmethod
    def find_labels(cls, table: Table, request: LabelRequest) -> LabelColumns | None:
        model = request.model_task if isinstance(request.model_task, cls) else None
        wanted = request.columns or (model.columns if model else ())
        if not wanted or not all(map(table.find, wanted)) or (len(wanted) < 2 and request.kind != cls.kind):
            return None
        text = pd.concat([table.text(column).str.lower() for column in table.require(*wanted)])
        numeric = pd.to_numeric(text, errors="coerce").notna()
        if request.kind is None and (numeric & ~text.isin([*ANSWERS, *UNKNOWN])).any():
            return None
        return _AnswerColumns(table, table.require(*wanted), model)

    def describe_labels(self, targets: np.ndarray) -> str:
        counts = (
            f"{name} ({np.nansum(said):,.0f} of {np.isfinite(said).sum():,})"
            for name, said in zip(self.columns, targets.T, strict=True)
        )
        return f"Yes or no: {abbreviate(counts, 30)}."

    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        return dict.fromkeys(("cross_entropy", "label_smoothing", "balance", "head"), "the labels are yes or no")

    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        from galaxyvote.models import heads

        return heads.sigmoid(features, prior)

    def link(self, recipe: Recipe) -> links.Link:
        return links.Sigmoids()

    def loss(self, recipe: Recipe) -> Callable[[Any, Any], Any]:
        from galaxyvote.models import losses

        return losses.binary_cross_entropy

    def keras_metric(self) -> Any:
        from galaxyvote.models import losses

        return losses.BinaryAccuracy()

    def _hits(self, targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return ((targets > 0.5) == (predictions > 0.5))[np.isfinite(targets)]

    def score(self, targets: np.ndarray, predictions: np.ndarray) -> float:
        return float(self._hits(targets, predictions).mean())

    def score_with_interval(self, targets: np.ndarray, predictions: np.ndarray) -> scores.Score:
        score = scores.share_score(self._hits(targets, predictions))
        return scores.Score(score.value, score.low, score.high, len(targets))

    def brief(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        return f"{super().brief(targets, predictions)}, AUC {samples.mean_auc(targets, predictions):.3f}"

    def details(self, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        return samples.details("question", self.columns, targets, predictions, predictions > 0.5)

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        return samples.cuts("question", self.columns, targets, predictions)

    def run_details(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        return f"{scores.as_text(self.details(targets, predictions))}\n\n{self.advice(targets, predictions, None)}"

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, Figure]:
        return {"Calibration": samples.calibration(self.columns, targets, predictions)}

    @property
    def headings(self) -> list[str]:
        return samples.headings(self.columns)

    def doubt(self, predictions: np.ndarray) -> np.ndarray:
        return (predictions * (1 - predictions)).sum(axis=1)

    def captions(self, values: np.ndarray) -> list[str]:
        return [", ".join(np.array(self.columns)[row > 0.5]) or "none" for row in values]


class _AnswerColumns(LabelColumns):
    kind = YesOrNo.kind
    fit = Fit.BY_NAME

    def __init__(self, table: Table, columns: list[str], model_task: YesOrNo | None) -> None:
        self.table, self.headings, self.model_task = table, columns, model_task

    @cached_property
    def _values(self) -> np.ndarray:
        text = pd.DataFrame({column: self.table.text(column).str.lower() for column in self.headings})
        cause = "which is neither yes nor no. Several columns must be numbers, or 0 and 1; classes take one column"
        self.table.reject(~text.isin([*ANSWERS, *UNKNOWN]).to_numpy(), self.headings, cause)
        return text.apply(lambda column: column.map(ANSWERS)).to_numpy(np.float32)

    def labelled(self) -> np.ndarray:
        return np.isfinite(self._values).any(axis=1)

    def read(self, rows: np.ndarray) -> tuple[Task, np.ndarray]:
        values, task = self._values[rows], self.model_task
        if task:
            return task, task.arranged(values, self.headings)
        if alike := [name for name, said in zip(self.headings, values.T, strict=True) if not {0, 1} <= set(said)]:
            raise GalaxyVoteError(f"{abbreviate(alike)} needs both a yes and a no among the galaxies to be learnt.")
        return YesOrNo(tuple(self.headings)), values
