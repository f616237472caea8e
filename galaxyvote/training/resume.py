"""The state that lets a killed run continue exactly: weights, optimiser, random state, counters and history.

The order and transforms of the batches need no state: they follow from the seed and the epoch's number.
"""

import json
import zipfile
from collections.abc import Sequence

import numpy as np

from galaxyvote import files
from galaxyvote.backend import keras
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.training.callbacks import Logs
from galaxyvote.training.history import History
from galaxyvote.training.run import Run

_COUNTERS = ("best", "wait", "best_epoch", "cooldown_counter")


class Resume(keras.callbacks.Callback):
    """Saves the state after each epoch. It goes after the `watched` callbacks, whose counters it keeps."""

    def __init__(
        self, run: Run, model: keras.Model, watched: Sequence[keras.callbacks.Callback], history: History
    ) -> None:
        super().__init__()
        self.run, self.watched, self.history = run, watched, history
        self.variables = [*model.variables, *model.optimizer.variables]
        # Under float16, a loss scaler wraps the optimiser, and puts its own variables before the optimiser's.
        self.portable = model.variables, getattr(model.optimizer, "inner_optimizer", model.optimizer).variables
        self.counters: list[dict[str, float]] = [{} for _ in watched]
        self.stopped_early = False
        if run.state.exists():
            self._restore()

    def _restore(self) -> None:
        try:
            with np.load(self.run.state) as stored:
                rows, self.counters, self.stopped_early = json.loads(stored["progress"].item())
                self._assign([stored[f"arr_{index}"] for index in range(len(stored.files) - 1)])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise GalaxyVoteError(f"{self.run.state} is damaged ({error}). Give another --name.") from None
        self.history.extend(rows)

    def _assign(self, values: list[np.ndarray]) -> None:
        variables, (network, optimizer) = self.variables, self.portable
        if len(values) != len(variables):  # the precision has changed, so the loss scaler starts afresh or is gone
            variables, values = network + optimizer, values[: len(network)] + values[-len(optimizer) :]
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)

    def on_train_begin(self, logs: Logs) -> None:  # Keras's callbacks have just reset themselves
        for callback, counters in zip(self.watched, self.counters, strict=True):
            vars(callback).update(counters)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        row = self.history.row(epoch + 1, logs)
        counters = [{name: vars(it)[name] for name in _COUNTERS if name in vars(it)} for it in self.watched]
        progress = json.dumps([[*self.history.rows, row], counters, self.model.stop_training], default=float)
        with files.atomic(self.run.state) as draft, draft.open("wb") as file:
            np.savez(file, *(variable.numpy() for variable in self.variables), progress=progress)
        self.history.extend([row])
