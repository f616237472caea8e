"""Scoring a small set by cross-validation, so that every galaxy both trains and tests."""

from dataclasses import replace

import numpy as np

from galaxyvote import files, progress, signals
from galaxyvote.backend import Device
from galaxyvote.checkpoint import Card
from galaxyvote.inference.predictor import Predictor
from galaxyvote.models.export import export
from galaxyvote.training import callbacks, fit
from galaxyvote.training.data import TrainingData
from galaxyvote.training.ladder import Ladder
from galaxyvote.training.run import Run
from galaxyvote.training.start import Start


def cross_validate(
    run: Run, card: Card, data: TrainingData, device: Device, start: Start | None, ladder: Ladder | None
) -> np.ndarray:
    """(n, answers): each galaxy of a fold as predicted by a network that never saw it, and NaN for the others."""
    recipe, rows = card.recipe, data.split.train
    predictions = np.full_like(data.dataset.targets, np.nan)
    # One network serves all folds, since tracing its training step takes as long as a fold's epochs.
    examples = replace(data.examples(rows), epoch_rows=len(rows) - max(map(len, data.folds)))
    model = fit.compiled(card, examples, device, start)
    variables = [*model.variables, *model.optimizer.variables]
    initial = [variable.numpy() for variable in variables]
    with signals.deferred() as stop_if_signalled:
        for number, fold in enumerate(data.folds, 1):
            saved = run.folds / f"{number}.npy"
            if not saved.exists():
                progress.note(f"Cross-validating: fold {number} of {len(data.folds)}.")
                for variable, value in zip(variables, initial, strict=True):
                    variable.assign(value)
                train = replace(examples, rows=np.setdiff1d(rows, fold))
                if ladder:
                    model.get_layer("output").set_weights(ladder.output_weights(train.rows))
                fit.fit(model, recipe, device, train, None, [callbacks.Guard(model, train, stop_if_signalled)])
                predictor = Predictor(export(model, recipe.side), card, device.gpu)
                with files.atomic(saved) as draft, draft.open("wb") as file:
                    np.save(file, predictor.predict_rows(data.array.images, fold))
            predictions[fold] = np.load(saved)
    return predictions
