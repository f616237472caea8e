"""Training an experiment's runs. They are ordinary runs, so a finished one is skipped and a stopped one continues."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Self

from galaxyvote import progress, scripts
from galaxyvote.checkpoint import Card
from galaxyvote.errors import Diverged, GalaxyVoteError
from galaxyvote.experiments.variation import Experiment, Figures, Variation
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.inference.shards import Shard
from galaxyvote.recipe import Changes, Recipe
from galaxyvote.sources import Cutout
from galaxyvote.training import image_array
from galaxyvote.training.data import TrainingData
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.train import prepare, train


@dataclass(frozen=True)
class Outcome:
    variation: str
    seed: int
    figures: Figures | None = None
    logs: Path | None = None
    problem: str = ""


@dataclass(frozen=True, eq=False)
class Plan:
    """A variation under the command's options."""

    variation: Variation
    preset: Recipe
    changes: Changes
    options: TrainOptions
    too_large: bool

    @classmethod
    def of(cls, experiment: Experiment, variation: Variation, given: dict[str, Any]) -> Self:
        settings = {**experiment.settings, **given, **variation.settings}
        try:
            if {"seed", "name"} & set(settings):
                raise GalaxyVoteError("An experiment chooses its runs' seeds and names.")
            preset = scripts.recipe(settings.pop("recipe", "equivariant"), settings.pop("preset", "default"))
            options, changes = TrainOptions.separate(settings)
            recipe = preset.changed(**changes)
            if "epochs" in given and "epochs" in variation.settings:
                longest = max(it.settings.get("epochs", 0) for it in experiment.variations)
                changes["epochs"] = max(round(recipe.epochs * given["epochs"] / longest), 1)
        except GalaxyVoteError as error:
            raise GalaxyVoteError(f"{experiment.name}, variation {variation.name!r}: {error}") from None
        return cls(variation, preset, changes, options, recipe.size > given.get("size", recipe.size))


class _LastImages:
    """Loads a training set's pictures, and keeps the last ones for a variation that would decode them alike."""

    key: object = None
    array: image_array.ImageArray | None = None

    def __call__(
        self, cutouts: Sequence[Cutout], preprocessing: Preprocessing, cache_dir: Path | None
    ) -> image_array.ImageArray:
        key = (preprocessing, [cutout.origin for cutout in cutouts])
        if self.array is None or key != self.key:
            self.array = None  # so that two are never held at once
            self.key, self.array = key, image_array.load(cutouts, preprocessing, cache_dir)
        return self.array


def conduct(experiment: Experiment, given: dict[str, Any], seeds: int, shard: Shard, folder: Path) -> list[Outcome]:
    """Every seed has the same galaxies and split. Runs on distorted data are kept apart, in `folder`."""
    if seeds < 1:
        raise GalaxyVoteError("The number of seeds must be at least 1.")
    plans = [Plan.of(experiment, variation, given) for variation in experiment.variations]
    if all(plan.too_large for plan in plans):
        raise GalaxyVoteError(f"Every variation of {experiment.name} is larger than --size {given['size']}.")

    load = _LastImages()

    @lru_cache(maxsize=1)
    def prepared(plan: Plan) -> tuple[TrainingData, TrainingData, Card]:
        """The true data, what the run is shown, and its card."""
        recipe, data = prepare(plan.preset, plan.changes, plan.options, load)
        if not len(data.split.validation):
            raise GalaxyVoteError("An experiment needs validation galaxies to score.")
        shown = plan.variation.distort(data) if plan.variation.distort else data
        return data, shown, shown.card(recipe)

    def trial(plan: Plan, seed: int) -> Outcome:
        name = plan.variation.name
        if plan.too_large:
            return Outcome(name, seed, problem=f"not run: larger than --size {given['size']}")
        progress.note(f"{experiment.name}: {name}, seed {seed}.")
        data, shown, card = prepared(plan)
        options = replace(plan.options, out=folder) if plan.variation.distort else plan.options
        try:
            result = train(replace(card, recipe=replace(card.recipe, seed=seed)), shown, options, wait=True)
        except Diverged as error:
            progress.note(str(error))
            return Outcome(name, seed, problem=f"seed {seed} diverged")
        return Outcome(name, seed, experiment.measure(result, data), result.logs)

    trials = list(product(plans, range(seeds)))
    return [trial(plan, seed) for plan, seed in trials[shard.number - 1 :: shard.count]]
