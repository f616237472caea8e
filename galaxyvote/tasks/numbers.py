"""The task of predicting measurements, such as a redshift or a Hubble type, in their own units."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.recipe import Recipe
from galaxyvote.tables import Table, cells
from galaxyvote.tasks import links, scores
from galaxyvote.tasks.intervals import COVERAGE, FEWEST
from galaxyvote.tasks.task import Calibration, Evidence, Fit, LabelColumns, LabelRequest, Task, named_or_only

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NO_VALUE = (-99, -99.9, -99.99, -999, -999.9, -9999, -99999)  # where they stand apart from the other values
PERHAPS_NO_VALUE = (-1, -9, 99, 99.9, 99.99, 999, 9999)
APART = 5  # times the usual gap between neighbouring values
MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True)
class Numbers(Task):
    kind = "numbers"
    metric = "RMSE"
    monitor = "val_rmse"
    blind_guess = "predicting the mean"
    limits = (-math.inf, math.inf)

    columns: tuple[str, ...]
    centres: tuple[float, ...]  # of the labels. The network works in their spreads, from here
    spreads: tuple[float, ...]

    @classmethod
    def of(cls, columns: list[str], values: np.ndarray) -> Self:
        for column, known in zip(columns, values.T, strict=True):
            if len(np.unique(known[np.isfinite(known)])) < 2:
                raise GalaxyVoteError(f"{column} has fewer than two different values, so there is nothing to learn.")
        return cls(
            tuple(columns), tuple(np.nanmean(values, axis=0).tolist()), tuple(np.nanstd(values, axis=0).tolist())
        )

    def answers_like(self, other: Task) -> bool:
        return other.kind == self.kind and set(other.columns) == set(self.columns)

    @property
    def units(self) -> np.ndarray:
        return np.array(self.spreads, np.float32)

    @property
    def _score_units(self) -> np.ndarray:
        """One column is scored in its own unit. Several have only their spreads in common."""
        return self.units if len(self.columns) > 1 else np.ones(1, np.float32)

    @classmethod
    def find_labels(cls, table: Table, request: LabelRequest) -> LabelColumns | None:
        model = request.model_task if isinstance(request.model_task, cls) else None
        if model and not request.columns and all(map(table.find, model.columns)):
            return _NumberColumns(table, table.require(*model.columns), Fit.BY_NAME, model)
        if not (found := named_or_only(table, request)):
            return None
        columns, fit = found
        text = pd.concat([table.number_text(column) for column in columns]).dropna()
        values = pd.to_numeric(text, errors="coerce")
        measured = values.notna().mean() > 0.5 and (values % 1 > 0)[~values.isin(NO_VALUE)].any()
        several = len(columns) > 1 and values.notna().mean() > 0.5 and not values.isin([0, 1, *NO_VALUE]).all()
        return _NumberColumns(table, columns, fit, model) if measured or several or request.kind == cls.kind else None

    def describe_labels(self, targets: np.ndarray) -> str:
        ranges = (
            f"{name} ({len(known):,}, from {known.min():.4g} to {known.max():.4g})"
            for name, values in zip(self.columns, targets.T, strict=True)
            if len(known := values[np.isfinite(values)])
        )
        return f"Numbers: {abbreviate(ranges, 12)}."

    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        return dict.fromkeys(("cross_entropy", "label_smoothing", "balance", "head"), "the labels are numbers")

    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        from galaxyvote.models import heads

        return heads.in_units(features, prior, np.array(self.centres), self.units)

    def link(self, recipe: Recipe) -> links.Link:
        return links.InUnits(np.array(self.centres), self.units)

    def loss(self, recipe: Recipe) -> Callable[[Any, Any], Any]:
        from galaxyvote.models import losses

        return lambda targets, predictions: losses.squared_error(targets / self.units, predictions / self.units)

    def keras_metric(self) -> Any:
        from galaxyvote.models import losses

        return losses.Rmse(self.limits, self._score_units)

    def calibrate(self, recipe: Recipe, evidence: Evidence) -> tuple[Calibration, np.ndarray]:
        """Each column's half-width, by split conformal prediction."""
        widths = []
        for errors in abs(evidence.targets - evidence.predictions).T:
            known = np.sort(errors[np.isfinite(errors)])
            widths.append(float(known[math.ceil(COVERAGE * (len(known) + 1)) - 1]) if len(known) >= FEWEST else np.nan)
        return Calibration(widths), evidence.predictions

    def score(self, targets: np.ndarray, predictions: np.ndarray) -> float:
        return scores.rmse(targets / self._score_units, predictions / self._score_units)

    def score_with_interval(self, targets: np.ndarray, predictions: np.ndarray) -> scores.Score:
        return scores.rmse_score(targets / self._score_units, predictions / self._score_units)

    def headline(self, score: scores.Score, baseline: float, aside: str = "") -> str:
        return super().headline(score, baseline, ", in each column's standard deviations" * (len(self.columns) > 1))

    def details(self, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        rows = []
        for name, true, said in zip(self.columns, targets.T, predictions.T, strict=True):
            if len(errors := (said - true)[np.isfinite(true)].astype(float)):
                rows.append(
                    {
                        "column": name,
                        "galaxies": len(errors),
                        "RMSE": scores.rmse_score(true[:, None], said[:, None]),
                        "bias": errors.mean(),
                        "robust scatter": MAD_TO_SIGMA * np.median(abs(errors - np.median(errors))),
                    }
                )
        return pd.DataFrame(rows)

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        errors = abs(targets - predictions).T
        shares = [
            f"{np.mean(missed[np.isfinite(missed)] <= width):.1%} of {name}"
            for name, missed, width in zip(self.columns, errors, interval_widths or (), strict=False)
            if np.isfinite(width + missed).any()
        ]
        return f"The 90 % intervals hold {', '.join(shares)}." if shares else ""

    def run_details(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        return scores.as_text(self.details(targets, predictions))

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, Figure]:
        from galaxyvote import plots

        return {"Predicted against true": plots.against_true(self.columns, targets, predictions)}

    def run_figures(self, targets: np.ndarray, predictions: np.ndarray, images: Any) -> dict[str, Figure]:
        return {"predicted.png": self.figures(targets, predictions)["Predicted against true"]}

    def table(self, predictions: np.ndarray, interval_widths: list[float] | None = None) -> pd.DataFrame:
        widths = np.array(interval_widths or [np.nan] * len(self.columns), np.float32)
        columns: dict[str, np.ndarray] = {}
        for name, values, width in zip(self.headings, predictions.T, widths, strict=True):
            columns |= {name: values, f"{name}_low": values - width, f"{name}_high": values + width}
        return pd.DataFrame(columns)

    @property
    def headings(self) -> list[str]:
        return [f"predicted_{name}" if name.casefold() in cells.OUR_HEADINGS else name for name in self.columns]

    @classmethod
    def of_predictions(cls, table: Table) -> Task | None:
        headings = table.headings
        named = [
            it for index, it in enumerate(headings) if headings[index + 1 : index + 3] == [f"{it}_low", f"{it}_high"]
        ]
        if not named or any(heading.endswith("_asked") for heading in headings):  # a catalogue of votes
            return None
        return cls(tuple(named), (0.0,) * len(named), (1.0,) * len(named))

    def captions(self, values: np.ndarray) -> list[str]:
        return [
            ", ".join(
                f"{name} {value:.3g}" for name, value in zip(self.columns, row, strict=True) if np.isfinite(value)
            )
            for row in values
        ]


class _NumberColumns(LabelColumns):
    kind = Numbers.kind
    by_values = True

    def __init__(self, table: Table, columns: list[str], fit: Fit, model_task: Numbers | None) -> None:
        self.table, self.headings, self.fit, self.model_task = table, columns, fit, model_task

    @cached_property
    def _values(self) -> np.ndarray:
        values = self.table.numbers(self.headings)
        self.table.reject(abs(values) > 1e18, self.headings, "which is too large to learn; give its logarithm")
        for column in values.T:
            column[_stands_apart(column, NO_VALUE)] = np.nan
        suspects = np.column_stack([_stands_apart(column, PERHAPS_NO_VALUE) for column in values.T])
        self.table.reject(suspects, self.headings, "far from the other values, and may mean unknown. Empty such cells")
        return values

    def labelled(self) -> np.ndarray:
        return np.isfinite(self._values).any(axis=1)

    def read(self, rows: np.ndarray) -> tuple[Task, np.ndarray]:
        values, task = self._values[rows], self.model_task
        if task is None:
            return Numbers.of(self.headings, values), values.astype(np.float32)
        return task, task.arranged(values, self.headings)


def _stands_apart(values: np.ndarray, marks: tuple[float, ...]) -> np.ndarray:
    """(n,) bool: the `marks` that lie well outside the range of the other values."""
    marked = np.isin(values.astype(np.float32), np.array(marks, np.float32))
    others = np.unique(values[np.isfinite(values) & ~marked])
    if len(others) < 2:
        return marked
    gap = max(APART * np.quantile(np.diff(others), 0.9), 0.2 * np.ptp(others))
    return marked & ((values < others[0] - gap) | (values > others[-1] + gap))
