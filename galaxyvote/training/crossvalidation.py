"""Scoring a small set by cross-validation, so that every galaxy both trains and tests."""

from dataclasses import replace

import numpy as np

from galaxyvote import files, progress, signals
from galaxyvote.backend import Device
from galaxyvote.checkpoint import Card
from galaxyvote.data import splits
from galaxyvote.inference.network import Network
from galaxyvote.models.export import export
from galaxyvote.training import callbacks, fit
from galaxyvote.training.material import Material
from galaxyvote.training.run import Run


def cross_validate(
    run: Run, card: Card, material: Material, device: Device, start: fit.Weights, count: int
) -> np.ndarray:
    """(training rows, answers): each galaxy as predicted by a network that never saw it."""
    recipe, rows = card.recipe, material.split.train
    predictions = np.empty_like(material.dataset.targets)
    folds = splits.folds(material.dataset, material.pixels, rows, count, recipe.seed)
    # One network serves all folds, since tracing its training step takes as long as a fold's epochs.
    examples = replace(material.examples(rows), epoch_rows=len(rows) - max(map(len, folds)))
    model = fit.compiled(card, examples, device, start)
    variables = [*model.variables, *model.optimizer.variables]
    initial = [variable.numpy() for variable in variables]
    with signals.deferred() as stop_if_signalled:
        for number, fold in enumerate(folds, 1):
            saved = run.logs / "folds" / f"{number}.npy"
            if not saved.exists():
                progress.note(f"Cross-validating: fold {number} of {count}.")
                for variable, value in zip(variables, initial, strict=True):
                    variable.assign(value)
                train = replace(examples, rows=np.setdiff1d(rows, fold))
                fit.fit(model, recipe, train, None, [callbacks.Guard(model, train, stop_if_signalled)])
                network = Network(export(model, recipe.side), recipe)
                with files.atomic(saved) as draft, draft.open("wb") as file:
                    np.save(file, network.predict_rows(material.pixels.images, fold))
            predictions[fold] = np.load(saved)
    return predictions[rows]
