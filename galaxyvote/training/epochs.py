"""One run's epochs, from wherever it had got to, with the recipe's callbacks."""

from contextlib import closing

from galaxyvote import progress, signals
from galaxyvote.backend import Device, keras
from galaxyvote.checkpoint import Card
from galaxyvote.recipe import ReduceLROnPlateau
from galaxyvote.training import callbacks, fit
from galaxyvote.training.data import TrainingData
from galaxyvote.training.history import History
from galaxyvote.training.resume import Resume
from galaxyvote.training.run import Run
from galaxyvote.training_set import TrainingSet


def run_epochs(
    run: Run, model: keras.Model, card: Card, device: Device, data: TrainingData, training_set: TrainingSet
) -> None:
    recipe = card.recipe
    train = data.examples(data.split.train)
    validating = len(data.split.validation)
    validation = data.examples(data.split.validation) if validating else None

    monitor = card.task.monitor if validation else None
    watched: list[keras.callbacks.Callback] = [
        callbacks.ModelCheckpoint(run.checkpoint, card, training_set, validating)
    ]
    if isinstance(recipe.schedule, ReduceLROnPlateau):
        watched.append(keras.callbacks.ReduceLROnPlateau(monitor or "loss", mode="min", **recipe.schedule.values()))
    if recipe.early_stopping and monitor:
        watched.append(keras.callbacks.EarlyStopping(monitor, mode="min", **recipe.early_stopping.values()))

    with signals.deferred() as stop_if_signalled, closing(History(run.logs, card.task.metric.lower())) as history:
        guard = callbacks.Guard(model, train, stop_if_signalled)
        resume = Resume(run, model, watched, history)
        if done := len(history.rows):
            progress.note(f"Continuing after epoch {done}.")
        if done < recipe.epochs and not resume.stopped_early:
            fit.fit(model, recipe, device, train, validation, [callbacks.Progress(), guard, *watched, resume], done)
