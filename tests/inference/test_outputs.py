"""No command changes a file that it reads, or reads what it wrote as a galaxy."""

import shutil

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from galaxyvote import files, tables
from tests.files import galaxies, tree


@pytest.fixture
def run(trained, command, votes, tmp_path, monkeypatch):
    """Works among g/, with its pictures and labels, and some tables of the user's."""
    monkeypatch.chdir(tmp_path)
    folder = tree(tmp_path / "g", [f"{9000000 + number}.png" for number in range(4)])
    fits.writeto(folder / "0.fits", galaxies(1, seed=9)[0][0].T / np.float32(200), fits.Header({"BANDS": "grz"}))
    true = pd.read_csv(votes / "solutions.csv")[:4]
    true.to_csv(folder / "solutions.csv", index=False)
    true.round(6).to_csv(folder / "truth.csv", index=False)
    true.to_parquet(tmp_path / "truth.parquet")
    (folder / "rings.csv").write_text("GalaxyID,class\n9000000,ring\n9000001,other\n")
    (tmp_path / "survey.csv").write_text("name,file\na,g/9000000.png\nb,g/9000001.png\n")
    model = shutil.copy(trained("equivariant").checkpoint, tmp_path)

    def run(line):
        return command(*line.split(), *([] if line.startswith("merge") else ["--model", model]))

    return run


COMMANDS = ["predict g", "predict survey.csv --catalogue", "embed g", "embed g --like 9000000", "merge 1.csv"]
TARGETS = [
    "g/solutions.csv",
    "g/truth.csv",
    "g/rings.csv",
    "g/0.fits",
    "survey.csv",
    "truth.parquet",
    "g/../survey.csv",
]


@given(st.sampled_from(COMMANDS), st.sampled_from(TARGETS))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=35)
def test_no_output_replaces_a_file_of_the_users(run, tmp_path, line, target):
    assert (tmp_path / "1.csv").exists() or run("predict survey.csv --shard 1/1 -o 1.csv")[0] == 0
    before = {path: files.sha256(path) for path in tmp_path.rglob("*") if path.is_file()}
    status, _, message = run(f"{line} -o {target}")
    assert (status, message.count("\n")) == (1, 1)
    assert before == {path: files.sha256(path) for path in tmp_path.rglob("*") if path.is_file()}


def test_predictions_never_pass_for_labels(run):
    assert "taken for, a table of labels" in run("predict g -o g/labels.csv")[2]


@pytest.mark.parametrize("name", ["g/catalogue.fits", "g/votes.csv", "g/votes.parquet", "votes.ecsv", "votes.vot"])
def test_repeating_a_command_gives_the_same_table(name, run, tmp_path):
    assert run(f"predict g --save-inputs g/seen -o {name}")[0] == 0
    first = tables.read(tmp_path / name).data
    assert run(f"predict g --save-inputs g/seen -o {name}")[0] == 0
    assert len(first) == 5 and tables.read(tmp_path / name).data == first
    assert run(f"predict g --catalogue -o {name}")[0] == run(f"embed g -o {name}")[0] == 0


def test_a_table_of_ours_that_the_user_has_added_labels_to_is_kept(run, tmp_path):
    run("predict g --catalogue -o mine.csv")
    pd.read_csv(tmp_path / "mine.csv").assign(ring="yes").to_csv(tmp_path / "mine.csv", index=False)
    assert run("predict g --catalogue -o mine.csv")[0] == 1
