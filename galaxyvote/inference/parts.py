"""A job's answers in parts on disk, each named after all that it depends on, so that none is computed twice."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from galaxyvote import files, progress
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.job import Job

PART = 4096  # galaxies; a kill loses at most one part


def computed(job: Job, rows: range, folder: Path) -> Iterator[tuple[range, Path, Answers]]:
    """Each part's rows, its file and its answers."""
    with progress.bar("Predicting", len(rows)) as bar:
        for start in range(0, len(rows), PART):
            part = rows[start : start + PART]
            path = folder / f"{_name(job, part)}.npz"
            yield part, path, _completed(job, part, path, bar.update)


def _completed(job: Job, part: range, path: Path, done: Callable[[int], object]) -> Answers:
    """The part's answers, saved at `path`. Of an earlier attempt's, those that failed are tried again."""
    try:
        answers = load(path)
    except OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile:  # there is none, or it is damaged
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
    return files.digest(job.ensemble.sha256, repr(job.options), repr((job.embeds, job.located)), stamps, radii)


def load(path: Path) -> Answers:
    with path.open("rb") as file, np.load(file) as stored:
        return Answers(**{**stored, "problems": stored["problems"].astype(object)})
