"""A source's answers and features, computed once and kept."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from galaxyvote import files, progress
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference import parts
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.job import Job
from galaxyvote.inference.similarity import Neighbourhood, directions


@dataclass(frozen=True)
class Survey:
    job: Job
    answers: Answers  # without their features
    neighbourhood: Neighbourhood

    @classmethod
    def of(cls, job: Job, cache_dir: str | os.PathLike[str] | None) -> Self:
        job.embeds = True
        count, folder = len(job.cutouts), _cache(job, Path(cache_dir) if cache_dir else None)
        computed = parts.computed(job, range(count), folder) if folder else [(range(count), None, job.all_answers())]
        found, unit = [], None
        for rows, _, answers in computed:
            unit = np.empty((count, answers.features.shape[1]), np.float32) if unit is None else unit
            unit[rows.start : rows.stop] = directions(answers.features)
            found.append(replace(answers, features=np.empty((len(rows), 0), np.float32)))
        assert unit is not None
        return cls(job, Answers.joined(found), Neighbourhood([cutout.id for cutout in job.cutouts], unit))


def _cache(job: Job, given: Path | None) -> Path | None:
    """None for pictures in memory, or where the user's own cache cannot be written."""
    if not (given or job.source.paths):
        return None
    folder = given or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "galaxyvote")
    try:
        with files.naming(folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        files.require_writable(folder)
    except GalaxyVoteError:
        if given:
            raise
        progress.note(f"{folder} cannot be written, so the features are not kept. See --cache-dir.")
        return None
    progress.note(f"Features are kept in {folder}.")
    return folder
