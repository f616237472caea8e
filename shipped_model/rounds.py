"""The rounds of teaching. In each, a teacher completes the extra galaxies' votes, and the network learns from all."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import galaxyvote
from galaxyvote import checkpoint, files, progress, sources
from galaxyvote.checkpoint import Weights
from galaxyvote.images.framing import Framing
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Recipe
from galaxyvote.sources import Cutout
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import image_array, weights
from galaxyvote.training.data import TrainingData, gather, spread_sample
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.start import Start, in_layer_order
from galaxyvote.training.train import train
from shipped_model import other_pictures, variants
from shipped_model.galaxies import Galaxies

OTHER_WEIGHT = 0.4  # of a picture that is not one of Galaxy Zoo's
VARIANT_WEIGHT = 0.7  # as a share of its galaxy's
VIEWS = 4


@dataclass(frozen=True)
class Lesson:
    cutouts: list[Cutout]
    targets: np.ndarray
    weights: np.ndarray


def first(recipe: Recipe, teacher: Path, galaxies: Galaxies, fields: Path, out: Path) -> Path:
    """From scratch."""
    options, real = TrainOptions(data=None, name="first", out=out), _completed(galaxies, teacher)
    data = _gathered([real, _others(galaxies, real, fields, recipe)], galaxies, recipe, options)
    # The card describes the galaxies alone, so that stars and empty sky are unlike its training set.
    of_galaxies = replace(data, split=replace(data.split, train=np.intersect1d(data.split.train, galaxies.training)))
    result = train(of_galaxies.card(recipe), data, options)
    progress.note(result.summary)
    return result.checkpoint


def second(recipe: Recipe, settling: Recipe, base: Path, galaxies: Galaxies, fields: Path, out: Path) -> Path:
    """The first round's network teaches itself. Then the mean of its weights, before and after, settles."""
    real = _completed(galaxies, base)
    others = _others(galaxies, real, fields, recipe)
    card, seen = checkpoint.read_card(base), checkpoint.read_training_set(base)
    before = in_layer_order(checkpoint.read_weights(base), checkpoint.load_network(base))

    def continued(name: str, recipe: Recipe, layers: Weights, lessons: list[Lesson]) -> Path:
        digest = files.digest(*(array.tobytes() for arrays in layers.values() for array in arrays))
        start = Start(layers, seen, digest, GALAXY_ZOO, layers["output"], "epochs")
        options = TrainOptions(data=None, name=name, out=out)
        result = train(replace(card, recipe=recipe), _gathered(lessons, galaxies, recipe, options), options, start)
        progress.note(result.summary)
        return result.checkpoint

    taught = continued("second", recipe, before, [real, others, _variants(galaxies, real, base, recipe)])
    after = checkpoint.read_weights(taught)
    mean = {name: [(old + new) / 2 for old, new in zip(before[name], after[name], strict=True)] for name in before}
    return continued("settled", settling, mean, [real, others])


def _ask(teacher: Path, pictures: list[str] | np.ndarray) -> np.ndarray:
    said = galaxyvote.load(teacher).predict(pictures, framing="none", views=VIEWS)
    return said[list(GALAXY_ZOO.columns)].to_numpy(np.float32)


def _pictures(cutouts: list[Cutout], recipe: Recipe) -> np.ndarray:
    return image_array.load(cutouts, Preprocessing(recipe.side)).images


def _completed(galaxies: Galaxies, teacher: Path) -> Lesson:
    answers, lacking = galaxies.votes.copy(), np.flatnonzero(np.isnan(galaxies.votes).any(axis=1))
    answers[lacking] = _ask(teacher, [galaxies.cutouts[row].origin for row in lacking])
    votes, weight, rows = galaxies.completed(answers), np.ones(len(answers)), galaxies.training
    weight[rows] = weights.unbiasing(votes[rows], galaxies.fair[rows])
    return Lesson(galaxies.cutouts, votes, weight)


def _others(galaxies: Galaxies, real: Lesson, fields: Path, recipe: Recipe) -> Lesson:
    rows = spread_sample(galaxies.training)
    sample = _pictures([galaxies.cutouts[row] for row in rows], recipe)
    stars = _pictures(sources.require(fields).cutouts, recipe)
    framed = Preprocessing(recipe.side, framing=Framing.of(sample))
    pictures, targets = other_pictures.make(stars, sample, real.targets[rows], framed)
    return Lesson(sources.find(pictures).cutouts, targets, np.full(len(targets), OTHER_WEIGHT))


def _variants(galaxies: Galaxies, real: Lesson, teacher: Path, recipe: Recipe) -> Lesson:
    pictures = variants.make(_pictures([galaxies.cutouts[row] for row in galaxies.training], recipe))
    weight = VARIANT_WEIGHT * real.weights[galaxies.training]
    return Lesson(sources.find(pictures).cutouts, _ask(teacher, pictures), weight)


def _gathered(lessons: list[Lesson], galaxies: Galaxies, recipe: Recipe, options: TrainOptions) -> TrainingData:
    """The first lesson is of the `galaxies` themselves."""
    cutouts = [cutout for lesson in lessons for cutout in lesson.cutouts]
    validates = np.pad(galaxies.validates, (0, len(cutouts) - len(galaxies.cutouts)))
    targets, parts = np.vstack([it.targets for it in lessons]), np.where(validates, "validation", "train")
    data = gather(Dataset(GALAXY_ZOO, cutouts, targets, parts, None, ()), recipe, options)
    return replace(data, weights=np.concatenate([it.weights for it in lessons], dtype=np.float32))
