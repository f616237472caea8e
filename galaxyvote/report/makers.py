"""Which model made a table of predictions, and so which of its galaxies must not be scored."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from galaxyvote import checkpoint, files
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference.ensemble import Answers, Ensemble, PredictOptions
from galaxyvote.sources import Cutout
from galaxyvote.tables import Table
from galaxyvote.tasks import Task

REPEATED = 8  # galaxies that a candidate answers again
MOST_TRIED = 10  # candidates, the newest first
TOLERANCE = 2e-3


def find(
    table: Table, task: Task, cutouts: Sequence[Cutout], predictions: np.ndarray, options: PredictOptions
) -> list[Path]:
    """Among the shipped model and checkpoints/: by a catalogue's checksum, or else by giving the table's answers."""
    candidates = list(_candidates(task, Path(table.origin).parent))
    if "model_sha256" in table.headings:
        by_checksum = {files.sha256(path): path for path in candidates}
        members = table.head(1).text("model_sha256")[0].split("+")
        if all(member in by_checksum for member in members):
            return [by_checksum[member] for member in members]
    for path in candidates[:MOST_TRIED]:
        ensemble = Ensemble([path])
        for views in (None, 1):
            answers = Answers.joined(list(ensemble.answer(cutouts[:REPEATED], replace(options, views=views))))
            if np.allclose(
                task.in_own_order(answers.values, ensemble.task),
                predictions[:REPEATED],
                atol=TOLERANCE * ensemble.task.units.max(),
            ):
                return [path]
    return []


def _candidates(task: Task, beside: Path) -> Iterator[Path]:
    stored = {path.resolve() for folder in (Path(), beside) for path in folder.glob("checkpoints/*.h5")}
    for path in (checkpoint.SHIPPED, *sorted(stored, key=lambda path: -path.stat().st_mtime)):
        with suppress(GalaxyVoteError):
            if task.answers_like(checkpoint.read_card(path).task):
                yield path
