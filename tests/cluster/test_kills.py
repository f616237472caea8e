"""Real signals and real processes. Slow, so outside `make test`: run `pytest tests/cluster`."""

import random
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd

from galaxyvote import checkpoint

EPOCHS = 60


def start(votes, out):
    options = f"--size 32 --crop 0.5 --width 8 --dropout 0.2 --epochs {EPOCHS} --batch-size 16 --name a".split()
    command = [sys.executable, "-m", "galaxyvote", "train", "equivariant", "--data", votes, "--out", out, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def after_an_epoch(process):
    assert any(line.startswith("Epoch") for line in process.stderr)
    return process


def test_twenty_kills_lose_nothing(votes, tmp_path):
    assert start(votes, tmp_path / "whole").wait() == 0
    rng, saved, mid_write = random.Random(0), tmp_path / "checkpoints/a.h5", {"checkpoints": 0, "logs/a": 0}
    for kill in range(20):
        process = after_an_epoch(start(votes, tmp_path))
        folder = ["checkpoints", "logs/a"][kill % 2]
        deadline = time.monotonic() + (rng.uniform(0, 0.25) if kill >= 8 else 0.5)
        while time.monotonic() < deadline and not (kill < 8 and any((tmp_path / folder).glob(".*.draft"))):
            pass
        process.kill()
        assert process.wait() == -signal.SIGKILL
        mid_write[folder] += any((tmp_path / folder).glob(".*.draft"))
        if saved.exists():
            checkpoint.load_network(saved)
    print("Kills during a write:", mid_write)
    assert all(mid_write.values())

    for stop in (signal.SIGTERM, signal.SIGUSR1, signal.SIGINT):
        process = after_an_epoch(start(votes, tmp_path))
        process.send_signal(stop)
        assert process.wait() == 75 and "Traceback" not in process.stderr.read()

    assert start(votes, tmp_path).wait() == 0
    assert pd.read_csv(tmp_path / "logs/a/history.csv")["epoch"].tolist() == list(range(1, EPOCHS + 1))
    assert not list(tmp_path.rglob("*.draft"))
    whole = checkpoint.read_weights(tmp_path / "whole/checkpoints/a.h5")
    np.testing.assert_equal(checkpoint.read_weights(saved), whole)
