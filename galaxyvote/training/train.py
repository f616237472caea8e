"""A whole run: read the data, claim a name, learn, and score."""

import json
from pathlib import Path
from typing import Any

from galaxyvote import checkpoint, files, progress
from galaxyvote.checkpoint import Card
from galaxyvote.data import output
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe import Recipe
from galaxyvote.training import material as materials
from galaxyvote.training.material import Material
from galaxyvote.training.options import Options
from galaxyvote.training.run import Result, Run


def prepare(preset: Recipe, changes: dict[str, Any], options: Options) -> tuple[Recipe, Material]:
    """The preset, scaled to the data and then changed, and what it learns from."""
    found = materials.find(preset.changed(**changes), options)
    recipe = preset.scaled_to(options.count(len(found.cutouts))).changed(**changes)
    return recipe, materials.gather(found, recipe, options)


def from_scratch(preset: Recipe, changes: dict[str, Any], options: Options) -> Result:
    recipe, material = prepare(preset, changes, options)
    return train(material.card(recipe), material, options)


def train(
    card: Card, material: Material, options: Options, base: Path | None = None, folds: int = 0, wait: bool = False
) -> Result:
    """Train the card's network, starting from the checkpoint `base`, and cross-validate it in `folds`.

    If another process is at work on the same run, `wait` for it, or else refuse.
    """
    recipe, split = card.recipe, material.split
    settings = {
        "recipe": {**recipe.settings(), "folds": folds, "limit": options.limit},
        "data": {**material.digests(), "starting weights": base and files.sha256(base)[:16]},
    }
    kind = "finetune" if base else recipe.architecture
    run = Run(options.out, options.name or f"{kind}-{recipe.size}px-{files.digest(json.dumps(settings))[:8]}")
    with run.claimed(settings, options.data, wait):
        if result := run.result():
            progress.note(f"{run.name} has already finished.")
            return result

        from galaxyvote.backend import choose_device  # Keras is slow to import, so it waits for the checks
        from galaxyvote.training.conclusion import conclude
        from galaxyvote.training.crossvalidation import cross_validate
        from galaxyvote.training.learn import learn

        device = choose_device(options.device)
        if recipe.batch_size < device.replicas * 2:
            raise GalaxyVoteError(f"{device.replicas} devices need a --batch-size of {device.replicas * 2} or more.")
        progress.note(
            f"{run.name}: {len(split.train):,} galaxies to train, {len(split.validation):,} to validate, "
            f"on {device.description} in {device.precision}."
        )
        output.write(run.logs / "validation_ids.csv", {"GalaxyID": material.ids(split.validation)})
        start = checkpoint.read_weights(base) if base else {}
        if base and checkpoint.read_card(base).task != card.task:
            del start["output"]
        seen = material.seen() + checkpoint.read_seen(base) if base else material.seen()
        held_out = cross_validate(run, card, material, device, start, folds) if folds else None
        learn(run, card, material, device, start, seen)
        return conclude(run, material, held_out)
