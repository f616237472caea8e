"""A tree of questions, and the two ways of writing its votes.

A *fraction* is an answer's share of the volunteers who were asked its question. A *scaled* fraction is its
share of all volunteers: the fraction times the question's *reach*. Models predict scaled fractions.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from galaxyvote.errors import GalaxyVoteError


@dataclass(frozen=True)
class Question:
    name: str
    answers: tuple[str, ...]
    after: str | None = None  # the answer that leads here, as "<question>_<answer>"; None if all are asked
    words: dict[str, str] = field(default_factory=dict, compare=False, repr=False)  # see descriptions.py
    # For an answer that divides one of another campaign's question of this name, that answer.
    starts_from: dict[str, str] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Tree:
    questions: tuple[Question, ...]  # parents before children
    columns: tuple[str, ...]  # the heading of each scaled fraction in a table

    def __post_init__(self) -> None:
        earlier: list[str] = []
        for question in self.questions:
            if len(question.answers) < 2:
                raise GalaxyVoteError(f"Question {question.name} needs at least two answers.")
            if question.after is not None and question.after not in earlier:
                raise GalaxyVoteError(
                    f"Question {question.name} comes after {question.after}, which is no earlier answer."
                )
            earlier += [f"{question.name}_{answer}" for answer in question.answers]
        if len(set(earlier)) < len(earlier):
            raise GalaxyVoteError("Two answers of the vote tree have the same name.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every answer as "<question>_<answer>", in the order of `columns`."""
        return tuple(f"{q.name}_{answer}" for q in self.questions for answer in q.answers)

    @cached_property
    def question_of(self) -> np.ndarray:
        """(answers,) int: the index of each answer's question."""
        return np.repeat(np.arange(len(self.questions)), [len(q.answers) for q in self.questions])

    @cached_property
    def membership(self) -> np.ndarray:
        """(answers, questions) float32: 1 where the answer belongs to the question."""
        return np.eye(len(self.questions), dtype=np.float32)[self.question_of]

    @cached_property
    def parents(self) -> np.ndarray:
        """(answers, answers) float32: 1 at [p, a] where answer p leads to the question of answer a."""
        leading = [self.questions[question].after for question in self.question_of]
        return np.array([[name == parent for parent in leading] for name in self.names], np.float32)

    @cached_property
    def ancestry(self) -> np.ndarray:
        """(answers, answers) float32: 1 at [p, a] where p is a, or lies on the way to it."""
        return np.linalg.inv(np.eye(len(self.names)) - self.parents).round().astype(np.float32)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """(n, answers): for each answer, the sum over its question. NaN stays within its question."""
        starts = np.flatnonzero(np.diff(self.question_of, prepend=-1))
        return np.add.reduceat(values, starts, axis=-1)[..., self.question_of]

    def reach(self, scaled: np.ndarray) -> np.ndarray:
        """(n, answers): for each answer, the share of volunteers who reach its question."""
        return np.where(self.parents.any(axis=0), scaled[..., self.parents.argmax(axis=0)], 1)

    def fractions(self, votes: np.ndarray) -> np.ndarray:
        """(n, answers) per-question fractions from scaled fractions or counts; NaN where nobody was asked."""
        with np.errstate(invalid="ignore"):
            return votes / self.totals(votes)

    def scale(self, fractions: np.ndarray) -> np.ndarray:
        """(n, answers) scaled fractions. An unasked question is 0 if nobody reached it, otherwise unknown."""
        scaled = fractions.copy()
        for answer, parent in np.argwhere(self.parents.T):
            scaled[:, answer] = np.where(scaled[:, parent] == 0, 0, scaled[:, parent] * fractions[:, answer])
        return scaled

    def voters(self, counts: np.ndarray) -> np.ndarray:
        """(n, answers): for each answer, how many volunteers its scaled fraction is a share of."""
        voters, reach = self.totals(counts), self.reach(self.scale(self.fractions(counts)))
        for answer, parent in np.argwhere(self.parents.T):
            reached = reach[:, answer] > 0
            own = voters[:, answer] / np.where(reached, reach[:, answer], 1)
            voters[:, answer] = np.where(reached, np.minimum(own, voters[:, parent]), voters[:, parent])
        return voters
