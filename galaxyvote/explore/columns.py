"""What the galaxies can be filtered and sorted by: the model's answers, the flags and the user's own columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote.images import flags
from galaxyvote.inference.survey import Survey
from galaxyvote.sources.source import known_columns
from galaxyvote.tables import cells
from galaxyvote.tasks.tree import Tree

BINS = 32
MOST_LISTED = 12  # of a text column's values
AT_ONCE = 2**15  # rows
SHARE_OF_ALL = " (of all)"


@dataclass(frozen=True)
class Cut:
    """A range of numbers, or some values and a piece of text."""

    column: str
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] = ()
    contains: str = ""


@dataclass
class NumberColumn:
    group: str
    values: np.ndarray

    def passing(self, cut: Cut) -> np.ndarray:
        passes = np.ones(len(self.values), bool)
        if cut.low is not None:
            passes &= self.values >= cut.low
        if cut.high is not None:
            passes &= self.values <= cut.high
        return passes

    @property
    def ranks(self) -> np.ndarray:
        return self.values

    def shown(self, row: int) -> str:
        value = self.values[row]
        return "" if np.isnan(value) else f"{value:.0f}" if value % 1 == 0 else f"{value:.4g}"

    @cached_property
    def _bins(self) -> tuple[float, float, np.ndarray]:
        """The range, and each value's bin. A few far values, such as -9999, fall into the end bins."""
        known = self.values[np.isfinite(self.values)]
        low, high = np.quantile(known[:: len(known) // 50_000 + 1], [0.002, 0.998]) if len(known) else (0, 1)
        if len(known) and known.min() >= 0 and 0.5 < known.max() <= 1:
            low, high = 0, 1
        high = high if high > low else low + 1
        places = np.nan_to_num(np.clip((self.values - low) / (high - low) * BINS, 0, BINS - 1), nan=BINS)
        return float(low), float(high), places.astype(np.uint8)

    def histogram(self, among: np.ndarray) -> dict[str, Any]:
        low, high, bins = self._bins
        return {"low": low, "high": high, "counts": np.bincount(bins[among], minlength=BINS)[:BINS].tolist()}


@dataclass
class TextColumn:
    group: str
    codes: np.ndarray  # (n,) places in `names`
    names: pd.Index

    @classmethod
    def of(cls, group: str, text: Any) -> TextColumn:
        return cls(group, *pd.factorize(pd.Series(text, dtype="str").fillna(""), sort=True))

    def passing(self, cut: Cut) -> np.ndarray:
        fits = self.names.isin(cut.values) if cut.values else np.ones(len(self.names), bool)
        if cut.contains:
            fits &= self.names.str.contains(cut.contains, case=False, regex=False)
        return fits[self.codes]

    @property
    def ranks(self) -> np.ndarray:
        return self.codes

    def shown(self, row: int) -> str:
        return self.names[self.codes[row]]

    def histogram(self, among: np.ndarray) -> dict[str, Any]:
        counts = np.bincount(self.codes[among], minlength=len(self.names))
        present = np.flatnonzero(counts)
        commonest = present[np.argsort(-counts[present], kind="stable")[:MOST_LISTED]]
        return {"values": self.names[commonest].tolist(), "counts": counts[commonest].tolist()}


Column = NumberColumn | TextColumn


def columns_of(survey: Survey) -> dict[str, Column]:
    answers, task = survey.answers, survey.job.ensemble.task
    found: dict[str, Column] = {}
    parts = np.split(answers.values, range(AT_ONCE, len(answers.values), AT_ONCE))
    table = pd.concat(_without_intervals(task.catalogue(part, None)) for part in parts)
    for name, values in table.items():
        is_number = pd.api.types.is_numeric_dtype(values)
        found[name] = (
            NumberColumn("Answers", values.to_numpy()) if is_number else TextColumn.of("Answers", values.array)
        )
    if isinstance(task, Tree):
        for index in np.flatnonzero(task.parents.any(axis=0)):
            found[task.names[index] + SHARE_OF_ALL] = NumberColumn("Shares of all volunteers", answers.values[:, index])

    found["flags"] = TextColumn("Checks", answers.flags, pd.Index(flags.WORDS, dtype="str"))
    found["problem"] = TextColumn.of("Checks", answers.problems)
    found["radius_px"] = NumberColumn("Checks", answers.radii)
    found["unusualness"] = NumberColumn("Checks", survey.neighbourhood.unusualness)
    found["GalaxyID"] = TextColumn.of("Yours", survey.neighbourhood.ids)
    if survey.job.located:
        for name, degrees in zip(
            ("ra", "dec"), survey.job.positions(range(len(answers.values)), answers).T, strict=True
        ):
            found[name] = NumberColumn("Yours", degrees)
    known = known_columns(survey.job.cutouts)
    ids = {store.id_column for store in survey.job.source.listings}
    for name in (name for name in known.column_names if name not in ids):
        heading = name
        while heading in found or heading == "label":
            heading = f"input_{heading}"
        found[heading] = _of_the_users(cells.to_pandas(known.select([name]))[name], cells.as_text(known[name]))
    return found


def _without_intervals(table: pd.DataFrame) -> pd.DataFrame:
    return table[
        [name for name in table if not (name.endswith(("_low", "_high")) and name.rpartition("_")[0] in table)]
    ]


def _of_the_users(values: pd.Series, text: Any) -> Column:
    if values.dtype.kind == "f" or (values.dtype.kind in "iu" and not (abs(values) > 2**53).any()):
        return NumberColumn("Yours", values.to_numpy(float, na_value=np.nan))
    return TextColumn.of("Yours", text)
