"""Which galaxies the page shows, in which order, and what it says of each. It keeps nothing about any one visitor."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.explore.columns import Column, Cut, TextColumn, columns_of
from galaxyvote.explore.label_file import LabelFile
from galaxyvote.explore.ranking import Ranker
from galaxyvote.inference.similarity import highest
from galaxyvote.inference.survey import Survey
from galaxyvote.tasks.tree import Tree

MOST_AT_ONCE = 1000  # galaxies in one page of a view
NEIGHBOURS = 8
RANDOM_EVERY = 10  # in a ranking by labels, one galaxy in this many is drawn at random
BY_LABELS = ("likeliest", "uncertain")


@dataclass(frozen=True)
class View:
    """A selection and its order, as the page asks for it."""

    cuts: list[Cut] = field(default_factory=list)
    order: Literal["column", "similar", "unusual", "likeliest", "uncertain"] = "column"
    column: str | None = None  # None keeps the source's order
    descending: bool = True
    examples: list[str] = field(default_factory=list)  # ids
    pictures: list[list[float]] = field(default_factory=list)  # the directions of examples from outside the source
    wanted: str = ""  # the class to rank by
    start: Annotated[int, Field(ge=0)] = 0
    count: Annotated[int, Field(ge=1, le=MOST_AT_ONCE)] = 120


class Browser:
    def __init__(self, survey: Survey, label_file: LabelFile) -> None:
        self.survey, self.label_file, self.task = survey, label_file, survey.job.ensemble.task
        self.near, self.ranker, self._columns = survey.neighbourhood, Ranker(survey), columns_of(survey)

    def row(self, name: str) -> int:
        if name not in self.near.ids:
            raise GalaxyVoteError(f"No galaxy has the id {name}.")
        return int(self.near.ids.get_loc(name))

    def column(self, name: str) -> Column:
        if name == "label":
            labels = self.label_file.labels()
            names, codes = pd.Index(["", *sorted(set(labels.values()))], dtype="str"), np.zeros(len(self.near.ids), int)
            codes[list(labels)] = names.get_indexer(pd.Index(list(labels.values()), dtype="str"))
            return TextColumn("Yours", codes, names)
        if name not in self._columns:
            raise GalaxyVoteError(f"There is no column {name}.")
        return self._columns[name]

    def columns(self) -> list[dict[str, str]]:
        return [{"name": name, "group": self.column(name).group} for name in (*self._columns, "label")]

    def selection(self, view: View, count: int | None = None) -> tuple[np.ndarray, np.ndarray | None, int]:
        """Its first `count` rows in order, every galaxy's score in that order, and its size."""
        rows, scores = np.flatnonzero(self._passing(view.cuts)), self._scores(view)
        if scores is None:
            return rows[:count], None, len(rows)
        if view.order in BY_LABELS and count is not None:  # the grid is for labelling; a saved table has them all
            rows = rows[~np.isin(rows, list(self.label_file.labels()))]
        keys = -abs(scores[rows]) if view.order == "uncertain" else scores[rows]
        ascending = view.order == "column" and not view.descending
        return rows[highest(-keys.astype(float) if ascending else keys, count or len(rows))], scores, len(rows)

    def _passing(self, cuts: list[Cut]) -> np.ndarray:
        passes = np.ones(len(self.near.ids), bool)
        for cut in cuts:
            passes &= self.column(cut.column).passing(cut)
        return passes

    def _scores(self, view: View) -> np.ndarray | None:
        if view.order == "unusual":
            return self.near.unusualness
        if view.order == "similar":
            examples = [self.near.directions[self.row(name)] for name in view.examples] + view.pictures
            if not examples or len({len(it) for it in examples}) > 1:
                raise GalaxyVoteError("Choose an example to search from: press S on a galaxy, or add a picture.")
            return self.near.similarity(np.array(examples, np.float32))
        if view.order in BY_LABELS:
            labels = self.label_file.labels()
            if view.wanted not in labels.values():
                raise GalaxyVoteError(f"Label a galaxy as {view.wanted} first, so that there is something to rank by.")
            return self.ranker.logits(labels, view.wanted)
        return self.column(view.column).ranks if view.column else None

    def page(self, view: View) -> dict[str, Any]:
        end = view.start + view.count
        rows, scores, total = self.selection(view, end)
        drawn: list[int] = []
        if view.order in BY_LABELS and len(rows):
            drawn = self.ranker.random_draw(self.label_file.labels(), end // RANDOM_EVERY).tolist()
            rows = rows[~np.isin(rows, drawn)]
            places = (np.arange(len(drawn)) * (RANDOM_EVERY - 1) + RANDOM_EVERY // 2).clip(max=len(rows))
            rows = np.insert(rows, places, drawn)
        cards = self.cards(rows[view.start : end])
        for card in cards:
            card |= {"random": card["row"] in drawn, "value": self._value(view, scores, card["row"])}
        histograms = [
            self.column(cut.column).histogram(self._passing([it for it in view.cuts if it is not cut]))
            for cut in view.cuts
        ]
        return {"total": total, "galaxies": cards, "histograms": histograms}

    def _value(self, view: View, scores: np.ndarray | None, row: int) -> str:
        if view.order == "column":
            return self.column(view.column).shown(row) if view.column else ""
        assert scores is not None
        score = 0.5 + 0.5 * np.tanh(scores[row] / 2) if view.order in BY_LABELS else scores[row]
        return f"{score:.2f}" if np.isfinite(score) else ""

    def cards(self, rows: np.ndarray) -> list[dict[str, Any]]:
        answers, labels = self.survey.answers, self.label_file.labels()
        captions = self.task.captions(np.nan_to_num(answers.values[rows])) if len(rows) else []
        return [
            {
                "row": row,
                "id": self.near.ids[row],
                "caption": answers.problems[row] or caption,
                "flags": self._columns["flags"].shown(row),
                "label": labels.get(row, ""),
            }
            for row, caption in zip(rows.tolist(), captions, strict=True)
        ]

    def galaxy(self, row: int) -> dict[str, Any]:
        [card] = self.cards(np.array([row]))
        own = {name: self._exactly(column, row) for name, column in self._columns.items() if column.group == "Yours"}
        facts = [[name, value] for name, value in own.items() if value and name != "GalaxyID"]
        if not self.near.known[row]:
            return {**card, "facts": facts, "questions": [], "neighbours": []}
        similarity = self.near.similarity(self.near.directions[[row]])
        similarity[row] = np.nan
        nearest = highest(similarity, NEIGHBOURS)
        neighbours = self.cards(nearest[np.isfinite(similarity[nearest])])
        return {**card, "facts": facts, "questions": self._questions(row), "neighbours": neighbours}

    def _exactly(self, column: Column, row: int) -> str:
        if isinstance(column, TextColumn) or not column.shown(row):
            return column.shown(row)
        return f"{column.values[row]:.10g}"

    def _questions(self, row: int) -> list[dict[str, Any]]:
        """Each with the share who would be asked it, its depth in the tree, and its answers with their intervals."""
        task = self.task
        said = task.catalogue(self.survey.answers.values[[row]], self.survey.job.ensemble.interval_widths).iloc[0]

        def answer(name: str, column: str) -> dict[str, Any]:
            values = (said.get(column + ending, np.nan) for ending in ("", "_low", "_high"))
            numbers = (float(value) if np.isfinite(value) else None for value in values)
            return {"name": name, "column": column, **dict(zip(("value", "low", "high"), numbers, strict=True))}

        if not isinstance(task, Tree):
            answers = list(map(answer, task.columns, task.headings, strict=True))
            return [{"name": "", "asked": 1, "depth": 0, "shares": task.limits == (0, 1), "answers": answers}]

        def below(parents: set[str | None], depth: int) -> list[dict[str, Any]]:
            found = []
            for question in (it for it in task.questions if it.after in parents):
                answers = [answer(name, f"{question.name}_{name}") for name in question.answers]
                asked = float(said[f"{question.name}_asked"])
                found.append(
                    {"name": question.name, "asked": asked, "depth": depth, "shares": True, "answers": answers}
                )
                found += below({it["column"] for it in answers}, depth + 1)
            return found

        return below({None}, 0)

    def tally(self, wanted: str) -> dict[str, Any]:
        labels = self.label_file.labels()
        counts = sorted(Counter(labels.values()).items(), key=lambda item: item[0])
        return {"counts": counts, "fair": len(self.ranker.fair_rows(labels)), **self.ranker.estimates(labels, wanted)}
