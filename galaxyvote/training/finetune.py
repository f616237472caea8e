"""Fine-tuning: the recipe that continues from a checkpoint, and whether to cross-validate it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from galaxyvote import checkpoint
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.recipe import Recipe
from galaxyvote.training import material as materials
from galaxyvote.training.options import Options
from galaxyvote.training.run import Result
from galaxyvote.training.train import train

SMALL = 1000  # a set this small is cross-validated: a tenth of it says little, and is missed in training
TINY = 500  # up to here it gets five folds; above, three, which keeps fine-tuning to a few minutes
FIXED = ("architecture", "size", "width", "depth", "activation", "batch_norm")


def continued(base: Recipe, head_only: bool) -> Recipe:
    return replace(
        base,
        task="either",
        epochs=20,
        tuned_for=SMALL,
        batch_size=16,
        dropout=base.dropout or 0.3,
        learning_rate=base.learning_rate if head_only else base.learning_rate / 4,
        schedule="linear",
        patience=0,
        balance=True,
        freeze=head_only,
        augmentation=replace(base.augmentation, other_surveys=0.0),
    )


def finetune(
    base: Path,
    changes: dict[str, Any],
    options: Options,
    head_only: bool,
    folds: int | None,
    split_given: bool,
) -> Result:
    card = checkpoint.read_card(base)
    if fixed := [name for name in FIXED if changes.get(name, getattr(card.recipe, name)) != getattr(card.recipe, name)]:
        raise GalaxyVoteError(f"Fine-tuning keeps the checkpoint's {some(fixed)}.")
    preset = continued(card.recipe, head_only)
    found = materials.find(preset.changed(**changes), options)
    count = options.count(int((found.parts == "train").sum()))
    recipe = preset.scaled_to(count).changed(**changes)

    held_out = split_given or options.validation_ids or "validation" in found.parts
    if folds is None:
        folds = 0 if held_out or count > SMALL else 3 if count > TINY else 5
    if folds and (folds < 2 or held_out):
        raise GalaxyVoteError("Cross-validation takes two folds or more, and no validation set beside them.")
    if folds:
        options = replace(options, validation_split=0.0)
    material = materials.gather(found, recipe, options)
    return train(replace(material.card(recipe), channels=card.channels), material, options, base, folds)
