from dataclasses import replace

import pytest

from galaxyvote import checkpoint
from galaxyvote.training import callbacks
from galaxyvote.training_set import TrainingSet


@pytest.mark.parametrize(
    ("schedule", "validating", "last_error", "kept"),
    [
        ("linear", 100, 0.103, 3),
        ("one-cycle", 100, 0.103, 3),
        ("linear", 100, 0.11, 2),
        ("linear", 10_000, 0.103, 2),
        ("plateau", 100, 0.103, 2),
        ("plateau", 100, 0.099, 3),
        ("linear", 0, 0.11, 3),
    ],
)
def test_a_settled_epoch_is_kept_unless_an_earlier_one_is_better_by_more_than_luck(
    schedule, validating, last_error, kept, tmp_path, monkeypatch
):
    card = checkpoint.read_card(checkpoint.SHIPPED)
    card = replace(card, recipe=card.recipe.changed(schedule=schedule))
    callback = callbacks.ModelCheckpoint(tmp_path / "run.h5", card, TrainingSet.of(), validating)
    callback.set_params({"epochs": 3})
    saved = []
    monkeypatch.setattr(checkpoint, "save", lambda path, model, *_: saved.append(model))
    for epoch, error in enumerate([0.12, 0.1, last_error]):
        callback.set_model(epoch + 1)
        callback.on_epoch_end(epoch, {"loss": error, "val_rmse": error})
    assert saved[-1] == kept
