"""Fine-tuning: the recipe that continues from a checkpoint, and whether to cross-validate it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from galaxyvote import checkpoint, files, progress
from galaxyvote.checkpoint import Card, Weights
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.recipe import Changes, OwnNetwork, Recipe
from galaxyvote.training.data import find, gather
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.run import Result
from galaxyvote.training.teaching import Teaching
from galaxyvote.training.train import Start, require_validation, scaled, train

SMALL = 1000  # a set this small is cross-validated: a tenth of it says little, and is missed in training
TINY = 500  # up to here it gets five folds; above, three, which keeps fine-tuning to a few minutes
DROPOUT = 0.3  # for a network that has a place for it, and trained without
UNFOLDED_RATE = 1e-4  # the most, under Adam, for stored layers whose batch normalisation may be folded away
ADJUSTABLE = ("dropout", "dropout_at", "l2")  # a network's settings that leave its weights' meaning alone


def continued(base: Recipe, head_only: bool) -> Recipe:
    lacks_dropout = base.network.values().get("dropout") == 0
    return replace(
        base,
        network=base.network.checked(dropout=DROPOUT) if lacks_dropout else base.network,
        task=None,
        validation_split=0.1,
        epochs=20,
        tuned_for=SMALL,
        batch_size=16,
        learning_rate=base.learning_rate if head_only else base.learning_rate / 4,
        schedule="linear",
        early_stopping=None,
        balance=True,
        freeze=head_only,
        augmentation=replace(base.augmentation, other_surveys=0.0),
    )


def finetune(base: Path, changes: Changes, options: TrainOptions, head_only: bool, folds: int | None) -> Result:
    base_card = checkpoint.read_card(base)
    preset = continued(base_card.recipe, head_only)
    _require_same_shape(preset, preset.changed(**changes))
    dataset = find(preset.changed(**changes), changes, options)
    count = options.count(int((dataset.parts == "train").sum()))
    recipe, teaching = scaled(preset, changes, count, Teaching.find(dataset, options))

    held_out = "validation_split" in changes or options.validation_ids or "validation" in dataset.parts
    if folds is None:
        folds = 0 if held_out or teaching.own_teacher or count > SMALL else 3 if count > TINY else 5
    if folds and (folds < 2 or held_out):
        raise GalaxyVoteError("Cross-validation takes two folds or more, and no validation set beside them.")
    if folds and teaching.own_teacher:
        raise GalaxyVoteError("The teacher of --unlabelled sees every fold. Leave out --folds, or give a --teacher.")
    training_set = checkpoint.read_training_set(base)
    data = gather(dataset, recipe, options, base_card.preprocessing, training_set, folds, teaching=teaching)
    require_validation(changes, data)

    recipe, weights = _starting_point(base, base_card, recipe, changes, options.device)
    if base_card.task != dataset.task or base_card.recipe.head != recipe.head:
        weights.pop("output")
    card = replace(data.card(recipe), channels=base_card.channels)
    return train(card, data, options, Start(weights, training_set, files.sha256(base)[:16]))


def _require_same_shape(base: Recipe, changed: Recipe) -> None:
    def shape(recipe: Recipe) -> dict[str, Any]:
        own = {name: value for name, value in recipe.network.values().items() if name not in ADJUSTABLE}
        return {"network": recipe.network.name, "size": recipe.size, "scaling": recipe.scaling, **own}

    if fixed := [name for name, value in shape(changed).items() if shape(base).get(name) != value]:
        raise GalaxyVoteError(f"Fine-tuning keeps the checkpoint's {abbreviate(fixed)}.")


def _starting_point(base: Path, card: Card, recipe: Recipe, changes: Changes, device: str) -> tuple[Recipe, Weights]:
    """The recipe and its first weights. A network that the code no longer builds comes from the checkpoint itself."""
    from galaxyvote import backend
    from galaxyvote.models import graphs, stem
    from galaxyvote.models.export import export, stored_layers
    from galaxyvote.training import fit

    backend.choose_device(device)
    stock, trained = checkpoint.load_network(base), checkpoint.read_weights(base)
    if not isinstance(recipe.network, OwnNetwork):
        with backend.building():
            todays = export(fit.built(card, np.full(len(card.task.columns), 0.5)), card.recipe.side)
        in_order = {layer.name: trained[layer.name] for layer in stock.layers if layer.name in trained}
        if graphs.digest(todays) == graphs.digest(stock) and len(in_order) == len(trained):
            return recipe, in_order
        progress.note(f"models/{recipe.network.name}.py is not the network in {base}, so its own layers are used.")
        if adjusted := [name for name in ADJUSTABLE if name in changes]:
            raise GalaxyVoteError(f"Fine-tuning an edited network keeps its {abbreviate(adjusted)}.")
        if recipe.optimizer == "muon" and not recipe.freeze and not {"optimizer", "learning_rate"} & set(changes):
            recipe = replace(recipe, optimizer="adam", learning_rate=min(recipe.learning_rate, UNFOLDED_RATE))
    body = stock.layers[: stock.layers.index(stock.get_layer("features"))]
    weights = {layer.name: layer.get_weights() for layer in body if layer.weights and layer.name not in stem.LAYERS}
    return replace(recipe, network=OwnNetwork(stored_layers(stock))), {**weights, "output": trained["output"]}
