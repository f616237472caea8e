"""A campaign is a vote tree, and the columns in which its votes are published. docs/labels.md has its TOML."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np

from galaxyvote import files
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.tables import Table
from galaxyvote.tasks.tree import Question, Tree

Values = Literal["scaled", "fractions", "counts"]
FOLDER = Path(__file__).with_name("trees")
SUM_TOLERANCE = 0.04  # seven answers, each rounded to two places
_OPTIONAL = ("after", "scaled", "words", "published", "starts_from")


@dataclass(frozen=True)
class Form:
    """One way in which a table holds a tree's votes."""

    tree: Tree
    headings: tuple[str, ...]  # one for each answer
    values: Values

    def present_in(self, table: Table) -> Self | None:
        """This form, less the questions of which `table` has no column; None if that is all of them."""
        tree = self.tree
        present = {
            int(question) for question, it in zip(tree.question_of, self.headings, strict=True) if table.find(it)
        }
        if not present:
            return None
        answers = np.flatnonzero(np.isin(tree.question_of, list(present)))
        questions = tuple(tree.questions[question] for question in sorted(present))
        for question in questions:
            if question.after and (parent := tree.names.index(question.after)) not in answers:
                raise GalaxyVoteError(
                    f"{table.origin} has the question {question.name}, but not {self.headings[parent]}, which leads "
                    "to it. Add that question's columns, or describe these ones with --tree."
                )
        columns = tuple(tree.columns[answer] for answer in answers)
        return type(self)(Tree(questions, columns), tuple(self.headings[answer] for answer in answers), self.values)

    def read(self, table: Table) -> np.ndarray:
        """(rows, answers) float32 scaled fractions; NaN where nothing is known."""
        tree, columns = self.tree, table.require(*self.headings)
        values = table.numbers(columns)
        empty = np.isnan(values)
        if self.headings == tree.columns != tree.names:  # a published table of scaled fractions has no gaps
            table.reject(empty, columns, "which could mean 0 or unknown; fill it in or remove the row")
        partly = empty & (tree.totals(np.nan_to_num(values)) > 0)
        table.reject(partly, columns, "though its question has other votes; write 0 if nobody chose it")

        if self.values == "counts":
            wrong = (values < 0) | (values > np.floor(values)) | np.isinf(values)
            table.reject(wrong, columns, "which is not a count of votes")
            return tree.scale(tree.fractions(values)).astype(np.float32)

        outside = (values < 0) | (values > 1 + 1e-6)
        table.reject(outside, columns, "outside 0-1; percentages and counts are not fractions")
        totals = tree.totals(values)
        if self.values == "fractions":
            wrong = (np.abs(totals - 1) > SUM_TOLERANCE) & (totals > 0)
            table.reject(wrong, columns, "and its question's answers do not sum to 1; are they scaled by the parent?")
            return tree.scale(tree.fractions(values)).astype(np.float32)
        wrong = np.abs(totals - tree.reach(values)) > SUM_TOLERANCE
        cause = "and its question's answers do not sum to the answer that leads to it; are they per-question fractions?"
        table.reject(wrong, columns, cause)
        return np.minimum(values, 1).astype(np.float32)


@dataclass(frozen=True)
class Campaign:
    tree: Tree
    forms: tuple[Form, ...]  # the best first


def packaged() -> dict[str, Campaign]:
    return {path.stem: _packaged(path) for path in sorted(FOLDER.glob("*.toml"))}


@cache
def _packaged(path: Path) -> Campaign:
    return _from_toml(path, files.read_toml(path))


def read(path: Path) -> Campaign:
    """A packaged campaign by its name, or a user's file."""
    if path.is_file():
        return _from_toml(path, files.read_toml(path))
    if str(path) not in packaged():
        raise GalaxyVoteError(f"There is no tree {path}. Name a TOML file, or one of {abbreviate(packaged(), 9)}.")
    return packaged()[str(path)]


def _from_toml(path: Path, described: dict[str, Any]) -> Campaign:
    values = described.pop("values", None)
    patterns = described.pop("columns", ["{question}_{answer}"])
    if not (isinstance(patterns, list) and patterns and all("{answer}" in str(pattern) for pattern in patterns)):
        raise GalaxyVoteError(f'{path}: columns must be a list such as ["{{question}}-dr5_{{answer}}"].')
    endings = values if isinstance(values, dict) else {"": values}
    if not endings or any(form not in get_args(Values) for form in endings.values()):
        raise GalaxyVoteError(f'{path} must start with values = "counts", "fractions" or "scaled".')
    if not described:
        raise GalaxyVoteError(f"{path} has no questions.")
    questions: list[Question] = []
    spellings: list[list[str]] = [[] for _ in patterns]
    columns: list[str] = []
    for index, (name, entry) in enumerate(described.items()):
        question = _question(f"{path}: [{name}]", name, entry, later=list(described)[index + 1 :])
        names = [f"{name}_{answer}" for answer in question.answers]
        questions.append(question)
        for headings, pattern in zip(spellings, patterns, strict=True):
            headings += _headings(pattern, name, entry)
        columns += map(str, entry.get("scaled", names))
    if any(len(set(names)) < len(names) for names in (*spellings, columns)):
        raise GalaxyVoteError(f"{path} gives two answers the same column.")
    tree = Tree(tuple(questions), tuple(columns))
    forms = [
        Form(tree, tuple(heading + ending for heading in headings), form)
        for ending, form in endings.items()
        for headings in spellings
    ]
    own = [Form(tree, tree.columns, "scaled")] if tree.columns != tree.names else []
    return Campaign(tree, (*own, *forms))


def _headings(pattern: str, name: str, entry: dict[str, Any]) -> list[str]:
    """A question that gives its `published` name has its answers' parts of a heading, and otherwise whole ones."""
    answers = entry["answers"]
    written = list(map(str, answers.values() if isinstance(answers, dict) else answers))
    if isinstance(answers, dict) and "published" not in entry:
        return written
    return [pattern.replace("{question}", entry.get("published", name)).replace("{answer}", it) for it in written]


def _question(place: str, name: str, entry: Any, later: list[str]) -> Question:
    answers = entry.get("answers") if isinstance(entry, dict) else None
    if not isinstance(answers, list | dict) or set(entry) - {"answers", *_OPTIONAL}:
        raise GalaxyVoteError(f"{place} takes a list of answers and, optionally, {', '.join(_OPTIONAL)}.")
    answers = tuple(map(str, answers))
    scaled, words = entry.get("scaled", list(answers)), entry.get("words", {})
    if not isinstance(scaled, list) or len(scaled) != len(answers):
        raise GalaxyVoteError(f"{place} needs one scaled column for each answer.")
    if not isinstance(words, dict) or set(words) - {*answers, "otherwise"}:
        raise GalaxyVoteError(f"{place} has words for something other than its answers and otherwise.")
    words = {answer: str(text) for answer, text in words.items()}
    if unknown := set(re.findall(r"\{(.+?)\}", " ".join(words.values()))) - set(later):
        raise GalaxyVoteError(f"{place} has words that name {abbreviate(unknown)}, which is no later question.")
    if not isinstance(entry.get("published", ""), str) or not isinstance(entry.get("starts_from", {}), dict):
        raise GalaxyVoteError(f"{place} needs text for published, and answers by name for starts_from.")
    return Question(name, answers, entry.get("after"), words, entry.get("starts_from", {}))
