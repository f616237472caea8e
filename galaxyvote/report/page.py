"""One HTML page that needs no other file, no network and no script."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import simplejpeg
from matplotlib.figure import Figure

from galaxyvote import files, progress
from galaxyvote.report import plots
from galaxyvote.report.subject import Predicted, Subject
from galaxyvote.tasks import GALAXY_ZOO, Classes, Task, galaxy_zoo, scores

GALLERY = 14


def write(path: Path, subjects: Sequence[Subject]) -> None:
    histories = [(it.name, it.history) for it in subjects if it.history is not None]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("galaxyvote.report"), autoescape=True)
    progress.note("Drawing the report.")
    page = templates.get_template("page.html").render(
        curves=_inline(plots.curves(histories)) if histories else None,
        sections=[{"name": it.name, "origin": it.origin, **_section(it.predicted)} for it in subjects if it.predicted],
    )
    files.write(path, page)


def _inline(figure: Figure) -> str:
    return f"data:image/png;base64,{b64encode(plots.png(figure)).decode()}"


def _section(predicted: Predicted) -> dict[str, Any]:
    task, targets, predictions = predicted.task, predicted.targets, predicted.predictions
    doubt = _doubt(task, predictions).argsort(kind="stable")
    galleries = {"Most confident": doubt[:GALLERY], "Least certain": doubt[::-1][:GALLERY]}
    section: dict[str, Any] = {"count": f"{len(predictions):,}"}
    if targets is not None:
        galleries["Worst"] = np.nanmean((targets - predictions) ** 2, axis=1).argsort()[::-1][:GALLERY]
        section["score"] = f"{scores.metric(task)} {scores.overall(task, targets, predictions)}"
        section["calibration"] = _inline(plots.calibration(task, targets, predictions))
        if isinstance(task, Classes):
            section["confusion"] = _inline(plots.confusion(task, targets, predictions))
        section["table"] = scores.breakdown(task, targets, predictions)[0].round(3)
    section["galleries"] = {title: _gallery(predicted, rows) for title, rows in galleries.items()}
    return section


def _doubt(task: Task, predictions: np.ndarray) -> np.ndarray:
    """(n,) the entropy of the classes, or its mean over the questions that a volunteer is asked."""
    fractions = predictions if isinstance(task, Classes) else np.nan_to_num(task.fractions(predictions))
    return -(predictions * np.log(np.maximum(fractions, 1e-9))).sum(axis=1) / predictions.sum(axis=1)


def _words(task: Task, values: np.ndarray) -> list[str]:
    if task == GALAXY_ZOO:
        return galaxy_zoo.describe(GALAXY_ZOO.fractions(values))
    first = len(task.columns if isinstance(task, Classes) else task.questions[0].answers)
    return [f"{task.columns[row.argmax()].replace('_', ' ')} {row.max():.2f}" for row in values[:, :first]]


def _gallery(predicted: Predicted, rows: np.ndarray) -> list[dict[str, str]]:
    said = _words(predicted.task, predicted.predictions[rows])
    true = [""] * len(rows) if predicted.targets is None else _words(predicted.task, predicted.targets[rows])
    pictures = {
        row: "data:image/jpeg;base64," + b64encode(simplejpeg.encode_jpeg(image.copy(), 90)).decode()
        for row, image in predicted.thumbnails(rows).items()
    }
    return [
        {
            "id": predicted.ids[row],
            "picture": pictures.get(row, ""),
            "said": one,
            "true": other.removesuffix(" 1.00"),
        }
        for row, one, other in zip(rows, said, true, strict=True)
    ]
