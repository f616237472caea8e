"""Fine-tuning: the recipe that continues from a checkpoint, and how it is scored."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from galaxyvote import checkpoint, files, format_1, progress
from galaxyvote.checkpoint import Card, Weights
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.labels import Dataset
from galaxyvote.recipe import Changes, ModelCheckpoint, OwnNetwork, Recipe
from galaxyvote.tasks import Task
from galaxyvote.tasks.votes import VoteTree
from galaxyvote.training import cropping
from galaxyvote.training.data import find, gather, labels_digest
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.run import Result, Run
from galaxyvote.training.start import Plan, Start, in_layer_order
from galaxyvote.training.teaching import Teaching
from galaxyvote.training.train import require_validation, scaled, train

SMALL = 1000  # a set this small is cross-validated: a tenth of it says little, and is missed in training
TINY = 500  # up to here it gets five folds; above, three, which keeps fine-tuning to a few minutes
DROPOUT = 0.3  # for a network that has a place for it, and trained without
UNFOLDED_RATE = 1e-4  # the most, under Adam, for stored layers whose batch normalisation may be folded away
ADJUSTABLE = ("dropout", "dropout_at", "l2")  # a network's settings that leave its weights' meaning alone
WITHOUT_EPOCHS = {"task", "crop", "validation_split", "seed", "reframe"}  # settings that say nothing about epochs


def continued(base: Recipe, head_only: bool, galaxies: int = 0) -> Recipe:
    """A small set gains nothing from more epochs, and a larger one ends more steadily on larger batches."""
    if head_only:
        epochs, batch_size, rate, tuned_for = 20, 16, base.learning_rate, SMALL
    elif galaxies <= SMALL:
        epochs, batch_size, rate, tuned_for = 10, 16, base.learning_rate / 8, SMALL
    else:
        epochs, batch_size, rate, tuned_for = 20, 32, base.learning_rate / 4, 4 * SMALL
    return replace(
        base,
        network=base.network.checked(dropout=DROPOUT) if base.network.values().get("dropout") == 0 else base.network,
        task=None,
        validation_split=0.1,
        epochs=epochs,
        tuned_for=tuned_for,
        batch_size=batch_size,
        learning_rate=rate,
        schedule="linear",
        early_stopping=None,
        balance=True,
        freeze=head_only,
        augmentation=replace(base.augmentation, other_surveys=0.0, other_stretches=0.0),
    )


def finetune(given: Path, changes: Changes, options: TrainOptions, head_only: bool, folds: int | None) -> Result:
    original = checkpoint.read_card(given).at_first_rate
    wanted = continued(original, head_only).changed(**changes)  # but for its epochs, which wait for the count
    _require_same_shape(original, wanted)
    dataset = find(wanted, changes, options)
    count, teaching = options.count(int((dataset.parts == "train").sum())), Teaching.find(dataset, options)
    preset = continued(original, head_only, count + len(teaching.unlabelled))
    begun = _begun_in_format_1(given, dataset, count, changes, options, head_only)
    base, digest, preset = begun or (given, files.sha256(given)[:16], preset)
    base_card = checkpoint.read_card(base)
    recipe, teaching = scaled(preset, changes, count, teaching)

    plan = "epochs" if begun else _plan(dataset.task, recipe, changes, teaching)
    if recipe.reframe and "crop" not in changes and not begun:
        framing = base_card.preprocessing.framing
        recipe = replace(recipe, radius=recipe.radius or (round(framing.radius, 4) if framing else None))
        recipe = cropping.fitted(recipe, dataset, base_card.preprocessing.overruled(options.bands, options.stretch))
    folds = _folds(folds, dataset, count, changes, options, teaching)
    if plan == "chosen" and not folds:  # the validation galaxies choose the step, and must not pick its epoch too
        recipe = replace(recipe, checkpoint=ModelCheckpoint(save_best_only=False))
    training_set = checkpoint.read_training_set(base)
    seen_before = training_set if base == given else None  # a stand-in holds the run's own galaxies
    data = gather(dataset, recipe, options, base_card.preprocessing, seen_before, folds, teaching=teaching)
    require_validation(changes, data)

    recipe, weights = _starting_point(base, base_card, recipe, changes, options.device)
    base_tree, base_output = base_card.base_tree, weights["output"]
    if base_card.task != dataset.task or base_card.recipe.head != recipe.head:
        del weights["output"]
        if (
            plan != "epochs"
            and not base_tree
            and isinstance(base_card.task, VoteTree)
            and base_card.recipe.head == "tree"
        ):
            base_tree, weights["base_output"] = base_card.task, base_output
    card = replace(data.card(recipe), channels=base_card.channels, base_tree=base_tree)
    if (recipe.optimizer, recipe.learning_rate) == (preset.optimizer, preset.learning_rate):
        card = replace(card, first_rate=original.learning_rate)
    return train(card, data, options, Start(weights, training_set, digest, base_card.task, base_output, plan))


def _plan(task: Task, recipe: Recipe, changes: Changes, teaching: Teaching) -> Plan:
    """A setting of the epochs asks for them."""
    if not task.link(recipe):
        return "epochs"
    if teaching.unlabelled or teaching.teachers or changes.keys() - WITHOUT_EPOCHS:
        return "head, then epochs"
    return "head" if recipe.freeze else "chosen"


def _folds(
    given: int | None, dataset: Dataset, count: int, changes: Changes, options: TrainOptions, teaching: Teaching
) -> int:
    held_out = "validation_split" in changes or options.validation_ids or "validation" in dataset.parts
    if given is None:
        return 0 if held_out or teaching.own_teacher or count > SMALL else 3 if count > TINY else 5
    if given and (given < 2 or held_out):
        raise GalaxyVoteError("Cross-validation takes two folds or more, and no validation set beside them.")
    if given and teaching.own_teacher:
        raise GalaxyVoteError("The teacher of --unlabelled sees every fold. Leave out --folds, or give a --teacher.")
    return given


def _begun_in_format_1(
    base: Path, dataset: Dataset, count: int, changes: Changes, options: TrainOptions, head_only: bool
) -> tuple[Path, str, Recipe] | None:
    """If format 1 began this run, the base, its digest and the preset with which the run goes on."""

    def runs(digest: str, preset: Recipe) -> list[Run]:
        return list(Run.of_format_1(options.out, options.name, preset.scaled_to(count).changed(**changes), {digest}))

    if base == checkpoint.SHIPPED:  # format 1 shipped another model, for which the run's own checkpoint stands in
        preset = format_1.continued(format_1.FIRST_SHIPPED_RECIPE, head_only)
        if stand_in := _checkpoint_on(dataset, runs(format_1.FIRST_SHIPPED, preset), options):
            return stand_in, format_1.FIRST_SHIPPED, preset
    digest, preset = files.sha256(base)[:16], format_1.continued(checkpoint.read_card(base).recipe, head_only)
    return (base, digest, preset) if runs(digest, preset) else None


def _checkpoint_on(dataset: Dataset, runs: list[Run], options: TrainOptions) -> Path | None:
    """That of the first of these runs which has the dataset's labels."""
    for run in runs:
        same_labels = options.limit or run.stored()["data"]["labels"] == labels_digest(dataset)
        if same_labels and run.checkpoint.exists():
            return run.checkpoint
    return None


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
        in_order = in_layer_order(trained, stock)
        if graphs.digest(todays) == graphs.digest(stock) and len(in_order) == len(trained):
            return recipe, in_order
        progress.note(f"models/{recipe.network.name}.py is not the network in {base}, so its own layers are used.")
        if adjusted := [name for name in ADJUSTABLE if name in changes]:
            raise GalaxyVoteError(f"Fine-tuning an edited network keeps its {abbreviate(adjusted)}.")
        if recipe.optimizer == "muon" and not recipe.freeze and not {"optimizer", "learning_rate"} & set(changes):
            recipe = replace(recipe, optimizer="adam", learning_rate=min(recipe.learning_rate, UNFOLDED_RATE))
    body = stock.layers[: stock.layers.index(stock.get_layer("features"))]
    weights = {layer.name: layer.get_weights() for layer in body if layer.weights and layer.name not in stem.LAYERS}
    heads = {name: trained[name] for name in ("base_output", "output") if name in trained}
    return replace(recipe, network=OwnNetwork(stored_layers(stock))), weights | heads
