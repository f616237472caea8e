"""Scoring a model on labelled galaxies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from galaxyvote import checkpoint
from galaxyvote.data import sources, tables
from galaxyvote.data.dataset import Dataset
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference.ensemble import Ensemble, Looking
from galaxyvote.inference.job import Job
from galaxyvote.tasks import VoteTree, intervals, scores

MAX_GROUPS = 12  # a column of numbers with more values is cut into quartiles
MEASURED = "radius_px"


@dataclass(frozen=True)
class Evaluation:
    score: scores.Score  # RMSE or accuracy
    details: pd.DataFrame  # by question or class
    groups: pd.DataFrame | None
    seen: int  # galaxies that the model was trained on
    problems: list[str]  # galaxies left out, each with its reason
    summary: str

    def __str__(self) -> str:
        return self.summary


def evaluate(ensemble: Ensemble, dataset: Dataset, looking: Looking, by: str | None = None) -> Evaluation:
    task, metric = ensemble.task, scores.metric(ensemble.task)
    column = _column(dataset, by) if by and by != MEASURED else None
    answers = Job(ensemble, sources.Source(dataset.cutouts), looking, "plain").all_answers()
    good = answers.problems == ""
    problems = [f"{dataset.cutouts[row].origin}: {answers.problems[row]}" for row in np.flatnonzero(~good)]
    if not good.any():
        raise GalaxyVoteError(f"No galaxy could be scored. {problems[0]}.")
    targets, predictions = dataset.targets[good], answers.values[good]
    score = scores.overall(task, targets, predictions)
    lines = [scores.headline(task, score, scores.score(task, targets, scores.prior(targets)))]

    seen = np.zeros(len(good), bool)
    for trained in map(checkpoint.read_seen, ensemble.paths):
        seen |= pd.Index(dataset.ids).isin(trained.ids) | np.isin(answers.fingerprints, trained.fingerprints)
    seen = seen[good]
    if seen.any():
        lines.append(
            f"{seen.sum():,} of them were in the model's training set (the same id or picture), which flatters it."
        )
    if seen.any() and not seen.all():
        lines.append(
            f"On the other {(~seen).sum():,}: {metric} {scores.overall(task, targets[~seen], predictions[~seen])}."
        )
    if isinstance(task, VoteTree) and (widths := ensemble.interval_widths):
        share = np.nanmean(intervals.covered(task, targets, predictions, widths))
        lines.append(
            f"The 90 % intervals hold {share:.1%} of the fractions, where half the volunteers or more were asked."
        )

    details, text = scores.breakdown(task, targets, predictions)
    lines += ["", text]
    groups = None
    if by:
        values = (pd.Series(answers.radii) if column is None else column)[good].reset_index(drop=True)
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_GROUPS:
            values = pd.qcut(values.astype(float), 4, duplicates="drop")
        groups = pd.DataFrame(
            {
                by: str(name),
                "galaxies": len(it),
                metric: scores.overall(task, targets[it.index], predictions[it.index]),
            }
            for name, it in values.groupby(values, dropna=False)
        )
        lines += ["", groups.to_string(index=False)]
    return Evaluation(score, details, groups, int(seen.sum()), problems, "\n".join(lines))


def _column(dataset: Dataset, name: str) -> pd.Series:
    """From the label table, or else from what the pictures' own files say."""
    known = sources.columns(dataset.cutouts)
    if dataset.table and (dataset.table.find(name) or known.columns.empty):
        return dataset.table.typed()[dataset.table.require([name])[0]]
    return known[tables.Table("The data", known).require([name])[0]]
