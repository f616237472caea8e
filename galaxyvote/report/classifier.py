"""The two pictures that a classifier's run leaves in its logs."""

from pathlib import Path

import numpy as np

from galaxyvote import files
from galaxyvote.report import plots, subject
from galaxyvote.tasks import Classes
from galaxyvote.training.run import Run

SAMPLES = 6


def illustrate(run: Run, images: Path, bands: str | None) -> None:
    scored = subject.of_run(run, [images], bands).predicted
    assert scored and isinstance(scored.task, Classes) and scored.targets is not None
    by_class = {
        name: list(scored.thumbnails(np.flatnonzero(members)[:SAMPLES]).values())
        for name, members in zip(scored.task.columns, scored.targets.T, strict=True)
    }
    files.write(run.logs / "samples.png", plots.png(plots.samples(by_class)))
    files.write(
        run.logs / "confusion.png",
        plots.png(plots.confusion(scored.task, scored.targets, scored.predictions)),
    )
