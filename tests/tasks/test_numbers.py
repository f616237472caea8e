"""Measurements, and several yes-or-no questions."""

import io

import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint, labels
from galaxyvote.labels import LabelOptions
from tests.files import galaxies
from tests.tiny import TINY

PICTURES, VOTES = galaxies(200, seed=22, side=64)


def found(cells, **options):
    table = pd.DataFrame(cells).rename_axis("id").reset_index()
    return labels.find(PICTURES[: len(table)], LabelOptions(table, **options))


@pytest.mark.parametrize(
    ("cells", "options", "kind"),
    [
        ({"z": [0.1, 0.25, 1]}, {}, "numbers"),
        ({"label": ["0.5", "2", ""], "other": [7, 7, 7]}, {}, "numbers"),
        ({"T": [1, 3, 5]}, {}, "classes"),
        ({"T": [1.0, 3.0, -99.9]}, {"label_column": "T"}, "classes"),
        ({"T": [1, 3, 5]}, {"task": "numbers"}, "numbers"),
        ({"z": [0.1, 0.2, 0.1]}, {"task": "classes"}, "classes"),
        ({"a": [1, 3, 5], "b": [0, 1, 1]}, {"label_column": ["a", "b"]}, "numbers"),
        ({"a": [1, 0, None], "b": ["no", "Yes", "no"]}, {"label_column": ["a", "b"]}, "yes-no"),
        ({"a": [1, 0, 1], "b": [True, False, True]}, {"label_column": ["a", "b"], "task": "classes"}, "yes-no"),
        ({"a": [1, 0, 1], "b": [0, 1, 1]}, {"label_column": ["a", "b"], "task": "numbers"}, "numbers"),
    ],
)
def test_the_values_say_which_task_it_is(cells, options, kind):
    assert found(cells, **options).task.kind == kind


@pytest.mark.parametrize(
    ("cells", "options", "words"),
    [
        ({"age": range(30)}, {}, "--task numbers"),
        ({"z": [0.1, 0.12, 0.15, -1]}, {}, "row 4: z is '-1.0', far from the other values"),
        ({"z": ["0.1", "0.2", "<0.3"]}, {}, "row 3: z is '<0.3', which is not a number"),
        ({"z": [0.1, 0.2, np.inf]}, {}, "row 3"),
        ({"z": [0.5, 0.5, 0.5]}, {}, "nothing to learn"),
        ({"a": ["x", "y", "x"], "b": [0, 1, 1]}, {"label_column": ["a", "b"]}, "neither yes nor no"),
    ],
)
def test_doubtful_values_are_named(cells, options, words):
    with pytest.raises(GalaxyVoteError, match=words):
        found(cells, **options)


def test_a_mark_for_no_value_is_one_only_apart_from_the_rest():
    dataset = found({"z": [0.1, 0.2, -99, 0.3], "v": [-120, -99, -80, np.nan]}, label_column=["z", "v"])
    np.testing.assert_allclose(dataset.targets.T, [[0.1, 0.2, np.nan, 0.3], [-120, -99, -80, np.nan]])


def test_numbers_are_learnt_in_their_own_units_with_gaps_and_intervals(command, tmp_path):
    table = pd.DataFrame({"id": range(200), "mass": 1e10 * (1 + VOTES[:, 0]), "z": 1e-3 * VOTES[:, 3]})
    table.loc[::3, "z"] = np.nan
    settings = {"labels": table, "label_column": ["mass", "z"], "out": tmp_path, **TINY["equivariant"]}
    result = galaxyvote.train(data=PICTURES, **settings)
    assert result.scores["validation"] < 0.9 * result.scores["validation_baseline"]

    model = galaxyvote.load(result.checkpoint)
    said = model.predict(PICTURES)
    assert list(said) == ["GalaxyID", "mass", "mass_low", "mass_high", "z", "z_low", "z_high"]
    evaluation = model.evaluate(PICTURES, table)
    assert list(evaluation.details)[2:] == ["RMSE", "bias", "robust scatter"] and "intervals hold 9" in str(evaluation)
    stock = checkpoint.load_network(result.checkpoint).predict(np.array(PICTURES[:3]), verbose=0)
    np.testing.assert_allclose(stock, model.predict(PICTURES[:3], views=1)[["mass", "z"]], rtol=1e-3)
    assert command("report", result.logs, "-o", tmp_path / "a.html")[0] == 0
    assert "Predicted against true" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("columns", [["flat", "smooth"], ["size"]])
def test_the_commands_learn_score_and_report_them(columns, command, trained, unseen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    votes = pd.read_csv(unseen / "solutions.csv")
    cells = {"flat": votes["Class2.1"] > 0.3, "smooth": (votes["Class1.1"] > 0.5) * 1, "size": votes["Class1.1"]}
    votes[["GalaxyID"]].assign(**cells).to_csv("table.csv", index=False)
    labelled, base = ["--labels", "table.csv", "--label-column", *columns], trained("equivariant").checkpoint
    options = ["--model", base, "--name", "a", "--epochs", 2, "--validation-split", 0.3]
    assert command("finetune", "--data", unseen, *labelled, *options)[0] == 0

    model = ["--model", "checkpoints/a.h5"]
    said = pd.read_csv(io.StringIO(command("predict", unseen, *model)[1]))
    assert np.corrcoef(said[columns[-1]], cells[columns[-1]])[0, 1] > 0.5
    assert "on 36 galaxies" in command("evaluate", *model, *labelled, unseen)[1]
    for _ in range(2):  # its own table may be replaced
        assert command("predict", unseen, *model, "-o", "said.csv")[0] == 0
    assert command("report", "said.csv", "--images", unseen, *model, *labelled)[0] == 0
    assert "36 labelled galaxies" in (tmp_path / "report.html").read_text()
