"""Label tables: votes in any of their three forms, or one column of classes."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from galaxyvote.data.tables import ID_COLUMNS, Table
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.tasks import GALAXY_ZOO, Question, VoteTree
from galaxyvote.tasks.galaxy_zoo import CATALOGUE_NAMES

Values = Literal["scaled", "fractions", "counts"]
SUM_TOLERANCE = 0.04  # seven answers, each rounded to two places


@dataclass(frozen=True)
class VoteColumns:
    """Where a table holds a tree's votes, and in which form."""

    tree: VoteTree
    headings: tuple[str, ...]
    values: Values
    complete: bool = False  # whether an empty cell is a mistake rather than a question that nobody was asked


def read_tree(path: Path) -> VoteColumns:
    """A user's vote tree, from TOML. docs/labels.md has the format."""
    try:
        described = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise GalaxyVoteError(f"{path} cannot be read as TOML: {error}") from None
    values = described.pop("values", None)
    if values not in get_args(Values):
        raise GalaxyVoteError(f'{path} must start with values = "counts", "fractions" or "scaled".')
    questions = []
    headings: list[str] = []
    for name, question in described.items():
        answers = question.get("answers") if isinstance(question, dict) else None
        if not isinstance(answers, list | dict) or set(question) - {"answers", "after"}:
            raise GalaxyVoteError(f"{path}: [{name}] takes a list of answers and, optionally, after.")
        questions.append(Question(name, tuple(map(str, answers)), question.get("after")))
        headings += answers.values() if isinstance(answers, dict) else [f"{name}_{a}" for a in answers]
    if not questions:
        raise GalaxyVoteError(f"{path} has no questions.")
    names = tuple(f"{question.name}_{answer}" for question in questions for answer in question.answers)
    return VoteColumns(VoteTree(tuple(questions), names), tuple(map(str, headings)), values)


def vote_columns(table: Table, tree: VoteTree = GALAXY_ZOO) -> VoteColumns | None:
    """Recognise `tree`'s own columns, or the Galaxy Zoo 2 catalogue's."""
    if table.find(*tree.columns):
        return VoteColumns(tree, tree.columns, "scaled", complete=tree == GALAXY_ZOO)
    forms: dict[str, Values] = {"weighted_fraction": "fractions", "count": "counts", "fraction": "fractions"}
    for suffix, values in forms.items():
        headings = tuple(f"{name}_{suffix}" for name in CATALOGUE_NAMES)
        if tree == GALAXY_ZOO and table.find(*headings):
            return VoteColumns(tree, headings, values)
    return None


def read_votes(table: Table, layout: VoteColumns) -> np.ndarray:
    """(rows, answers) float32 scaled fractions; NaN where nothing is known."""
    tree, columns = layout.tree, table.require(layout.headings)
    values = table.numbers(columns)
    empty = np.isnan(values)
    if layout.complete:
        table.reject(empty, columns, "which could mean 0 or unknown; fill it in or remove the row")
    partly = empty & (tree.totals(np.nan_to_num(values)) > 0)
    table.reject(partly, columns, "though its question has other votes; write 0 if nobody chose it")

    if layout.values == "counts":
        table.reject((values < 0) | (values % 1 > 0) | np.isinf(values), columns, "which is not a count of votes")
        return tree.scale(tree.fractions(values)).astype(np.float32)

    table.reject((values < 0) | (values > 1 + 1e-6), columns, "outside 0-1; percentages and counts are not fractions")
    totals = tree.totals(values)
    if layout.values == "fractions":
        wrong = (np.abs(totals - 1) > SUM_TOLERANCE) & (totals > 0)
        table.reject(wrong, columns, "and its question's answers do not sum to 1; are they scaled by the parent?")
        return tree.scale(tree.fractions(values)).astype(np.float32)
    wrong = np.abs(totals - tree.reach(values)) > SUM_TOLERANCE
    cause = "and its question's answers do not sum to the answer that leads to it; are they per-question fractions?"
    table.reject(wrong, columns, cause)
    return np.minimum(values, 1).astype(np.float32)


def read_classes(table: Table, column: str | None = None) -> list[str]:
    """Each row's class; "" for a galaxy that has no label."""
    if column is None:
        not_labels = {table.path_column, table.find("ra"), table.find("dec"), *map(table.find, ID_COLUMNS)}
        others = [heading for heading in table.rows if heading not in not_labels]
        column = table.find("class", "label") or (others[0] if len(others) == 1 else None)
        if column is None:
            raise GalaxyVoteError(
                f"{table.origin} has no vote columns that we know, such as Class1.1. For classes, name one of "
                f"its columns ({some(table.rows, 6)}) with --label-column; for your own questions, give --tree."
            )
    [column] = table.require([column])
    names = table.text(column)
    names = names.mask(names.isin(["NaN", "nan", "NA", "N/A", "n/a", "null", "?"]), "")
    table.reject(names.str.fullmatch(r"0?[.,]\d+"), [column], "a fraction rather than a class; for votes, give --tree")
    spellings = names.groupby(names.str.casefold()).transform("first")
    table.reject(names != spellings, [column], "which an earlier row spells in another case; use one spelling")
    return names.tolist()
