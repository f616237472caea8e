"""Learning from pictures without labels, and from other models' answers (Hinton et al. 2015; Xie et al. 2020)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from galaxyvote import checkpoint, files, progress, sources
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference.ensemble import Ensemble, PredictOptions
from galaxyvote.inference.evaluation import seen_by
from galaxyvote.inference.job import Job
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Recipe
from galaxyvote.sources import Cutout, Source
from galaxyvote.training.options import TrainOptions
from galaxyvote.training_set import TrainingSet

VIEWS = 8
TEACHERS_SHARE = 0.5  # of a labelled galaxy's target


@dataclass(frozen=True)
class Teaching:
    """What a run learns from besides its labels."""

    unlabelled: list[Cutout]
    teachers: list[Path]
    own_teacher: Recipe | None = None  # with no teachers, how to train one on the labels alone

    @classmethod
    def find(cls, dataset: Dataset, options: TrainOptions) -> Self:
        teachers = [checkpoint.SHIPPED if path == Path("shipped") else path for path in options.teachers]
        if teachers and not dataset.task.answers_like(Ensemble(teachers).task):
            raise GalaxyVoteError(f"The teacher {teachers[0]} does not answer the questions that these labels do.")
        if options.unlabelled is None:
            return cls([], teachers)
        source = sources.require(options.unlabelled, tiles=options.tiles and _tiles_if_a_table(options))
        progress.note(source.describe().replace("Source", "Unlabelled", 1))
        return cls(source.cutouts, teachers)

    def training_set(self) -> TrainingSet:
        """What the teachers have seen, their student has seen."""
        return sum(map(checkpoint.read_training_set, self.teachers), TrainingSet.of())

    def seen_exactly(self, cutouts: list[Cutout], options: TrainOptions) -> np.ndarray:
        """(n,) bool. A teacher that has no signatures knows its galaxies only as it decodes them itself."""
        unsigned = [path for path in self.teachers if len(checkpoint.read_training_set(path).fingerprints)]
        return seen_by(unsigned, cutouts, _predicting(options))

    def digest(self) -> str:
        return files.digest(*map(files.sha256, self.teachers))

    def targets(self, dataset: Dataset, rows: np.ndarray, options: TrainOptions, saved: Path) -> np.ndarray:
        """The dataset's, with the teachers' answers in these `rows`. They are `saved`, so that a resumed run agrees."""
        if not saved.exists():
            ensemble = Ensemble(self.teachers, options.device)
            progress.note(f"Asking the teachers about {len(rows):,} galaxies.")
            source = Source("", cutouts=[dataset.cutouts[row] for row in rows])
            answers = Job(ensemble, source, _predicting(options), "plain").all_answers().values
            with files.atomic(saved) as draft, draft.open("wb") as file:
                np.save(file, dataset.task.in_own_order(answers, ensemble.task))
        answers, targets = np.load(saved), dataset.targets.copy()
        labels = np.where(np.isnan(targets[rows]), answers, targets[rows])
        targets[rows] = np.where(np.isnan(answers), labels, TEACHERS_SHARE * answers + (1 - TEACHERS_SHARE) * labels)
        return targets


NO_TEACHING = Teaching([], [])


def with_unlabelled(dataset: Dataset, cutouts: list[Cutout]) -> Dataset:
    """With more rows, whose part is "unlabelled" and whose targets are unknown."""
    if not cutouts:
        return dataset
    unknown = np.full((len(cutouts), dataset.targets.shape[1]), np.nan, np.float32)
    return replace(
        dataset,
        cutouts=dataset.cutouts + cutouts,
        targets=np.vstack([dataset.targets, unknown]),
        parts=np.append(dataset.parts, ["unlabelled"] * len(cutouts)),
        table=None,
        confidence=None if dataset.confidence is None else np.vstack([dataset.confidence, np.ones_like(unknown)]),
    )


def _tiles_if_a_table(options: TrainOptions) -> sources.Tiles | None:
    return options.tiles if sources.is_table(options.unlabelled) else None


def _predicting(options: TrainOptions) -> PredictOptions:
    return PredictOptions(VIEWS, bands=options.bands, stretch=options.stretch)
