"""What a report is about: a run, or a table of predictions."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import checkpoint, labels, progress, sources, tables
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images.geometry import central_square
from galaxyvote.images.preprocessing import Preprocessing, Stretch
from galaxyvote.inference.ensemble import PredictOptions
from galaxyvote.inference.evaluation import seen_by, seen_line
from galaxyvote.labels import Dataset, LabelOptions
from galaxyvote.labels.finding import source_of
from galaxyvote.report import makers
from galaxyvote.sources import Cutout, Source
from galaxyvote.sources.batches import load_batch
from galaxyvote.tasks import KINDS, Task
from galaxyvote.training.run import Run
from galaxyvote.training_set import too_few

THUMBNAIL = 128
THUMBNAIL_FIELD = 0.6  # the share of the cutout's side
_THUMBNAILS = Preprocessing(round(THUMBNAIL / THUMBNAIL_FIELD))


@dataclass(frozen=True)
class ReportOptions(LabelOptions):
    images: list[Path] | None = None
    model: Path | None = None
    bands: str | None = None
    stretch: Stretch | None = None

    @property
    def predicting(self) -> PredictOptions:
        return PredictOptions(bands=self.bands, stretch=self.stretch)


@dataclass(frozen=True)
class Predicted:
    task: Task
    ids: list[str]
    predictions: np.ndarray  # (n, answers)
    targets: np.ndarray | None
    cutouts: dict[str, Cutout] = field(default_factory=dict)
    preprocessing: Preprocessing = _THUMBNAILS

    def thumbnails(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        """(THUMBNAIL, THUMBNAIL, 3) uint8 for each of `rows` whose picture is at hand."""
        known = [row for row in rows if self.ids[row] in self.cutouts]
        preprocessing = replace(self.preprocessing, side=_THUMBNAILS.side, framing=None)
        batch = load_batch([self.cutouts[self.ids[row]] for row in known], preprocessing)
        return {row: central_square(image, THUMBNAIL) for row, image in zip(known, batch.pixels, strict=True)}


@dataclass(frozen=True)
class Subject:
    name: str
    origin: str  # which galaxies were predicted
    history: pd.DataFrame | None
    predicted: Predicted | None
    remark: str = ""  # which galaxies were not scored, and why


def read(paths: list[Path], options: ReportOptions) -> list[Subject]:
    is_run = [path.is_dir() or path.suffix == ".h5" for path in paths]
    for_tables = options.model or options.labels or options.label_column or options.tree or options.task
    if all(is_run) and for_tables:
        raise GalaxyVoteError("A run has its own model and labels. Those options are for a table of predictions.")
    if not options.images and (options.labels or options.label_column or options.tree or options.id_column):
        raise GalaxyVoteError("Labels need --images, to which they are joined.")
    source = source_of(options.images, options) if options.images else None
    if source and not source.cutouts:
        raise GalaxyVoteError(f"No pictures in {source.name}.")
    return [
        _of_run(Run.at(path), source, options.predicting) if run else _of_table(path, source, options)
        for path, run in zip(paths, is_run, strict=True)
    ]


def _of_run(run: Run, source: Source | None, predicting: PredictOptions) -> Subject:
    if not (run.logs / "history.csv").exists():
        raise GalaxyVoteError(f"{run.logs} has no history.csv. Name a run as logs/RUN.")
    history = pd.read_csv(run.logs / "history.csv")
    part = next((part for part in ("test", "validation") if (run.logs / f"{part}.csv").exists()), None)
    if part is None:
        return Subject(run.name, "", history, None)
    card, stored = checkpoint.read_card(run.checkpoint), run.stored()
    try:
        source = source or sources.require(
            stored["source"] or [], *map(stored.get, ("id_column", "path_column", "tiles"))
        )
    except GalaxyVoteError:
        progress.note(f"The pictures of {run.name} are gone, so it has no galleries. Give them with --images.")
    cutouts = {cutout.id: cutout for cutout in source.cutouts} if source else {}
    predicted = Predicted(card.task, *run.scored(part), cutouts, predicting.preprocessing(card))
    return Subject(run.name, f"{part} galaxies", history, predicted)


def _of_table(path: Path, source: Source | None, options: ReportOptions) -> Subject:
    table = tables.read(path)
    card = checkpoint.read_card(options.model) if options.model else None
    task = card.task if card else next(filter(None, (kind.of_predictions(table) for kind in KINDS.values())), None)
    if task is None:
        raise GalaxyVoteError(
            f"{table.origin} has neither a known campaign's answers, classes nor numbers. Give its --model."
        )
    predictions = task.read_predictions(table)
    answered = np.isfinite(predictions).all(axis=1)
    ids = table.text(table.require("GalaxyID")[0])[answered].tolist()
    if not ids:
        raise GalaxyVoteError(f"{path} has no answers.")
    cutouts = {cutout.id: cutout for cutout in source.cutouts} if source else {}
    preprocessing = (card.preprocessing if card else _THUMBNAILS).overruled(options.bands, options.stretch)
    predicted = Predicted(task, ids, predictions[answered], None, cutouts, preprocessing)
    origin = "galaxies" if answered.all() else f"galaxies; {(~answered).sum():,} more have no answer"
    subject = Subject(path.name, origin, None, predicted)
    dataset = _labels(source, options, task) if source else None
    return _scored(subject, predicted, table, dataset, options) if dataset else subject


def _labels(source: Source, options: ReportOptions, task: Task) -> Dataset | None:
    """Labels that were asked for must fit. Without that, whatever else lies with the pictures is no error."""
    try:
        dataset = labels.label(source, options, model_task=task)
    except GalaxyVoteError as error:
        if options.labels or options.label_column or options.tree or options.task:
            raise
        progress.note(source.describe() if isinstance(error, labels.NoLabels) else f"Nothing is scored. {error}")
        return None
    progress.note("\n".join(dataset.describe()))
    return dataset


def _scored(
    subject: Subject, predicted: Predicted, table: tables.Table, dataset: Dataset, options: ReportOptions
) -> Subject:
    label_rows = pd.Index(dataset.ids).get_indexer(pd.Index(predicted.ids))
    rows = np.flatnonzero(label_rows >= 0)
    if not len(rows):
        raise GalaxyVoteError(f"None of the galaxies in {table.origin} is among the labelled ones.")
    cutouts = [dataset.cutouts[row] for row in label_rows[rows]]
    models = [options.model] if options.model else []
    models = models or makers.find(table, predicted.task, cutouts, predicted.predictions[rows], options.predicting)
    if not models:
        remark = f"There is no score: the model behind {subject.name} may have trained on these. Name it with --model."
        progress.note(remark)
        return replace(subject, remark=remark)
    seen = seen_by(models, cutouts, options.predicting)
    if remark := seen_line(seen, ~seen):
        progress.note(remark)
    if too_few(seen.sum(), (~seen).sum()):
        return replace(subject, remark=remark)
    rows = rows[~seen]
    task = checkpoint.read_card(models[0]).task
    if task.columns == predicted.task.columns:  # it knows the units that a table does not
        predicted = replace(predicted, task=task)
    ids, targets = [predicted.ids[row] for row in rows], dataset.targets[label_rows[rows]]
    scored = replace(predicted, ids=ids, predictions=predicted.predictions[rows], targets=targets)
    return replace(subject, origin="labelled galaxies", predicted=scored, remark=remark)
