"""The task of giving each galaxy one class."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.recipe import Recipe
from galaxyvote.tables import Table, cells
from galaxyvote.tasks import class_labels, links, probabilities, samples
from galaxyvote.tasks.scores import Score, as_text, share_score
from galaxyvote.tasks.task import Calibration, Evidence, Fit, LabelColumns, LabelRequest, Task, named_or_only

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAMPLES = 6  # pictures of each class in samples.png


@dataclass(frozen=True)
class Classes(Task):
    kind = "classes"
    metric = "accuracy"
    monitor = "val_loss"  # accuracy on a few galaxies moves in steps
    blind_guess = "always choosing the commonest class"
    reports_one_view = True

    columns: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.columns) < 2:
            raise GalaxyVoteError(f"A classifier needs two classes or more; found {abbreviate(self.columns) or 0}.")

    @classmethod
    def labelling(cls, names: Sequence[str] | np.ndarray, model_task: Task | None) -> tuple[Self, np.ndarray]:
        """The task of these labels, which is the model's if there is one, and its targets."""
        task = model_task if isinstance(model_task, cls) else cls(tuple(sorted(set(names))))
        return task, task.one_hot(names)

    def one_hot(self, labels: Iterable[str]) -> np.ndarray:
        """(n, classes) float32. Labels match classes by name."""
        names = pd.Index(labels)
        codes = pd.Index(self.columns).get_indexer(names)
        if (codes < 0).any():
            raise GalaxyVoteError(
                f"The model does not know the class {abbreviate(names[codes < 0].unique())}. "
                f"Its classes are {abbreviate(self.columns, 12)}."
            )
        return np.eye(len(self.columns), dtype=np.float32)[codes]

    def answers_like(self, other: Task) -> bool:
        return other.kind == self.kind and set(other.columns) == set(self.columns)

    @classmethod
    def find_labels(cls, table: Table, request: LabelRequest) -> LabelColumns | None:
        found = named_or_only(table, request)
        return _ClassColumn(table, found[0][0], found[1], request) if found and len(found[0]) == 1 else None

    def describe_labels(self, targets: np.ndarray) -> str:
        counts = (
            f"{name} ({count:,.0f})" for name, count in zip(self.columns, np.nansum(targets, axis=0), strict=True)
        )
        return f"Classes: {abbreviate(counts, 30)}."

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets.argmax(axis=1)

    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        unused = {"cross_entropy": "the labels are classes"}
        return unused if recipe.head in ("softmax", "sigmoid") else {**unused, "head": "classes get a softmax"}

    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        from galaxyvote.models import heads

        return (heads.normalised_sigmoids if recipe.head == "sigmoid" else heads.softmax)(features, prior)

    def link(self, recipe: Recipe) -> links.Link | None:
        count = len(self.columns)
        return None if recipe.head == "sigmoid" else links.Softmaxes(np.ones((count, 1)), np.eye(count))

    def loss(self, recipe: Recipe) -> Callable[[Any, Any], Any]:
        from galaxyvote.models import losses

        return losses.cross_entropy(recipe.label_smoothing)

    def keras_metric(self) -> Any:
        from galaxyvote.models import losses

        return losses.Accuracy()

    def calibrate(self, recipe: Recipe, evidence: Evidence) -> tuple[Calibration, np.ndarray]:
        if recipe.head == "sigmoid":  # the study's head is there for comparison, and has no logits to shift
            return Calibration(), evidence.predictions
        calibration = probabilities.calibrate(evidence)
        return calibration, probabilities.applied(calibration, evidence.predictions)

    def score(self, targets: np.ndarray, predictions: np.ndarray) -> float:
        return float(np.mean(targets.argmax(axis=-1) == predictions.argmax(axis=-1)))

    def score_with_interval(self, targets: np.ndarray, predictions: np.ndarray) -> Score:
        return share_score(targets.argmax(axis=1) == predictions.argmax(axis=1))

    def details(self, targets: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
        """Each class against the rest, with every galaxy given its most probable class."""
        chosen = np.eye(len(self.columns), dtype=bool)[predictions.argmax(axis=1)]
        return samples.details("class", self.columns, targets, predictions, chosen)

    def brief(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        return f"{super().brief(targets, predictions)}, AUC {samples.mean_auc(targets, predictions):.3f}"

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        return samples.cuts("class", self.columns, targets, predictions)

    def run_details(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        details = as_text(self.details(targets, predictions))
        return f"{details}\n\n{self.advice(targets, predictions, None)}"

    def _confusion(self, targets: np.ndarray, predictions: np.ndarray) -> Figure:
        from galaxyvote import plots

        chosen = np.eye(len(self.columns), dtype=int)[predictions.argmax(axis=1)]
        return plots.confusion(self.columns, targets.T.astype(int) @ chosen)

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, Figure]:
        return {
            "Calibration": samples.calibration(self.columns, targets, predictions),
            "Confusion matrix": self._confusion(targets, predictions),
        }

    def run_figures(
        self, targets: np.ndarray, predictions: np.ndarray, images: Sequence[np.ndarray]
    ) -> dict[str, Figure]:
        from galaxyvote import plots

        by_class = {
            name: [images[row] for row in np.flatnonzero(members)[:SAMPLES]]
            for name, members in zip(self.columns, targets.T, strict=True)
        }
        return {"confusion.png": self._confusion(targets, predictions), "samples.png": plots.samples(by_class)}

    @property
    def headings(self) -> list[str]:
        return samples.headings(self.columns)

    def table(self, predictions: np.ndarray, interval_widths: list[float] | None = None) -> pd.DataFrame:
        table = super().table(predictions)
        likeliest = pd.Series(np.array(self.columns)[predictions.argmax(axis=1)], dtype="str")
        table.insert(0, "class", likeliest.mask(np.isnan(predictions[:, 0])))
        return table

    @classmethod
    def of_predictions(cls, table: Table) -> Task | None:
        if "class" not in table.headings:
            return None
        after = pd.Series(table.headings[table.headings.index("class") + 1 :], dtype=object)
        headings = after[~after.str.casefold().isin(cells.OUR_HEADINGS).cummax()]
        names = tuple(it[2:] if it[2:].casefold() in cells.OUR_HEADINGS and it[:2] == "p_" else it for it in headings)
        return cls(names) if len(names) > 1 and set(table.head(100).text("class")) <= {*names, ""} else None

    def doubt(self, predictions: np.ndarray) -> np.ndarray:
        """The entropy."""
        return -(predictions * np.log(np.maximum(predictions, 1e-9))).sum(axis=1)

    def captions(self, values: np.ndarray) -> list[str]:
        names = [self.columns[row.argmax()].replace("_", " ") for row in values]
        return [name if row.max() == 1 else f"{name} {row.max():.2f}" for name, row in zip(names, values, strict=True)]


class _ClassColumn(LabelColumns):
    kind = Classes.kind

    def __init__(self, table: Table, column: str, fit: Fit, request: LabelRequest) -> None:
        self.table, self.headings, self.fit, self.request = table, [column], fit, request

    @cached_property
    def _names(self) -> np.ndarray:
        [column], request = self.headings, self.request
        known = request.class_names(column) if request.class_names else ()
        stated = request.kind_stated or bool(known) or request.model_task is not None
        names = class_labels.names_in(self.table, column, stated, among_pictures=request.class_names is not None)
        return class_labels.with_known_names(names, known)

    def labelled(self) -> np.ndarray:
        return self._names != ""

    def read(self, rows: np.ndarray) -> tuple[Task, np.ndarray]:
        return Classes.labelling(self._names[rows], self.request.model_task)
