import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def edit_table(change):
    def damage(folder):
        change(pd.read_csv(folder / "solutions.csv")).to_csv(folder / "solutions.csv", index=False)

    return damage


def edit_picture(change):
    def damage(folder):
        path = folder / "images/9000005.jpg"
        path.write_bytes(change(path.read_bytes()))

    return damage


DAMAGE = {
    "solutions.csv 9000005 missing": lambda folder: (folder / "images/9000005.jpg").unlink(),
    "9000005.jpg truncated": edit_picture(lambda content: content[:-200]),
    "9000005.jpg corrupt": edit_picture(lambda content: b"<html>" + content),
    "9000005.jpg empty": edit_picture(lambda content: b""),
    "solutions.csv 9000005 duplicate": edit_table(lambda table: pd.concat([table, table[5:6]])),
    "solutions.csv Class4.2 column": edit_table(lambda table: table.drop(columns="Class4.2")),
    "solutions.csv Class4.2 0-1": edit_table(lambda table: table.assign(**{"Class4.2": 1.5})),
    "solutions.csv Class4.2 empty": edit_table(lambda table: table.assign(**{"Class4.2": None})),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_bad_training_data_is_named_in_one_line_before_training(words, copied, tmp_path, command):
    DAMAGE[words](copied)
    status, printed, message = command("train", "convnet", "--data", copied, "--size", 32, "--out", tmp_path)
    assert (status, printed, message.count("\n")) == (1, "", 1)
    assert all(word in message for word in words.split())
    assert not list(tmp_path.glob("logs/*"))


def test_an_unwritable_output_is_found_before_the_work(trained, votes, tmp_path, command, monkeypatch):
    checkpoint = trained("convnet").checkpoint
    monkeypatch.setattr("galaxyvote.images.preprocessing.Preprocessing.picture", None)
    (tmp_path / "file").touch()
    for arguments in (
        ["train", "convnet", "--data", votes, "--out", tmp_path / "file"],
        ["predict", votes, "--model", checkpoint, "-o", tmp_path / "file/votes.csv"],
    ):
        status, _, message = command(*arguments)
        assert status == 1 and "Cannot write" in message


def test_every_input_is_accounted_for_and_the_status_says_so(trained, copied, command):
    DAMAGE["9000005.jpg truncated"](copied)
    arguments = ["predict", copied, "--model", trained("galaxy10").checkpoint]
    status, printed, message = command(*arguments)
    table = pd.read_csv(io.StringIO(printed), index_col=0)
    assert (status, list(table), len(table)) == (3, ["class", "disc", "smooth", "problem"], 120)
    assert table.loc[9000005].isna().tolist() == [True, True, True, False] and "9000005.jpg" in message
    assert command(*arguments, "--max-failed", 1)[0] == 0


@pytest.mark.parametrize("arguments", [["-m", "galaxyvote", "predict"], ["train_equivariant.py"]])
def test_help_imports_nothing_heavy(arguments):
    ran = subprocess.run(
        [sys.executable, "-Ximporttime", *arguments, "--help"], capture_output=True, text=True, cwd=ROOT
    )
    assert ran.returncode == 0 and "usage" in ran.stdout
    assert not any(name in ran.stderr for name in ("numpy", "pandas", "keras"))


def test_running_out_of_memory_is_said(votes, command, monkeypatch):
    monkeypatch.setattr("galaxyvote.sources.require", lambda *_: np.empty(2**50))
    status, _, message = command("predict", votes)
    assert status == 1 and message.startswith("galaxyvote: Out of memory.")


def test_an_option_that_is_given_twice_is_refused(votes, command):
    status, _, message = command("finetune", "--data", votes, "--labels", "a.csv", "--labels", "b.csv")
    assert status == 2 and "--labels is given twice" in message


def test_a_script_prints_its_result_and_no_start_up_noise(votes, tmp_path):
    options = ["--data", votes, "--out", tmp_path, "--size", "16", "--width", "2", "--epochs", "1"]
    ran = subprocess.run([sys.executable, ROOT / "train_convnet.py", *options], capture_output=True, text=True)
    assert ran.returncode == 0 and ran.stdout.startswith("Validation RMSE")
    ours = (
        "Starting Keras.",
        "convnet-16px-",
        "Epoch",
        "Scoring",
        "Loading",
        " ",
        "Source:",
        "Labels:",
        "Votes on",
        "Split:",
    )
    assert all(line.startswith(ours) for line in ran.stderr.splitlines() if line)
