"""Answers as a table: Kaggle's plain one, or a science catalogue. docs/predicting.md lists the columns."""

import numpy as np
import pandas as pd

from galaxyvote.inference.ensemble import Answers, Ensemble
from galaxyvote.tasks import GALAXY_ZOO, Classes, Task, VoteTree, galaxy_zoo, intervals


def plain(task: Task, values: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(values, columns=task.columns)
    if isinstance(task, Classes):
        names = pd.Series(np.array(task.columns)[values.argmax(axis=1)], dtype="str")
        table.insert(0, "class", names.mask(np.isnan(values[:, 0])))
    return table


def features(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("feature_")


def science(ensemble: Ensemble, answers: Answers, carried: pd.DataFrame, settings: str) -> pd.DataFrame:
    task = ensemble.task
    if isinstance(task, VoteTree):
        ours = _per_question(task, answers.values, ensemble.interval_widths)
    else:
        ours = plain(task, answers.values)
    ours = ours.assign(radius_px=answers.radii.round(2), zoom=answers.zooms.round(3))
    ours = ours.assign(model_sha256=ensemble.sha256, settings=settings)
    taken = {name.casefold() for name in (*ours, "GalaxyID", "problem")}  # FITS ignores case
    carried = carried.rename(columns=lambda name: f"input_{name}" if name.casefold() in taken else name)
    return pd.concat([carried.reset_index(drop=True), ours], axis=1)


def _per_question(tree: VoteTree, scaled: np.ndarray, widths: list[float] | None) -> pd.DataFrame:
    fractions, reach = tree.fractions(scaled), np.where(np.isnan(scaled), np.nan, tree.reach(scaled))
    low, high = intervals.bounds(tree, scaled, widths) if widths else 2 * [np.full_like(scaled, np.nan)]
    columns: dict[str, object] = {"description": galaxy_zoo.describe(fractions)} if tree == GALAXY_ZOO else {}
    for index, name in enumerate(tree.names):
        columns[f"{tree.questions[tree.question_of[index]].name}_asked"] = reach[:, index]
        columns |= {name: fractions[:, index], f"{name}_low": low[:, index], f"{name}_high": high[:, index]}
    return pd.DataFrame(columns)
