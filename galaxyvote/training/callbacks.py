"""What happens between batches and epochs, apart from saving the state to resume from."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from galaxyvote import checkpoint, progress
from galaxyvote.backend import keras
from galaxyvote.errors import Diverged
from galaxyvote.recipe import ReduceLROnPlateau
from galaxyvote.training.examples import Examples
from galaxyvote.training_set import TrainingSet

Logs = dict[str, Any]


class Guard(keras.callbacks.Callback):
    """Ends a run that has diverged, or been told to stop, before any later callback saves its weights."""

    EXPLODED = 10  # times the loss of a network that has learnt nothing

    def __init__(self, model: keras.Model, train: Examples, stop_if_signalled: Callable[[], None]) -> None:
        super().__init__()
        targets = train.targets[train.rows]
        untrained = model.loss(targets, np.broadcast_to(train.prior(), targets.shape).astype(np.float32))
        self.ceiling = self.EXPLODED * (max(float(np.mean(untrained)), 0.01) + float(sum(model.losses)))
        self.stop_if_signalled = stop_if_signalled

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self.stop_if_signalled()
        if not math.isfinite(logs["loss"]):
            self._fail(f"the loss is {logs['loss']}")

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if logs["loss"] > self.ceiling:
            self._fail(f"the loss of epoch {epoch + 1} is {logs['loss']:.3g}")
        if not (np.isfinite(list(logs.values())).all() and all(np.isfinite(w).all() for w in self.model.get_weights())):
            self._fail(f"epoch {epoch + 1} left values that are not finite")

    def _fail(self, cause: str) -> None:
        raise Diverged(f"Training diverged: {cause}. Any earlier checkpoint is kept. Try a lower --learning-rate.")


class Progress(keras.callbacks.Callback):
    """Shows each epoch, and adds its learning rate and its seconds to the logs."""

    def on_epoch_begin(self, epoch: int, logs: Logs) -> None:
        self.began = time.perf_counter()
        self.rate = float(keras.ops.convert_to_numpy(self.model.optimizer.learning_rate))
        self.title = f"Epoch {epoch + 1}/{self.params['epochs']}"
        self.bar = progress.bar(self.title, self.params["steps"], " calls", log_every=60)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self.bar.update()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        self.bar.close()
        scores = "  ".join(f"{name} {value:.4f}" for name, value in sorted(logs.items(), key=_training_first))
        logs.update(learning_rate=self.rate, seconds=time.perf_counter() - self.began)
        progress.note(f"{self.title}  {scores}  {logs['seconds']:.1f} s")


def _training_first(item: tuple[str, float]) -> tuple[bool, bool]:
    return item[0].startswith("val_"), not item[0].endswith("loss")


class ModelCheckpoint(keras.callbacks.ModelCheckpoint):
    """Saves through `checkpoint.save`. With no galaxies to validate on, the last epoch is kept.

    Where the rate falls to zero, the last epoch is the settled one, and an earlier one must beat it by more than luck.
    """

    LUCK = 0.5  # over the root of the validation galaxies, this is the share of the score by which epochs scatter

    best: float

    def __init__(self, path: Path, card: checkpoint.Card, training_set: TrainingSet, validating: int) -> None:
        monitor, save_best_only = card.task.monitor if validating else "loss", card.recipe.checkpoint.save_best_only
        super().__init__(path, monitor, save_best_only=save_best_only, mode="min", initial_value_threshold=math.inf)
        self.card, self.training_set, self.validating = card, training_set, validating

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if not self.save_best_only or self._is_best(logs[self.monitor], last=epoch + 1 == self.params["epochs"]):
            self.best = logs[self.monitor]
            checkpoint.save(Path(self.filepath), self.model, self.card, self.training_set)

    def _is_best(self, score: float, last: bool) -> bool:
        if not self.validating:
            return last
        settled = last and not isinstance(self.card.recipe.schedule, ReduceLROnPlateau)
        return score < self.best * (1 + settled * self.LUCK / math.sqrt(self.validating))
