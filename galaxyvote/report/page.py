"""One HTML page that needs no other file, no network and no script."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import simplejpeg

from galaxyvote import files, plots, progress
from galaxyvote.report.subject import Predicted, Subject
from galaxyvote.tasks import scores

GALLERY = 14


def write(path: Path, subjects: Sequence[Subject]) -> None:
    histories = [(it.name, it.history) for it in subjects if it.history is not None]
    templates = jinja2.Environment(loader=jinja2.PackageLoader("galaxyvote.report"), autoescape=True)
    progress.note("Drawing the report.")
    page = templates.get_template("page.html").render(
        curves=_inline(plots.curves(histories)) if histories else None,
        sections=[{"subject": subject, **_section(subject.predicted)} for subject in subjects if subject.predicted],
    )
    files.require_writable(path.parent)
    files.write(path, page)


def _inline(figure: plots.Figure) -> str:
    return f"data:image/png;base64,{b64encode(plots.png(figure)).decode()}"


def _section(predicted: Predicted) -> dict[str, Any]:
    task, targets, predictions = predicted.task, predicted.targets, predicted.predictions
    doubt = task.doubt(predictions).argsort(kind="stable")
    galleries = {"Most confident": doubt[:GALLERY], "Least certain": doubt[::-1][:GALLERY]}
    if not task.doubt(predictions).any():  # its answers are all as certain
        rising = predictions[:, 0].argsort(kind="stable")
        galleries = {
            f"Lowest {task.columns[0]}": rising[:GALLERY],
            f"Highest {task.columns[0]}": rising[::-1][:GALLERY],
        }
    section: dict[str, Any] = {"count": f"{len(predictions):,}"}
    if targets is not None:
        galleries["Worst"] = np.nanmean(((targets - predictions) / task.units) ** 2, axis=1).argsort()[::-1][:GALLERY]
        section["score"] = f"{task.metric} {task.score_with_interval(targets, predictions)}"
        section["figures"] = {title: _inline(figure) for title, figure in task.figures(targets, predictions).items()}
        section["table"] = task.details(targets, predictions).map(_cell)
    section["galleries"] = {title: _gallery(predicted, rows) for title, rows in galleries.items()}
    return section


def _cell(value: object) -> object:
    return scores.figure(value, 3) if isinstance(value, float) else value


def _gallery(predicted: Predicted, rows: np.ndarray) -> list[dict[str, str]]:
    said = predicted.task.captions(predicted.predictions[rows])
    true = [""] * len(rows) if predicted.targets is None else predicted.task.captions(predicted.targets[rows])
    pictures = {
        row: "data:image/jpeg;base64," + b64encode(simplejpeg.encode_jpeg(image.copy(), 90)).decode()
        for row, image in predicted.thumbnails(rows).items()
    }
    return [
        {
            "id": predicted.ids[row],
            "picture": pictures.get(row, ""),
            "said": one,
            "true": other,
        }
        for row, one, other in zip(rows, said, true, strict=True)
    ]
