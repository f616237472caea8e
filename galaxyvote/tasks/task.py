"""What every kind of task must know: its labels, head, loss, scores and tables.

Targets and predictions are (n, answers) float32, and a NaN target is unknown.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.recipe import Recipe
from galaxyvote.tables import Table, cells
from galaxyvote.tasks.links import Link
from galaxyvote.tasks.scores import Score, figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS: dict[str, type[Task]] = {}
HEADINGS = ("class", "label", "labels", "ans")


class Fit(IntEnum):
    """How well a reading fits a table. The best is taken, and a tie is a question to the user."""

    BY_ELIMINATION = 1  # the column is the only one left
    BY_NAME = 2


@dataclass(frozen=True)
class LabelRequest:
    """What is known, before a table is read, about the labels that are wanted from it."""

    free_columns: list[str]  # those that are not ids, paths, positions or the split
    columns: tuple[str, ...] = ()  # --label-column
    tree: Path | None = None  # --tree
    model_task: Task | None = None  # when scoring, the task that the labels must fit
    kind: str | None = None  # the one that the user, the recipe or the model asks for
    kind_stated: bool = False  # whether the user gave --task
    class_names: Callable[[str], Sequence[str]] | None = None  # in a file of pictures, those of a column's numbers


class LabelColumns(ABC):
    """One reading of a table's labels. Its cells are not checked until it is chosen."""

    table: Table
    kind: str
    fit: Fit
    headings: list[str]
    by_values: bool = False  # whether its values speak for it, against another reading of the same columns

    @abstractmethod
    def labelled(self) -> np.ndarray:
        """(rows,) bool."""

    @abstractmethod
    def read(self, rows: np.ndarray) -> tuple[Task, np.ndarray]:
        """The task and the targets of some labelled rows."""

    def confidence(self, rows: np.ndarray) -> np.ndarray | None:
        """(rows, answers): how much each of those targets should count, if they differ."""
        return None


def named_or_only(table: Table, request: LabelRequest) -> tuple[list[str], Fit] | None:
    """The columns that the user named, or else one with a usual heading, or else the only one left."""
    if request.tree:
        return None
    if request.columns:
        return (table.require(*request.columns), Fit.BY_NAME) if all(map(table.find, request.columns)) else None
    if len(named := list(filter(None, map(table.find, HEADINGS)))) > 1:
        raise GalaxyVoteError(f"{table.origin} has labels in {abbreviate(named)}. Choose with --label-column.")
    if named:
        return named, Fit.BY_NAME
    return (request.free_columns, Fit.BY_ELIMINATION) if len(request.free_columns) == 1 else None


@dataclass(frozen=True)
class Calibration:
    interval_widths: list[float] | None = None
    # The output layer's values are multiplied by `scale`, and `shift` is added to them.
    scale: float = 1.0
    shift: np.ndarray | float = 0.0


@dataclass(frozen=True)
class Evidence:
    """What a finished run can calibrate on."""

    targets: np.ndarray  # of the held-out galaxies, which may be none
    predictions: np.ndarray
    prior: np.ndarray  # (answers,) the mean of all the labels that are a fair draw
    on_training_set: Callable[[], np.ndarray] = field(repr=False)  # predictions for a fair sample of it


