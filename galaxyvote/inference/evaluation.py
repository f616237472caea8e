"""Scoring a model on the labelled galaxies that its weights never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import checkpoint, progress
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference.ensemble import Ensemble, PredictOptions
from galaxyvote.inference.job import Job
from galaxyvote.labels import Dataset
from galaxyvote.sources import Cutout, Source
from galaxyvote.sources.batches import batches
from galaxyvote.sources.source import known_columns
from galaxyvote.tables import Table, cells
from galaxyvote.tasks import Task, scores
from galaxyvote.training_set import Recogniser, too_few

MAX_GROUPS = 12  # a column of numbers with more values is cut into quartiles
MEASURED = "radius_px"


@dataclass(frozen=True)
class Evaluation:
    score: scores.Score  # RMSE or accuracy; NaN, on no galaxies, if too few were unseen
    details: pd.DataFrame  # by question or class
    groups: pd.DataFrame | None
    seen: int  # galaxies left out because the model was trained on them
    problems: list[str]  # galaxies left out for their pictures, each with its reason
    summary: str

    def __str__(self) -> str:
        return self.summary


def evaluate(ensemble: Ensemble, dataset: Dataset, options: PredictOptions, by: str | None = None) -> Evaluation:
    task = ensemble.task
    column = _column(dataset, by) if by and by != MEASURED else None
    job = Job(ensemble, Source("", cutouts=dataset.cutouts), options, "plain")
    progress.note("\n".join(dataset.describe()))
    recognisers = [Recogniser(checkpoint.read_training_set(path)) for path in ensemble.paths]
    answers = job.all_answers([recogniser.show for recogniser in recognisers])
    answered = answers.problems == ""
    problems = [f"{dataset.cutouts[row].origin}: {answers.problems[row]}" for row in np.flatnonzero(~answered)]
    if not answered.any():
        raise GalaxyVoteError(f"No galaxy could be scored. {problems[0]}.")

    seen = answered & np.any([recogniser.seen(dataset.ids) for recogniser in recognisers], axis=0)
    scored = answered & ~seen
    if too_few(seen.sum(), scored.sum()):
        return Evaluation(scores.NO_SCORE, pd.DataFrame(), None, int(seen.sum()), problems, seen_line(seen, scored))
    targets, predictions = dataset.targets[scored], answers.values[scored]
    score, details = task.score_with_interval(targets, predictions), task.details(targets, predictions)
    paragraphs = [
        f"{task.headline(score, task.score(targets, scores.prior(targets)))}\n{seen_line(seen, scored)}".strip(),
        scores.as_text(details),
        task.advice(targets, predictions, ensemble.interval_widths),
    ]
    groups = None
    if by:
        values = pd.Series(answers.radii) if column is None else column
        groups = _by_group(task, values[scored].reset_index(drop=True).rename(by), targets, predictions)
        paragraphs.append(groups.to_string(index=False))
    return Evaluation(score, details, groups, int(seen.sum()), problems, "\n\n".join(filter(None, paragraphs)))


def seen_by(models: Sequence[Path], cutouts: Sequence[Cutout], options: PredictOptions) -> np.ndarray:
    """(n,) bool."""
    seen = np.zeros(len(cutouts), bool)
    for path in models:
        recogniser = Recogniser(checkpoint.read_training_set(path))
        preprocessing = replace(options, framing="none").preprocessing(checkpoint.read_card(path))
        for batch in batches(cutouts, preprocessing, signed=True):
            recogniser.show(batch)
        seen |= recogniser.seen([cutout.id for cutout in cutouts])
    return seen


def seen_line(seen: np.ndarray, unseen: np.ndarray) -> str:
    if not seen.any():
        return ""
    line = f"{seen.sum():,} galaxies were in the model's training set (the same picture or id), and are left out."
    return (
        f"{line} The other {unseen.sum():,} are too few, so there is no score."
        if too_few(seen.sum(), unseen.sum())
        else line
    )


def _by_group(task: Task, values: pd.Series, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_GROUPS:
        values = pd.qcut(values.astype(float), 4, duplicates="drop")
    rows = []
    for name, group in values.groupby(values, dropna=False):
        score = task.score_with_interval(targets[group.index], predictions[group.index])
        rows.append({values.name: str(name), "galaxies": len(group), task.metric: score})
    return pd.DataFrame(rows)


def _column(dataset: Dataset, name: str) -> pd.Series:
    """From the label table, or else from what the pictures' own files say."""
    table = Table.of("The data", known_columns(dataset.cutouts))
    if dataset.table and (dataset.table.find(name) or not table.headings):
        table = dataset.table
    return cells.to_pandas(table.typed().select(table.require(name))).iloc[:, 0]
