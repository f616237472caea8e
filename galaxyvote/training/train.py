"""A whole run: read the data, build the network, claim a name, train, and score."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from galaxyvote import checkpoint, progress, sources, tables
from galaxyvote.checkpoint import Card
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.recipe import Changes, Recipe, require_effect
from galaxyvote.training import cropping, image_array
from galaxyvote.training.data import Loader, TrainingData, find, gather
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.run import Result, Run, RunSettings
from galaxyvote.training.start import Start
from galaxyvote.training.teaching import Teaching


def prepare(
    preset: Recipe, changes: Changes, options: TrainOptions, load: Loader = image_array.load
) -> tuple[Recipe, TrainingData]:
    """The preset, scaled to the data and then changed, and what it learns from."""
    dataset = find(preset.changed(**changes), changes, options)
    recipe, teaching = scaled(preset, changes, options.count(len(dataset.cutouts)), Teaching.find(dataset, options))
    begun = any(Run.of_format_1(options.out, options.name, recipe, {None}))
    if recipe.reframe and "crop" not in changes and not begun:
        recipe = cropping.fitted(recipe, dataset, Preprocessing(recipe.side).overruled(options.bands, options.stretch))
    data = gather(dataset, recipe, options, load=load, teaching=teaching)
    require_validation(changes, data)
    return recipe, data


def scaled(preset: Recipe, changes: Changes, labelled: int, teaching: Teaching) -> tuple[Recipe, Teaching]:
    """The recipe for all the galaxies. A run that needs a teacher gets the recipe for the `labelled` ones too."""
    if teaching.unlabelled and not teaching.teachers:
        teaching = replace(teaching, own_teacher=preset.scaled_to(labelled).changed(**changes))
    return preset.scaled_to(labelled + len(teaching.unlabelled)).changed(**changes), teaching


def require_validation(changes: Changes, data: TrainingData) -> None:
    if not len(data.split.validation):
        require_effect(changes, dict.fromkeys(("patience", "early_stopping"), "no galaxies validate each epoch"))


def from_scratch(preset: Recipe, changes: Changes, options: TrainOptions) -> Result:
    recipe, data = prepare(preset, changes, options)
    return train(data.card(recipe), data, options)


def train(
    card: Card, data: TrainingData, options: TrainOptions, start: Start | None = None, wait: bool = False
) -> Result:
    """Train the card's network. If another process is at work on the same run, `wait` for it, or else refuse."""
    from galaxyvote.backend import choose_device  # Keras is slow to import, so it waits for the checks
    from galaxyvote.models import graphs
    from galaxyvote.models.export import export
    from galaxyvote.training import fit
    from galaxyvote.training.learning import learn

    if data.teaching.own_teacher:
        data = _with_a_teacher(card, data, options, start, wait)
    recipe, device = card.recipe, choose_device(options.device)
    model = fit.compiled(card, data.examples(data.split.train), device, start)
    stock = export(model, recipe.side)

    digests = {**data.digests(), "starting weights": start.digest if start else None}
    if start and start.plan != "epochs":
        digests["plans"] = start.plan
    settings = RunSettings(recipe, len(data.folds), options.limit, digests, graphs.digest(stock))
    prefix = f"{'finetune' if start else recipe.network.name}-{recipe.size}px"
    run = Run(options.out, options.name) if options.name else Run.with_settings(options.out, prefix, settings)
    with run.claimed(settings, _source(options), wait):
        if result := run.result():
            progress.note(f"{run.name} has already finished.")
            return result
        checkpoint.require_savable(stock)
        progress.note(f"{run.name}: training on {device.description} in {device.precision}.")
        tables.write(run.logs / "validation_ids.csv", {"GalaxyID": data.ids(data.split.validation)})
        taught = data
        if data.teaching.teachers:
            targets = data.teaching.targets(data.dataset, data.split.train, options, run.taught)
            taught = replace(data, dataset=replace(data.dataset, targets=targets))
        return learn(run, model, stock, card, data, taught, device, start)


def _with_a_teacher(
    card: Card, data: TrainingData, options: TrainOptions, start: Start | None, wait: bool
) -> TrainingData:
    """Train one on the labels alone, as a run of its own with the same validation galaxies. It may have finished."""
    own, labelled = data.teaching.own_teacher, data.labelled_alone()
    assert own
    recipe = replace(card.recipe, epochs=own.epochs, batch_size=own.batch_size)
    measured = labelled.card(recipe)
    channels = card.channels if start else measured.channels
    card = replace(card, recipe=recipe, preprocessing=measured.preprocessing, channels=channels)
    if start and start.plan != "epochs":
        start = replace(start, plan="head" if recipe.freeze else "chosen")
    named = replace(options, name=options.name and f"{options.name}-teacher")
    result = train(card, labelled, named, start, wait)
    progress.note(f"The teacher, from the labels alone: {result.summary.splitlines()[0]}")
    return replace(data, teaching=replace(data.teaching, teachers=[result.checkpoint], own_teacher=None))


def _source(options: TrainOptions) -> dict[str, Any]:
    """Where a report will find the run's pictures."""
    on_disk = isinstance(options.data, str | os.PathLike)
    return {
        "source": str(Path(options.data).resolve()) if on_disk else None,
        "id_column": options.id_column if options.labels is None else None,
        "path_column": options.path_column,
        "tiles": [str(path.resolve()) for path in sources.paths_in(options.tiles)] if options.tiles else None,
    }
