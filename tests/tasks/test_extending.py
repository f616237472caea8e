"""A kind of task is one class in one file, and a campaign one TOML file."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import galaxyvote
from galaxyvote import labels
from galaxyvote.tasks import campaigns

SIZES = """
from dataclasses import dataclass
import numpy as np, pandas as pd
from galaxyvote.tasks import scores
from galaxyvote.tasks.task import Fit, LabelColumns, Task

class Column(LabelColumns):
    kind, fit, headings = "sizes", Fit.BY_NAME, ["size"]
    def __init__(self, table): self.table = table
    def labelled(self): return np.isfinite(self.table.numbers(["size"])[:, 0])
    def read(self, rows): return Sizes(("size",)), self.table.numbers(["size"])[rows].astype("f4")

@dataclass(frozen=True)
class Sizes(Task):
    kind, metric, monitor, blind_guess, limits = "sizes", "RMSE", "val_rmse", "the mean", (0, np.inf)
    columns: tuple
    @classmethod
    def find_labels(cls, table, request): return Column(table) if table.find("size") else None
    def describe_labels(self, targets): return "Sizes."
    def unused_settings(self, recipe): return {"balance": "they are sizes"}
    def head(self, features, recipe, prior):
        from galaxyvote.models import heads
        return heads.output(features, prior)
    def loss(self, recipe):
        from galaxyvote.models import losses
        return losses.squared_error
    def keras_metric(self):
        from galaxyvote.models import losses
        return losses.Rmse(self.limits)
    def score(self, targets, predictions): return scores.rmse(targets, predictions)
    def score_with_interval(self, targets, predictions): return scores.rmse_score(targets, predictions)
    def details(self, targets, predictions): return pd.DataFrame({"RMSE": [self.score(targets, predictions)]})
    def captions(self, values): return [f"size {row[0]:.1f}" for row in values]
"""
USE = """
import sys, galaxyvote
from galaxyvote import cli
images, base = sys.argv[1:]
run = galaxyvote.finetune(images, labels="sizes.csv", model=base, epochs=1, validation_split=0.25)
model = galaxyvote.load(run.checkpoint)
assert abs(model.predict(images, catalogue=True)["size"].mean() - 12) < 1
assert model.evaluate(images, "sizes.csv").score.galaxies == 30
cli.main(["report", str(run.logs)])
"""


def test_one_new_file_makes_a_task_that_trains_predicts_and_reports(trained, unseen, tmp_path):
    package = Path(galaxyvote.__file__).parent
    shutil.copytree(package, tmp_path / "galaxyvote", ignore=shutil.ignore_patterns("*.h5"))
    (tmp_path / "galaxyvote/tasks/sizes.py").write_text(SIZES)
    pd.DataFrame({"id": range(8_000_000, 8_000_120), "size": [11.5, 12.5] * 60}).to_csv(tmp_path / "sizes.csv")
    command = [sys.executable, "-c", USE, unseen, trained("galaxy10").checkpoint]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    assert "Label: size 11.5" in (tmp_path / "report.html").read_text()


def test_one_new_file_makes_a_campaign_that_is_recognised_and_described(unseen, tmp_path, monkeypatch):
    (tmp_path / "rings.toml").write_text(
        'values = "counts"\n[ring]\nanswers = {yes = "n-ring", no = "n-none"}\n'
        'words = {yes = "ringed", otherwise = "plain"}'
    )
    monkeypatch.setattr(campaigns, "FOLDER", tmp_path)
    table = pd.DataFrame({"id": [8000000, 8000001], "n-ring": [9, 1], "n-none": [3, 3]})
    found = labels.find(unseen, labels.LabelOptions(table))
    assert found.task.catalogue(found.targets, None)[["description", "ring_yes"]].values.tolist() == [
        ["ringed", 0.75],
        ["plain", 0.25],
    ]
