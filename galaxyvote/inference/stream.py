"""Predicting a survey into a file: in parts that outlive a kill, and in memory that does not hold the answers."""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from galaxyvote import files, locks, progress
from galaxyvote.images import flags
from galaxyvote.inference import outputs, shards
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.job import Job
from galaxyvote.tables import writing

PART = 4096  # galaxies; a kill loses at most one part


@dataclass
class Outcome:
    galaxies: int = 0
    failed: int = 0
    reframed: int = 0
    flagged: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)  # the first few failures


def write(job: Job, path: Path, shard: shards.Shard | None = None) -> Outcome:
    """The table appears at `path` when it is whole. Until then its parts wait in a hidden folder beside it."""
    sample = job.sample_table()
    outputs.require_replaceable(path, job.source.paths, sample.column_names[1:])
    writing.require_fit(path, sample)
    rows = shard.rows(len(job.cutouts)) if shard else range(len(job.cutouts))
    folder = path.with_name(f".{path.name}.parts")
    files.require_writable(path.parent)
    with locks.locked(folder, f"Another process is writing {path}. Wait, or give another name."):
        files.remove_drafts(path)
        outcome, tables = _predict(job, rows, folder)
        writing.write_parts(path, tables)
        if shard:
            shards.record(path, shard, job, outcome.failed)
    shutil.rmtree(folder, ignore_errors=True)  # a network disk may keep the lock's file for a moment
    return outcome


def show(job: Job, file: IO[bytes]) -> Outcome:
    """Write the table as CSV to an open file, once all of it is known."""
    with tempfile.TemporaryDirectory() as folder:
        outcome, tables = _predict(job, range(len(job.cutouts)), Path(folder))
        writing.write_csv(file, tables)
    return outcome


def _predict(job: Job, rows: range, folder: Path) -> tuple[Outcome, Iterator[pa.Table]]:
    progress.note(job.source.describe())
    if job.options.save_inputs:
        files.require_writable(job.options.save_inputs)
    outcome, saved = Outcome(len(rows)), []
    with progress.bar("Predicting", len(rows)) as bar:
        for start in range(0, len(rows), PART):
            part = rows[start : start + PART]
            path = folder / f"{_name(job, part)}.npz"
            answers = _completed(job, part, path, bar.update)
            saved.append((part, path))
            failed = np.flatnonzero(answers.problems != "")
            outcome.failed += len(failed)
            outcome.flagged += flags.counts(answers.flags)
            outcome.reframed += int((abs(answers.zooms - 1) > 0).sum())
            for row in failed[: 3 - len(outcome.examples)]:
                outcome.examples.append(f"{job.cutouts[part[row]].origin}: {answers.problems[row]}")
    parts = progress.each("Writing", saved, " parts", len(saved))
    return outcome, (job.table(part, _load(path), explain=outcome.failed > 0) for part, path in parts)


def _completed(job: Job, part: range, path: Path, done: Callable[[int], object]) -> Answers:
    """The part's answers, saved at `path`. Of an earlier attempt's, those that failed are tried again."""
    try:
        answers = _load(path)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):  # there is none, or it is damaged
        answers = job.answers(part, done)
    else:
        failed = np.flatnonzero(answers.problems != "")
        done(len(part) - len(failed))
        if not len(failed):
            return answers
        for name, values in vars(job.answers(part.start + failed, done)).items():
            vars(answers)[name][failed] = values
    with files.atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, **{**vars(answers), "problems": answers.problems.astype(str)})
    return answers


def _name(job: Job, part: range) -> str:
    """Changes with anything that would change the part's answers."""
    stamps = "\n".join(
        f"{cutout.id} {cutout.store.stamp(cutout.key)}" for cutout in job.cutouts[part.start : part.stop]
    )
    radii = b"" if job.radii is None else job.radii[part].tobytes()
    return files.digest(job.ensemble.sha256, repr(job.options), job.form, stamps, radii)


def _load(path: Path) -> Answers:
    with path.open("rb") as file, np.load(file) as stored:
        return Answers(**{**stored, "problems": stored["problems"].astype(object)})
