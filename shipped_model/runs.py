"""One network of the build. Each is an ordinary run, so a stopped build continues."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from galaxyvote import checkpoint, files, progress, sources
from galaxyvote.images.framing import Framing
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Recipe
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import image_array, weights
from galaxyvote.training.data import TrainingData, gather, spread_sample
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.train import train
from shipped_model import other_pictures
from shipped_model.galaxies import Galaxies

OTHER_WEIGHT = 0.4  # of a picture that is not one of Galaxy Zoo's
TEACHER_VIEWS = 4


@dataclass(frozen=True)
class Build:
    labelled: Path
    extra: Path
    fields: Path  # pictures that hold no galaxy
    out: Path

    def teach(self, name: str, recipe: Recipe, targets: np.ndarray) -> np.ndarray:
        """Train on the galaxies that have a target, and answer for all of them."""
        from galaxyvote.backend import choose_device
        from galaxyvote.inference.predictor import Predictor

        saved = self.out / "answers" / f"{name}.npy"
        if not saved.exists():
            path, images = self._train(name, recipe, Galaxies.read(self.labelled, self.extra), targets)
            predictor = Predictor(checkpoint.load_network(path), checkpoint.read_card(path), choose_device().gpu)
            with files.atomic(saved) as draft, draft.open("wb") as file:
                np.save(file, predictor.predict_rows(images, np.arange(len(images)), TEACHER_VIEWS))
        return np.load(saved)

    def learn(self, name: str, recipe: Recipe, targets: np.ndarray) -> Path:
        """Train on the galaxies, and on the other pictures too."""
        galaxies, plain = Galaxies.read(self.labelled, self.extra), Preprocessing(recipe.side)
        rows = spread_sample(np.flatnonzero(~galaxies.validates))
        sample = image_array.load([galaxies.cutouts[row] for row in rows], plain).images
        fields = image_array.load(sources.require(self.fields).cutouts, plain).images
        others = other_pictures.make(fields, sample, targets[rows], replace(plain, framing=Framing.of(sample)))
        return self._train(name, recipe, galaxies, targets, others)[0]

    def _train(
        self,
        name: str,
        recipe: Recipe,
        galaxies: Galaxies,
        targets: np.ndarray,
        others: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> tuple[Path, np.ndarray]:
        """The checkpoint, and the pictures."""
        targets = np.where(galaxies.validates[:, None], galaxies.votes, targets)
        rows = np.flatnonzero(np.isfinite(targets).any(axis=1) & ~galaxies.validates)
        weight = np.ones(len(targets), np.float32)
        weight[rows] = weights.unbiasing(targets[rows][:, np.isfinite(targets[rows]).all(axis=0)], galaxies.fair[rows])
        cutouts, parts = galaxies.cutouts, np.where(galaxies.validates, "validation", "train")
        if others:
            pictures, more_targets = others
            cutouts, targets = cutouts + sources.find(pictures).cutouts, np.vstack([targets, more_targets])
            weight = np.append(weight, np.full(len(pictures), OTHER_WEIGHT, np.float32))
            parts = np.append(parts, ["train"] * len(pictures))
        options = TrainOptions(data=None, name=name, out=self.out)
        data = gather(Dataset(GALAXY_ZOO, cutouts, targets, parts, None, ()), recipe, options)

        def among(wanted: np.ndarray) -> TrainingData:
            return replace(
                data, weights=weight, split=replace(data.split, train=np.intersect1d(data.split.train, wanted))
            )

        result = train(among(rows).card(recipe), among(np.flatnonzero(np.isfinite(targets).any(axis=1))), options)
        progress.note(f"{name}: {result.summary}")
        return result.checkpoint, data.array.images
