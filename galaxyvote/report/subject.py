"""What a report is about: a run, or a table of predictions."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import checkpoint
from galaxyvote.data import dataset, loading, pictures, sources, tables
from galaxyvote.data.sources import Cutout
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.progress import note
from galaxyvote.tasks import GALAXY_ZOO, Classes, Task, VoteTree
from galaxyvote.training.run import Run

THUMBNAIL = 128
THUMBNAIL_FIELD = 0.6  # the share of the cutout's side


@dataclass(frozen=True)
class Predicted:
    task: Task
    ids: list[str]
    predictions: np.ndarray  # (n, answers)
    targets: np.ndarray | None
    cutouts: dict[str, Cutout] = field(default_factory=dict)
    bands: str | None = None

    def thumbnails(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        """(THUMBNAIL, THUMBNAIL, 3) uint8 for each of `rows` whose picture is at hand."""
        known = [row for row in rows if self.ids[row] in self.cutouts]
        reading = loading.Reading(round(THUMBNAIL / THUMBNAIL_FIELD), self.bands)
        batches = loading.batches([self.cutouts[self.ids[row]] for row in known], reading)
        images = (pictures.central_square(image, THUMBNAIL) for batch in batches for image in batch.pixels)
        return dict(zip(known, images, strict=True))


@dataclass(frozen=True)
class Subject:
    name: str
    origin: str  # which galaxies were predicted
    history: pd.DataFrame | None
    predicted: Predicted | None


def read(
    path: Path, images: list[Path] | None, labelling: dataset.Labelling, model: Path | None, bands: str | None
) -> Subject:
    if path.is_dir() or path.suffix == ".h5":
        return of_run(Run.at(path), images, bands)
    return _of_table(path, images, labelling, model, bands)


def of_run(run: Run, images: list[Path] | None, bands: str | None) -> Subject:
    if not (run.logs / "history.csv").exists():
        raise GalaxyVoteError(f"{run.logs} has no history.csv. Name a run as logs/RUN.")
    history = pd.read_csv(run.logs / "history.csv")
    part = next((part for part in ("test", "validation") if (run.logs / f"{part}.csv").exists()), None)
    if part is None:
        return Subject(run.name, "", history, None)
    task = checkpoint.read_card(run.checkpoint).task
    if not images and not run.source.exists():
        note(f"{run.source} is gone, so {run.name} has no galleries. Give the pictures with --images.")
    found = sources.find(images or run.source).cutouts if images or run.source.exists() else []
    predicted = Predicted(task, *run.scored(part), {it.id: it for it in found}, bands)
    return Subject(run.name, f"{part} galaxies", history, predicted)


def _of_table(
    path: Path, images: list[Path] | None, labelling: dataset.Labelling, model: Path | None, bands: str | None
) -> Subject:
    table = tables.read(path)
    task = checkpoint.read_card(model).task if model else _task_of(table)
    if isinstance(task, VoteTree) and table.find(f"{task.questions[0].name}_asked"):  # a catalogue
        predictions = task.scale(table.numbers(table.require(task.names)))
    else:
        predictions = table.numbers(table.require(task.columns))
    answered = np.isfinite(predictions).all(axis=1)
    ids, predictions = np.array(table.ids())[answered], predictions[answered]
    if not len(ids):
        raise GalaxyVoteError(f"{path} has no answers.")
    origin = "galaxies" if answered.all() else f"galaxies; {(~answered).sum():,} more have no answer"
    if labelling.labels and not images:
        raise GalaxyVoteError("--labels needs --images, to which they are joined.")
    source, targets = sources.require(images) if images else sources.Source(), None
    try:
        labelled = dataset.label(source, labelling, "either", task) if images else None
    except dataset.NoGalaxies:
        labelled = None
    if labelled:
        rows = pd.Index(labelled.ids).get_indexer(ids)
        if (rows < 0).all():
            raise GalaxyVoteError(f"None of the galaxies in {path} is among the labelled ones.")
        ids, predictions, targets = ids[rows >= 0], predictions[rows >= 0], labelled.targets[rows[rows >= 0]]
        origin = "labelled galaxies"
    predicted = Predicted(task, ids.tolist(), predictions, targets, {it.id: it for it in source.cutouts}, bands)
    return Subject(path.name, origin, None, predicted)


def _task_of(table: tables.Table) -> Task:
    headings = list(table.rows)
    if table.find(GALAXY_ZOO.columns[0], "shape_asked"):
        return GALAXY_ZOO
    if "class" not in headings:
        raise GalaxyVoteError(f"{table.origin} has neither Galaxy Zoo's answers nor classes. Give its --model.")
    end = next((headings.index(name) for name in ("radius_px", "problem") if name in headings), None)
    return Classes(tuple(headings[headings.index("class") + 1 : end]))
