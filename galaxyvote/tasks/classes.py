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
from galaxyvote.tasks import class_labels, probabilities
from galaxyvote.tasks.scores import Score, share_score
from galaxyvote.tasks.task import Calibration, Evidence, Fit, LabelColumns, LabelRequest, Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADINGS = ("class", "label", "labels", "ans")
CUTS = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9)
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
        if request.tree:
            return None
        named = list(filter(None, map(table.find, [request.column] if request.column else HEADINGS)))
        if len(named) > 1:
            raise GalaxyVoteError(f"{table.origin} has labels in {abbreviate(named)}. Choose with --label-column.")
        if named:
            return _ClassColumn(table, named[0], Fit.BY_NAME, request)
        if len(request.free_columns) == 1 and not request.column:
            return _ClassColumn(table, request.free_columns[0], Fit.BY_ELIMINATION, request)
        return None

    def describe_labels(self, targets: np.ndarray) -> str:
        counts = (
            f"{name} ({count:,.0f})" for name, count in zip(self.columns, np.nansum(targets, axis=0), strict=True)
        )
        return f"Classes: {abbreviate(counts, 30)}."

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets.argmax(axis=1)

    def unused_settings(self, recipe: Recipe) -> dict[str, str]:
        unused = dict.fromkeys(("cross_entropy", "reframe"), "the labels are classes")
        return unused if recipe.head in ("softmax", "sigmoid") else {**unused, "head": "classes get a softmax"}

    def head(self, features: Any, recipe: Recipe, prior: np.ndarray) -> Any:
        from galaxyvote.models import heads

        return (heads.normalised_sigmoids if recipe.head == "sigmoid" else heads.softmax)(features, prior)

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
        from sklearn.metrics import average_precision_score

        rows = []
        for index, name in enumerate(self.columns):
            true, chosen = targets[:, index] > 0, predictions.argmax(axis=1) == index
            rows.append(
                {
                    "class": name,
                    "galaxies": int(true.sum()),
                    "completeness": share_score(chosen[true]),
                    "purity": share_score(true[chosen]).value,
                    "average precision": average_precision_score(true, predictions[:, index]) if true.any() else np.nan,
                }
            )
        return pd.DataFrame(rows)

    def advice(self, targets: np.ndarray, predictions: np.ndarray, interval_widths: list[float] | None) -> str:
        rows = []
        for name, true, probability in zip(self.columns, targets.T > 0, predictions.T, strict=True):
            row = {"class": name}
            for cut in CUTS:
                selected = probability > cut
                purity, completeness = share_score(true[selected]), share_score(selected[true])
                row[f"p > {cut}"] = f"{purity.value:.2f} / {completeness.value:.2f}".replace("nan", "-")
            rows.append(row)
        return f"Purity / completeness of a cut on the probability:\n{pd.DataFrame(rows).to_string(index=False)}"

    def run_details(self, targets: np.ndarray, predictions: np.ndarray) -> str:
        details = self.details(targets, predictions).to_string(index=False, float_format="%.3f")
        return f"{details}\n\n{self.advice(targets, predictions, None)}"

    def _confusion(self, targets: np.ndarray, predictions: np.ndarray) -> "Figure":
        from galaxyvote import plots

        chosen = np.eye(len(self.columns), dtype=int)[predictions.argmax(axis=1)]
        return plots.confusion(self.columns, targets.T.astype(int) @ chosen)

    def figures(self, targets: np.ndarray, predictions: np.ndarray) -> dict[str, "Figure"]:
        from galaxyvote import plots

        panels = dict(zip(self.columns, np.eye(len(self.columns), dtype=bool), strict=True))
        return {
            "Calibration": plots.calibration(panels, targets, predictions),
            "Confusion matrix": self._confusion(targets, predictions),
        }

    def run_figures(
        self, targets: np.ndarray, predictions: np.ndarray, images: Sequence[np.ndarray]
    ) -> dict[str, "Figure"]:
        from galaxyvote import plots

        by_class = {
            name: [images[row] for row in np.flatnonzero(members)[:SAMPLES]]
            for name, members in zip(self.columns, targets.T, strict=True)
        }
        return {"confusion.png": self._confusion(targets, predictions), "samples.png": plots.samples(by_class)}

    @property
    def _headings(self) -> list[str]:
        """A class that has the name of another of our columns gives way."""
        return [f"p_{name}" if name.casefold() in cells.OUR_HEADINGS else name for name in self.columns]

    def table(self, predictions: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(predictions, columns=self._headings)
        likeliest = pd.Series(np.array(self.columns)[predictions.argmax(axis=1)], dtype="str")
        table.insert(0, "class", likeliest.mask(np.isnan(predictions[:, 0])))
        return table

    def read_predictions(self, table: Table) -> np.ndarray:
        return table.numbers([it if it in table.headings else table.require(it)[0] for it in self._headings])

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
