"""The galaxies that the shipped model learns from, and what is known of their votes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from galaxyvote import labels, parallel, sources
from galaxyvote.sources import Cutout
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import splits

VALIDATION = 700
DRAWS = 300  # of possible votes, for each galaxy that has only classes
CONCENTRATION = 7  # true fractions scatter about a model's as a poll of this many would, plus one
RULED = ("shape", "edge_on", "spiral", "odd", "roundness")  # the questions that the classes follow from

# The scaled fractions that each class of `shape` needs at least.
SHAPES = {
    "round": {"Class7.1": 0.5},
    "in_between": {"Class7.2": 0.5},
    "cigar": {"Class7.3": 0.5},
    "edge_on": {"Class2.1": 0.602},
    "spiral": {"Class2.2": 0.715, "Class4.1": 0.619},
}
CLEAR = {"smooth": {"Class1.1": 0.8}, "featured": {"Class1.2": 0.9}}
LARGEST = ["Class1.1", "Class1.2", "Class1.3", "Class6.1", "Class6.2"]


def is_fair(name: str) -> bool:
    """The fully labelled sample has every galaxy outside this range of ids. Inside it, it leans toward clear cases."""
    return not 115091 < int(name) < 945981


def classes_of(scaled: np.ndarray) -> pd.DataFrame:
    """The three classes that follow from (n, answers) scaled fractions."""
    votes = pd.DataFrame(scaled, columns=GALAXY_ZOO.columns)

    def first_that_holds(rules: dict[str, dict[str, float]]) -> pd.Categorical:
        holds = [np.all([votes[name] >= least for name, least in rule.items()], axis=0) for rule in rules.values()]
        return pd.Categorical.from_codes(np.select(holds, range(len(rules)), len(rules)), [*rules, "none"])

    largest = pd.Categorical.from_codes(votes[LARGEST].to_numpy().argmax(axis=1), LARGEST)
    return pd.DataFrame({"shape": first_that_holds(SHAPES), "largest": largest, "clear": first_that_holds(CLEAR)})


@dataclass(frozen=True)
class Galaxies:
    cutouts: list[Cutout]
    votes: np.ndarray  # (n, answers) float32 scaled fractions; NaN is unknown
    classes: pd.DataFrame  # as from `classes_of`
    fair: np.ndarray  # (n,) bool
    validates: np.ndarray  # (n,) bool

    @classmethod
    def read(cls, labelled: Path, extra: Path) -> Self:
        """`extra` has pictures, classes.csv for all of them, and five_questions.csv for a fair draw."""
        whole, others = labels.find(labelled, kind="votes"), sources.require(extra).cutouts
        classes, five = (
            pd.read_csv(extra / name, dtype={"GalaxyID": str}, index_col=0).reindex([it.id for it in others])
            for name in ("classes.csv", "five_questions.csv")
        )
        fair = np.concatenate([list(map(is_fair, whole.ids)), five.notna().any(axis=1)])
        order = splits.shuffled(whole.ids, 0)
        return cls(
            whole.cutouts + others,
            np.vstack([whole.targets, five.reindex(columns=GALAXY_ZOO.columns).to_numpy(np.float32)]),
            pd.concat([classes_of(whole.targets).astype(str), classes], ignore_index=True),
            fair,
            np.isin(np.arange(len(fair)), order[fair[order]][:VALIDATION]),
        )

    @property
    def training(self) -> np.ndarray:
        """The rows that do not validate."""
        return np.flatnonzero(~self.validates)

    def completed(self, answers: np.ndarray) -> np.ndarray:
        """The votes, with the unknown ones from a teacher's `answers`, corrected by the classes."""
        known, taught = GALAXY_ZOO.fractions(self.votes), GALAXY_ZOO.fractions(answers)
        parts = np.array_split(np.flatnonzero(np.isnan(self.votes).any(axis=1)), 200)

        def corrected(rows: np.ndarray) -> np.ndarray:
            rng = np.random.default_rng(rows[:1])
            return _given_the_classes(taught[rows], known[rows], self.classes.iloc[rows], rng)

        votes = self.votes.copy()
        for rows, fractions in zip(parts, parallel.ahead(corrected, parts), strict=True):
            votes[rows] = GALAXY_ZOO.scale(fractions)
        return votes


def _given_the_classes(
    taught: np.ndarray, known: np.ndarray, classes: pd.DataFrame, rng: np.random.Generator
) -> np.ndarray:
    """(n, answers) fractions: the mean of those votes, drawn about the teacher's, that give the galaxy's classes."""
    ruled = np.isin([GALAXY_ZOO.questions[question].name for question in GALAXY_ZOO.question_of], RULED)
    drawn = taught.repeat(DRAWS, axis=0)
    drawn[:, ruled] = rng.gamma(CONCENTRATION * drawn[:, ruled] + 0.02) + 1e-9
    known = known.repeat(DRAWS, axis=0)
    drawn = np.where(np.isnan(known), GALAXY_ZOO.fractions(drawn), known)
    found = classes_of(GALAXY_ZOO.scale(drawn))
    wrong = sum(found[name].to_numpy() != classes[name].to_numpy().repeat(DRAWS) for name in found)
    weights = np.power(1e-3, wrong).reshape(-1, DRAWS, 1)  # if no draw fits, the nearest serve
    return (weights * drawn.reshape(len(taught), DRAWS, -1)).sum(axis=1) / weights.sum(axis=1)
