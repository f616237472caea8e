"""Predicting a survey into a file: in parts that outlive a kill, and in memory that does not hold the answers."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from galaxyvote import files, progress
from galaxyvote.data import output
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference import shards
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.job import Job

PART = 4096  # galaxies; a kill loses at most one part


@dataclass
class Outcome:
    galaxies: int = 0
    failed: int = 0
    reframed: int = 0
    examples: list[str] = field(default_factory=list)  # the first few failures


def write(job: Job, path: Path, shard: shards.Shard | None = None) -> Outcome:
    """The table appears at `path` when it is whole. Until then its parts wait in a hidden folder beside it."""
    output.require_format(path)
    rows = shard.rows(len(job.cutouts)) if shard else range(len(job.cutouts))
    folder = path.with_name(f".{path.name}.parts")
    files.require_writable(path.parent)
    with files.locked(folder, f"Another process is writing {path}. Wait, or give another name."):
        files.remove_drafts(path)
        outcome, tables = _predict(job, rows, folder)
        output.write_parts(path, tables)
        if shard:
            shards.record(path, shard, job, outcome.failed)
    shutil.rmtree(folder, ignore_errors=True)  # a network disk may keep the lock's file for a moment
    return outcome


def show(job: Job, file: IO[bytes]) -> Outcome:
    """Write the table as CSV to an open file, once all of it is known."""
    with tempfile.TemporaryDirectory() as folder:
        outcome, tables = _predict(job, range(len(job.cutouts)), Path(folder))
        output.write_csv(file, tables)
    return outcome


def _predict(job: Job, rows: range, folder: Path) -> tuple[Outcome, Iterator[pd.DataFrame]]:
    outcome, saved = Outcome(len(rows)), []
    with progress.bar("Predicting", len(rows)) as bar:
        for start in rows[::PART]:
            part = slice(start, min(start + PART, rows.stop))
            path = folder / f"{_name(job, part)}.npz"
            if path.exists():
                bar.update(part.stop - start)
            else:
                _save(path, job.answers(part, bar.update))
            saved.append((part, path))
            answers = _load(path)
            failed = np.flatnonzero(answers.problems != "")
            outcome.failed += len(failed)
            outcome.reframed += int((abs(answers.zooms - 1) > 0).sum())
            for row in failed[: 3 - len(outcome.examples)]:
                outcome.examples.append(f"{job.cutouts[start + row].origin}: {answers.problems[row]}")
    parts = progress.each("Writing", saved, " parts", len(saved))
    return outcome, (job.table(part, _load(path), explain=outcome.failed > 0) for part, path in parts)


def _name(job: Job, part: slice) -> str:
    """Changes with anything that would change the part's answers."""
    stamps = "\n".join(f"{it.id} {it.store.stamp(it.key)}" for it in job.cutouts[part])
    radii = b"" if job.radii is None else job.radii[part].tobytes()
    return files.digest(job.ensemble.sha256, repr(job.looking), job.form, stamps, radii)


def _save(path: Path, answers: Answers) -> None:
    with files.atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, **{**vars(answers), "problems": answers.problems.astype(str)})


def _load(path: Path) -> Answers:
    try:
        with np.load(path) as stored:
            return Answers(**stored)
    except (ValueError, EOFError) as error:
        raise GalaxyVoteError(f"{path} is damaged ({error}). Delete it, and it will be made again.") from None
