"""The task of predicting volunteers' scaled vote fractions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.recipe import Recipe
from galaxyvote.tables import Table
from galaxyvote.tasks import campaigns, descriptions, intervals, links, scores
from galaxyvote.tasks.campaigns import Form
from galaxyvote.tasks.task import Calibration, Evidence, Fit, LabelColumns, LabelRequest, Task
from galaxyvote.tasks.tree import Question, Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# A model's fractions miss the true ones by about as much as a poll of this many volunteers does.
RELIABLE_VOTES = 8


@dataclass(frozen=True)
class VoteTree(Tree, Task):
    kind = "votes"
    metric = "RMSE"
    monitor = "val_rmse"
    blind_guess = "predicting the mean"
    reframes = True

    @classmethod
    def of(cls, tree: Tree) -> Self:
        return cls(tree.questions, tree.columns)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        questions = (
            Question(**{**question, "answers": tuple(question["answers"])}) for question in stored["questions"]
        )
        return cls(tuple(questions), tuple(stored["columns"]))

    @classmethod
    def find_labels(cls, table: Table, request: LabelRequest) -> LabelColumns | None:
        if request.columns:
            return None
        if request.tree:
            campaign = campaigns.read(request.tree)
            whole = len(campaign.forms) == 1  # a user's own tree names just the columns that are wanted
            present = _first_present(campaign.forms, table)
            if not present:
                return None
            return _VoteColumns(table, campaign.forms[0] if whole else present, campaign.forms, request.model_task)
        form, forms = _packaged_form(table, request.model_task)
        if not form and isinstance(task := request.model_task, Tree):
            form = Form(task, task.columns, "scaled").present_in(table)
        return _VoteColumns(table, form, forms, request.model_task) if form else None

    def describe_labels(self, targets: np.ndarray) -> str:
        known = np.isfinite(targets).any(axis=0) @ self.membership > 0
        names = [question.name for question, asked in zip(self.questions, known, strict=True) if asked]
        return f"Votes on {counted(len(names), 'question')}: {abbreviate(names, 12)}."

    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        unused = dict.fromkeys(("label_smoothing", "balance"), "the labels are votes")
        return unused if recipe.head == "tree" else {**unused, "cross_entropy": "the head is not tree"}

    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        from galaxyvote.models import heads

        if recipe.head == "tree":
            return heads.tree(features, self.fractions(np.maximum(prior, heads.FLOOR)), self.membership, self.ancestry)
        return getattr(heads, recipe.head)(features, prior)

    def link(self, recipe: Recipe) -> links.Link | None:
        return links.Softmaxes(self.membership, self.ancestry, RELIABLE_VOTES) if recipe.head == "tree" else None

    def loss(self, recipe: Recipe) -> Callable[[Any, Any], Any]:
        from galaxyvote.models import losses

        if recipe.cross_entropy and recipe.head == "tree":
            return losses.squared_error_and_cross_entropy(self.parents, recipe.cross_entropy)
        return losses.squared_error

    def keras_metric(self) -> Any:
        from galaxyvote.models import losses

        return losses.Rmse(self.limits)

    def calibrate(self, recipe: Recipe, evidence: Evidence) -> tuple[Calibration, np.ndarray]:
        return Calibration(intervals.calibrate(self, evidence.targets, evidence.predictions)), evidence.predictions

    def score(self, targets: np.ndarray, predictions: np.ndarray) -> float:
        """RMSE over all values, as Kaggle scores votes."""
        return scores.rmse(targets, predictions)

    def score_with_interval(self, targets: np.ndarray, predictions: np.ndarray) -> scores.Score:
        return scores.rmse_score(targets, predictions)

    @property
    def _answers_by_question(self) -> dict[str, np.ndarray]:
        return {question.name: self.question_of == index for index, question in enumerate(self.questions)}

    def details(self, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {"question": name, "RMSE": scores.rmse_score(targets[:, answers], predictions[:, answers])}
            for name, answers in self._answers_by_question.items()
            if np.isfinite(targets[:, answers]).any()
        )

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        if not interval_widths:
            return ""
        share = np.nanmean(intervals.covered(self, targets, predictions, interval_widths))
        return f"The 90 % intervals hold {share:.1%} of the fractions, where half the volunteers or more were asked."

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, Figure]:
        from galaxyvote import plots

        return {"Calibration": plots.calibration(self._answers_by_question, targets, predictions)}

    @property
    def _has_words(self) -> bool:
        return any(question.words for question in self.questions)

    def catalogue(self, predictions: np.ndarray, interval_widths: list[float] | None) -> pd.DataFrame:
        fractions = self.fractions(predictions)
        reach = np.where(np.isnan(predictions), np.nan, self.reach(predictions))
        low = high = np.full_like(predictions, np.nan)
        if interval_widths:
            low, high = intervals.bounds(self, predictions, interval_widths)
        columns: dict[str, object] = {"description": descriptions.describe(self, fractions)} if self._has_words else {}
        for index, name in enumerate(self.names):
            columns[f"{self.questions[self.question_of[index]].name}_asked"] = reach[:, index]
            columns |= {name: fractions[:, index], f"{name}_low": low[:, index], f"{name}_high": high[:, index]}
        return pd.DataFrame(columns)

    def read_predictions(self, table: Table) -> np.ndarray:
        if table.find(f"{self.questions[0].name}_asked"):  # a catalogue
            return self.scale(table.numbers(table.require(*self.names)))
        return super().read_predictions(table)

    @classmethod
    def of_predictions(cls, table: Table) -> Task | None:
        found = []
        for campaign in campaigns.packaged().values():
            tree = campaign.tree
            headings = tree.names if table.find(f"{tree.questions[0].name}_asked") else tree.columns
            found += _whole((Form(tree, headings, "scaled"),), table)
        return cls.of(max(found, key=lambda form: len(form.headings)).tree) if found else None

    def doubt(self, predictions: np.ndarray) -> np.ndarray:
        """The mean entropy of the questions that a volunteer is asked."""
        surprise = -np.log(np.maximum(np.nan_to_num(self.fractions(predictions)), 1e-9))
        return (predictions * surprise).sum(axis=1) / predictions.sum(axis=1)

    def captions(self, values: np.ndarray) -> list[str]:
        if self._has_words:
            return descriptions.describe(self, self.fractions(values))
        first_question = values[:, self.question_of == 0]
        return [f"{self.names[row.argmax()].replace('_', ' ')} {row.max():.2f}" for row in first_question]


def _whole(forms: tuple[Form, ...], table: Table) -> list[Form]:
    """What `table` has of each form, where it has every answer of those questions, and of those that lead to them."""
    found = []
    for form in forms:
        with suppress(GalaxyVoteError):
            if (present := form.present_in(table)) and all(map(table.find, present.headings)):
                found.append(present)
    return found


def _first_present(forms: tuple[Form, ...], table: Table) -> Form | None:
    """A whole one, or else a part of one, which will say what it lacks when it is read."""
    return next(iter(_whole(forms, table)), None) or next(filter(None, (it.present_in(table) for it in forms)), None)


def _packaged_form(table: Table, model_task: Task | None) -> tuple[Form | None, tuple[Form, ...]]:
    """The votes of the one packaged campaign that `table` has, and that campaign's forms."""
    packaged = campaigns.packaged()
    found: dict[str, Form] = {}
    for name, campaign in packaged.items():
        for form in _whole(campaign.forms, table)[:1]:
            if not any(set(form.headings) <= set(other.headings) for other in found.values()):
                found = {key: it for key, it in found.items() if not set(it.headings) < set(form.headings)} | {
                    name: form
                }
    if len(found) > 1:  # a file of several campaigns has no votes where one did not see its galaxies
        voted = {name: form for name, form in found.items() if np.isfinite(form.read(table)).any()}
        found = {name: form for name, form in voted.items() if VoteTree.of(form.tree) == model_task} or voted or found
    if len(found) > 1:
        raise GalaxyVoteError(f"{table.origin} has the votes of {abbreviate(found, 9)}. Choose with --tree.")
    for name, form in found.items():
        return form, packaged[name].forms
    return _first_present(tuple(form for it in packaged.values() for form in it.forms), table), ()


