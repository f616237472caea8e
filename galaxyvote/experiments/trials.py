"""Training an experiment's runs. They are ordinary runs, so a finished one is skipped and a stopped one continues."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Self

from galaxyvote import progress, recipes
from galaxyvote.errors import Diverged, GalaxyVoteError
from galaxyvote.experiments.variation import Experiment, Figures, Variation
from galaxyvote.inference.shards import Shard
from galaxyvote.recipe import Recipe
from galaxyvote.training import material as materials
from galaxyvote.training.options import Options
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
    changes: dict[str, Any]
    options: Options
    too_large: bool

    @classmethod
    def of(cls, experiment: Experiment, variation: Variation, given: dict[str, Any]) -> Self:
        settings = {**experiment.settings, **given, **variation.settings}
        try:
            if {"seed", "name"} & set(settings):
                raise GalaxyVoteError("An experiment chooses its runs' seeds and names.")
            preset = recipes.named(settings.pop("recipe", "equivariant"), settings.pop("preset", "default"))
            options = Options.take_from(settings)
            recipe = preset.changed(**settings)
            if "epochs" in given and "epochs" in variation.settings:
                longest = max(it.settings.get("epochs", 0) for it in experiment.variations)
                settings["epochs"] = max(round(recipe.epochs * given["epochs"] / longest), 1)
        except GalaxyVoteError as error:
            raise GalaxyVoteError(f"{experiment.name}, variation {variation.name!r}: {error}") from None
        return cls(variation, preset, settings, options, recipe.size > given.get("size", recipe.size))


def conduct(experiment: Experiment, given: dict[str, Any], seeds: int, shard: Shard, folder: Path) -> list[Outcome]:
    """Every seed has the same galaxies and split. Runs on distorted material are kept apart, in `folder`."""
    if seeds < 1:
        raise GalaxyVoteError("The number of seeds must be at least 1.")
    plans = [Plan.of(experiment, variation, given) for variation in experiment.variations]
    if all(plan.too_large for plan in plans):
        raise GalaxyVoteError(f"Every variation of {experiment.name} is larger than --size {given['size']}.")

    @lru_cache(maxsize=1)
    def prepared(plan: Plan) -> tuple[Recipe, materials.Material]:
        recipe, material = prepare(plan.preset, plan.changes, plan.options)
        if not len(material.split.validation):
            raise GalaxyVoteError("An experiment needs validation galaxies to score.")
        return recipe, material

    def trial(plan: Plan, seed: int) -> Outcome:
        name, distort = plan.variation.name, plan.variation.distort
        if plan.too_large:
            return Outcome(name, seed, problem=f"not run: larger than --size {given['size']}")
        progress.note(f"{experiment.name}: {name}, seed {seed}.")
        recipe, material = prepared(plan)
        shown, options = (distort(material), replace(plan.options, out=folder)) if distort else (material, plan.options)
        try:
            result = train(shown.card(recipe.changed(seed=seed)), shown, options, wait=True)
        except Diverged as error:
            progress.note(str(error))
            return Outcome(name, seed, problem=f"seed {seed} diverged")
        return Outcome(name, seed, experiment.measure(result, material), result.logs)

    return [trial(*it) for it in list(product(plans, range(seeds)))[shard.number - 1 :: shard.count]]
