"""Predicting a survey into a file: in parts that outlive a kill, and in memory that does not hold the answers."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from galaxyvote import files, locks, progress
from galaxyvote.images import flags
from galaxyvote.inference import outputs, parts, shards
from galaxyvote.inference.job import Job
from galaxyvote.tables import writing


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
    for part, path, answers in parts.computed(job, rows, folder):
        saved.append((part, path))
        failed = np.flatnonzero(answers.problems != "")
        outcome.failed += len(failed)
        outcome.flagged += flags.counts(answers.flags)
        outcome.reframed += int((abs(answers.zooms - 1) > 0).sum())
        for row in failed[: 3 - len(outcome.examples)]:
            outcome.examples.append(f"{job.cutouts[part[row]].origin}: {answers.problems[row]}")
    written = progress.each("Writing", saved, " parts", len(saved))
    return outcome, (job.table(part, parts.load(path), explain=outcome.failed > 0) for part, path in written)