class Task(ABC):
    """A subclass is a frozen dataclass, whose fields a checkpoint stores."""

    kind: ClassVar[str]  # as in --task
    family: ClassVar[str | None] = None  # another word of --task that covers it
    metric: ClassVar[str]  # its score's name; in lower case, also that of its Keras metric
    monitor: ClassVar[str]  # the column of the history that ranks epochs, lowest first
    blind_guess: ClassVar[str]  # the best answer without a picture, in words
    limits: ClassVar[tuple[float, float]] = (0, 1)  # of an answer
    reframes: ClassVar[bool] = False  # whether a galaxy may be rescaled, which hides its size
    reports_one_view: ClassVar[bool] = False  # whether a run also gives its score without averaging

    columns: tuple[str, ...]  # the name of each answer

    def __init_subclass__(cls) -> None:
        KINDS[cls.kind] = cls

    # Storing it

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()})

    def answers_like(self, other: Task) -> bool:
        """Whether the two give the same answers, in any order."""
        return self == other

    def in_own_order(self, values: np.ndarray, other: Task) -> np.ndarray:
        """The (n, answers) of a task that answers like this one."""
        return values[:, [other.columns.index(column) for column in self.columns]]

    def arranged(self, values: np.ndarray, headings: list[str]) -> np.ndarray:
        """Targets from a table's (n, headings) values, by name. A column that it lacks is unknown."""
        if len(headings) == len(self.columns) == 1:
            return values.astype(np.float32)
        given, own = (list(map(cells.plain, names)) for names in (headings, self.columns))
        if unknown := [heading for heading in headings if cells.plain(heading) not in own]:
            raise GalaxyVoteError(f"The model predicts {abbreviate(self.columns, 12)}, not {abbreviate(unknown)}.")
        return pd.DataFrame(values, columns=given).reindex(columns=own).to_numpy(np.float32)

    @property
    def units(self) -> np.ndarray:
        """(answers,): errors of these sizes are equally bad."""
        return np.ones(len(self.columns), np.float32)

    # Labels

    @classmethod
    @abstractmethod
    def find_labels(cls, table: Table, request: LabelRequest) -> LabelColumns | None:
        """The columns that would be labels of this kind, if any."""

    @abstractmethod
    def describe_labels(self, targets: np.ndarray) -> str:
        """What the labels are, in a line."""

    def strata(self, targets: np.ndarray) -> np.ndarray:
        """(n,) int: groups that each side of a split gets its share of."""
        return np.zeros(len(targets), int)

    # Training. These import Keras when they are called.

    @abstractmethod
    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        """The recipe's settings that do nothing for this task, and why."""

    @abstractmethod
    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        """The last layers, which start by answering `prior`. The only one with weights is called "output"."""

    def link(self, recipe: Recipe) -> Link | None:
        """Its head in numpy, if that can be fitted by itself."""
        return None

    @abstractmethod
    def loss(self, recipe: Recipe) -> Callable[[Any, Any], Any]: ...

    @abstractmethod
    def keras_metric(self) -> Any: ...

    def calibrate(self, recipe: Recipe, evidence: Evidence) -> tuple[Calibration, np.ndarray]:
        """The calibration, and the held-out predictions under it."""
        return Calibration(), evidence.predictions

    # Scores

    @abstractmethod
    def score(self, targets: np.ndarray, predictions: np.ndarray) -> float:
        """One row of predictions serves for all."""

    @abstractmethod
    def score_with_interval(self, targets: np.ndarray, predictions: np.ndarray) -> Score: ...

    @abstractmethod
    def details(self, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        """The scores by question, class or column."""

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        """What a user should know before cutting on these answers."""
        return ""

    def headline(self, score: Score, baseline: float, aside: str = "") -> str:
        galaxies = counted(score.galaxies, "galaxy", "galaxies")
        return f"{self.metric} {score} on {galaxies}{aside}; {self.blind_guess} gives {figure(baseline)}."

    def brief(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        """The score in a few words, to set beside another."""
        return f"{self.metric} {figure(self.score(targets, predictions))}"

    def run_details(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        """What a run prints under its score."""
        return ""

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, Figure]:
        """A report's plots, by title."""
        return {}

    def run_figures(
        self, targets: np.ndarray, predictions: np.ndarray, images: Sequence[np.ndarray]
    ) -> dict[str, Figure]:
        """The plots that a run leaves in its logs, by file name."""
        return {}

    # Tables of predictions

    @property
    def headings(self) -> list[str]:
        """Of its answers, in a table."""
        return list(self.columns)

    def table(self, predictions: np.ndarray, interval_widths: list[float] | None = None) -> pd.DataFrame:
        return pd.DataFrame(predictions, columns=self.headings)

    def catalogue(self, predictions: np.ndarray, interval_widths: list[float] | None) -> pd.DataFrame:
        return self.table(predictions, interval_widths)

    def read_predictions(self, table: Table) -> np.ndarray:
        """From its `table` or its `catalogue`."""
        return table.numbers([it if it in table.headings else table.require(it)[0] for it in self.headings])

    @classmethod
    def of_predictions(cls, table: Table) -> Task | None:
        """The task of this kind that wrote `table`, if the headings tell."""
        return None

    def doubt(self, predictions: np.ndarray) -> np.ndarray:
        """(n,): higher where the model is less certain."""
        return np.zeros(len(predictions))

    @abstractmethod
    def captions(self, values: np.ndarray) -> list[str]:
        """A few words for each row of targets or predictions."""


def kind_called(name: str) -> type[Task]:
    if name not in KINDS:
        raise GalaxyVoteError(
            f"The task {name!r} is not one that can be learnt; choose from {', '.join(sorted(KINDS))}."
        )
    return KINDS[name]


def kinds_called(name: str) -> list[type[Task]]:
    """That kind, and the others of its family."""
    return [kind_called(name), *(kind for kind in KINDS.values() if kind.family == name)]


def from_json(stored: dict[str, Any]) -> Task:
    return kind_called(stored["kind"]).from_json({name: value for name, value in stored.items() if name != "kind"})