class _VoteColumns(LabelColumns):
    kind = VoteTree.kind
    fit = Fit.BY_NAME

    def __init__(self, table: Table, form: Form, others: tuple[Form, ...], model_task: Task | None) -> None:
        self.table, self.form, self.headings, self.model_task = table, form, list(form.headings), model_task
        self.others = others  # its campaign's forms

    @cached_property
    def _votes(self) -> np.ndarray:
        return self.form.read(self.table)

    def labelled(self) -> np.ndarray:
        return np.isfinite(self._votes).any(axis=1)

    def read(self, rows: np.ndarray) -> tuple[Task, np.ndarray]:
        tree, votes = self.form.tree, self._votes[rows]
        task = self.model_task
        if not (isinstance(task, VoteTree) and _share_questions(task, tree)):
            return VoteTree.of(tree), votes
        return task, pd.DataFrame(votes, columns=tree.names).reindex(columns=task.names).to_numpy(np.float32)

    def confidence(self, rows: np.ndarray) -> np.ndarray | None:
        """The inverse of a target's variance about a model's answer, if the table counts the votes."""
        counted = [self.form, *_whole(self.others, self.table)]
        form = next((it for it in counted if it.values == "counts" and it.tree == self.form.tree), None)
        if form is None or self.model_task:
            return None
        voters = form.tree.voters(np.nan_to_num(self.table.take(rows).numbers(self.table.require(*form.headings))))
        confidence = np.maximum(voters, 1) / (np.maximum(voters, 1) + RELIABLE_VOTES)
        return (confidence / confidence[np.isfinite(self._votes[rows])].mean()).astype(np.float32)


def _share_questions(one: Tree, other: Tree) -> bool:
    """Whether either has all the questions of the other."""
    return set(one.questions) <= set(other.questions) or set(other.questions) <= set(one.questions)


GALAXY_ZOO = VoteTree.of(campaigns.packaged()["gz2"].tree)
