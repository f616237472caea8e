"""From material to a checkpoint: one run's epochs, from wherever it had got to."""

from galaxyvote import progress, signals
from galaxyvote.backend import Device, keras
from galaxyvote.checkpoint import Card, Seen
from galaxyvote.tasks import VoteTree
from galaxyvote.training import callbacks, fit
from galaxyvote.training.material import Material
from galaxyvote.training.resume import Resume
from galaxyvote.training.run import Run

PLATEAU_EPOCHS = 5
PLATEAU_FACTOR = 0.1


def learn(run: Run, card: Card, material: Material, device: Device, start: fit.Weights, seen: Seen) -> None:
    recipe = card.recipe
    train, validation = material.examples(material.split.train), material.examples(material.split.validation)
    model = fit.compiled(card, train, device, start)

    # Accuracy on a few galaxies moves in steps, so a classifier's epochs are ranked by their loss.
    monitor = None if not len(validation.rows) else "val_rmse" if isinstance(card.task, VoteTree) else "val_loss"
    watched: list[keras.callbacks.Callback] = [callbacks.ModelCheckpoint(run.checkpoint, card, seen, monitor)]
    if recipe.schedule == "plateau":
        watched.append(keras.callbacks.ReduceLROnPlateau(monitor or "loss", PLATEAU_FACTOR, PLATEAU_EPOCHS, mode="min"))
    if recipe.patience and monitor:
        watched.append(keras.callbacks.EarlyStopping(monitor, patience=recipe.patience, mode="min"))

    with signals.deferred() as stop_if_signalled:
        guard = callbacks.Guard(model, train, stop_if_signalled)
        resume = Resume(run, model, watched)
        if done := len(resume.rows):
            progress.note(f"Continuing after epoch {done}.")
        if done < recipe.epochs and not resume.stopped_early:
            fit.fit(
                model,
                recipe,
                train,
                validation if monitor else None,
                [callbacks.Progress(), guard, *watched, resume],
                done,
            )
