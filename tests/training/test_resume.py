import errno
import os
import signal

import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint, files
from galaxyvote.errors import Interrupted
from galaxyvote.recipe import ReduceLROnPlateau
from galaxyvote.training import callbacks

SETTINGS = {"size": 16, "crop": 0.5, "width": 4, "epochs": 9, "dropout": 0.3, "name": "a"}
PLATEAU = {"schedule": ReduceLROnPlateau(factor=0.9, patience=2), "learning_rate": 0.3, "patience": 3}


def before_epoch(monkeypatch, number, action):
    original = callbacks.Progress.on_epoch_begin

    def hooked(self, epoch, logs):
        original(self, epoch, logs)
        if epoch + 1 == number:
            action(self.model)

    monkeypatch.setattr(callbacks.Progress, "on_epoch_begin", hooked)


def history(out):
    return pd.read_csv(out / "logs/a/history.csv").drop(columns="seconds")


def test_a_stopped_run_ends_exactly_as_an_uninterrupted_one(votes, tmp_path, monkeypatch):
    whole = galaxyvote.train(data=votes, out=tmp_path / "whole", **SETTINGS, **PLATEAU)
    rates = history(tmp_path / "whole")["learning_rate"]
    assert rates.nunique() > 1
    waiting = int(np.argmax(rates < rates[0]))  # the epoch whose end lowers the rate, if its counter is kept
    with monkeypatch.context() as patch, pytest.raises(Interrupted, match="SIGUSR1"):
        before_epoch(patch, waiting, lambda _: os.kill(os.getpid(), signal.SIGUSR1))
        galaxyvote.train(data=votes, out=tmp_path, **SETTINGS, **PLATEAU)
    assert len(history(tmp_path)) == waiting - 1

    resumed = galaxyvote.train(data=votes, out=tmp_path, **SETTINGS, **PLATEAU)
    pd.testing.assert_frame_equal(history(tmp_path), history(tmp_path / "whole"))
    np.testing.assert_equal(checkpoint.read_weights(resumed.checkpoint), checkpoint.read_weights(whole.checkpoint))


def spoil(value):
    return lambda model: model.get_layer("output").bias.assign(np.full(37, value, np.float32))


@pytest.mark.parametrize(
    ("fault", "message"), [("nan", "diverged"), ("explosion", "diverged"), ("full disk", "No space left")]
)
def test_a_fault_is_an_error_and_leaves_the_last_good_files(fault, message, votes, tmp_path, monkeypatch):
    good = {}

    def full(_):
        raise OSError(errno.ENOSPC, "full")

    def strike(model):
        good.update({path: files.sha256(path) for path in tmp_path.rglob("*") if path.is_file()})
        if fault == "full disk":
            monkeypatch.setattr(os, "fsync", full)
        else:
            spoil(np.nan if fault == "nan" else 1000)(model)

    before_epoch(monkeypatch, 2, strike)
    with pytest.raises(GalaxyVoteError, match=message):
        galaxyvote.train(data=votes, out=tmp_path, head="linear", **SETTINGS)
    now = {path: files.sha256(path) for path in tmp_path.rglob("*") if path.is_file() and path.name != ".lock"}
    assert now.items() <= good.items() and tmp_path / "checkpoints/a.h5" in now
