"""Checking what the user gave, computing the survey, and serving its page."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from galaxyvote import checkpoint, progress
from galaxyvote.errors import GalaxyVoteError, Interrupted
from galaxyvote.explore import server
from galaxyvote.explore.browser import Browser
from galaxyvote.explore.label_file import LabelFile
from galaxyvote.inference.job import Job
from galaxyvote.inference.survey import Survey

_FOR_FINETUNE = ("id_column", "path_column", "tiles", "bands", "stretch")


def explore(
    job: Job, labels: Path, label_column: str | None, port: int, cache_dir: Path | None, reading: dict[str, Any]
) -> None:
    """`reading` has the options with which the source was found."""
    server.listening(port).close()
    ids = pd.Index([cutout.id for cutout in job.cutouts], dtype=object)
    label_file = LabelFile(labels, job.cutouts, ids, label_column, reading.get("id_column"))
    progress.note(f"{job.source.describe()}\nLabels go to {label_file.column} of {labels}.")
    assert job.ensemble.predictors  # before any thread decodes: importing Keras changes the environment
    survey = Survey.of(job, cache_dir)
    if not survey.neighbourhood.known.any():
        raise GalaxyVoteError(f"No galaxy got an answer. {job.cutouts[0].origin}: {survey.answers.problems[0]}.")
    with suppress(Interrupted):  # every label is on disk already
        server.serve(Browser(survey, label_file), _finetune_command(job, label_file, reading), port)


def _finetune_command(job: Job, label_file: LabelFile, reading: dict[str, Any]) -> str:
    tiles = reading.get("tiles") or []
    given = {"data": [path for path in job.source.paths if path not in tiles], "labels": label_file.path}
    given |= {"label_column": label_file.column} | {name: reading[name] for name in _FOR_FINETUNE if name in reading}
    if job.ensemble.paths[0] != checkpoint.SHIPPED:
        given["model"] = job.ensemble.paths[0]
    words = ["galaxyvote", "finetune", "--task", "classes", "--skip-missing"]
    for name, value in given.items():
        words += [f"--{name.replace('_', '-')}", *map(str, value if isinstance(value, list) else [value])]
    return shlex.join(words)
