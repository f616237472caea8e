from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import galaxyvote
from galaxyvote import GalaxyVoteError, experiments
from galaxyvote.experiments import definitions, findings, trials
from galaxyvote.experiments.trials import Outcome
from galaxyvote.experiments.variation import Figures

SMALL = {"size": 16, "crop": 0.5, "width": 2, "epochs": 1}
MINE = """
question = "Is a $high$ rate better?"
recipe = "galaxy10"
task = "votes"

[variations]
low = { learning-rate = 0.001 }
absurd = { learning_rate = 1e30 }
large = { size = 64 }
"""


def outcomes(**scores):
    return [
        Outcome(name, seed, Figures({"RMSE": value}, 1.0))
        for name, values in scores.items()
        for seed, value in enumerate(values)
    ]


def test_a_users_experiment_runs_in_shards_and_reports_every_variation(votes, tmp_path, command):
    path = tmp_path / "rate.toml"
    path.write_text(MINE, "utf-8-sig")
    arguments = ["experiment", path, "--data", votes, "--out", tmp_path, "--seeds", 2]
    arguments += [f"--{name}={value}" for name, value in SMALL.items()]
    assert command(*arguments, "--shard", "2/4")[0] == 0
    assert len(list(tmp_path.glob("checkpoints/*.h5"))) == 1 and not (tmp_path / "logs/rate/results.csv").exists()

    status, printed, messages = command(*arguments)
    assert status == 0 and messages.count("has already finished") == 1
    assert "large: not run: larger than --size 16." in printed
    table = pd.read_csv(tmp_path / "logs/rate/results.csv", index_col="variation")
    assert table["seeds"].to_dict() == {"low": 2, "absurd": 0, "large": 0}
    assert table.loc["absurd", "problem"] == "seed 0 diverged; seed 1 diverged"
    assert (tmp_path / "logs/rate/results.png").read_bytes().startswith(b"\x89PNG")

    runs = pd.read_csv(tmp_path / "logs/rate/runs.csv")["logs"].dropna()
    first, second = (pd.read_csv(f"{logs}/validation_ids.csv") for logs in runs)
    assert first.equals(second)
    alone = galaxyvote.train("galaxy10", task="votes", learning_rate=0.001, data=votes, out=tmp_path, **SMALL)
    assert str(alone.logs) == runs[0]
    assert table.loc["low", "seed_0"] == pytest.approx(alone.scores["validation"], abs=1e-5)


def test_the_pitfalls_flatter_and_stay_inside_their_experiment(votes, tmp_path):
    overfitting = {"limit": 40, "validation_split": 0.5, "aug": "none", "learning_rate": 0.01, "schedule": "linear"}
    small = {**SMALL, **overfitting, "width": 8, "depth": 10, "epochs": 50, "batch_size": 4, "l2": 0.0}
    table = galaxyvote.experiment("pitfalls", seeds=1, data=votes, out=tmp_path, **small).table
    reported, true = (
        table.set_index("variation").query(f"measure == '{it} RMSE'")["mean"] for it in ("reported", "true")
    )
    assert reported["no fault"] == pytest.approx(true["no fault"], abs=1e-5)
    assert reported["int16 targets"] < true["no fault"] < true["int16 targets"]
    assert true["leaked validation"] - reported["leaked validation"] > 0.01
    assert len(list(tmp_path.glob("checkpoints/*.h5"))) == 1


def test_argmax_scores_classifiers_and_a_regression_alike(votes, tmp_path):
    table = galaxyvote.experiment("argmax", seeds=1, data=votes, out=tmp_path, **SMALL).table
    largest = pd.read_csv(votes / "solutions.csv", index_col=0).idxmax(axis=1)
    held = pd.read_csv(next(tmp_path.glob("logs/convnet-*/validation_ids.csv")))["GalaxyID"]
    commonest = (largest[held] == largest.drop(held).mode()[0]).mean()
    assert table["baseline"].tolist() == pytest.approx([commonest] * 3, abs=1e-5)
    assert set(table["measure"]) == {"validation accuracy"} and table["mean"].between(0, 1).all()


@pytest.mark.parametrize("name", experiments.NAMES)
def test_the_variations_of_each_named_experiment_differ(name):
    experiment = definitions.find(name)
    plans = [trials.Plan.of(experiment, variation, {}) for variation in experiment.variations]
    assert len({(it.preset.changed(**it.changes), it.variation.distort) for it in plans}) == len(plans) > 1


def test_epochs_shrink_in_proportion():
    experiment = definitions.find("galaxy10")
    plans = [trials.Plan.of(experiment, variation, {"epochs": 8}) for variation in experiment.variations]
    assert [plan.changes["epochs"] for plan in plans] == [3, 5, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[variations]\nfine = {}\nodd = { widht = 8 }", "variation 'odd': Unknown setting: widht"),
        ("[variations]\nodd = { width = 'wide' }", "width is 'wide'; it should be a valid integer"),
        ("[variations]\nodd = { aug = 'spin' }", "turns is 'spin'; it should be 'none', 'd4'"),
        ("[variations]\nodd = { augmentation.zoon = 0.1 }", "Unknown setting: zoon"),
        ("[variations]\nodd = { batch_norm = false }", "equivariant network has no batch_norm"),
        ("[variations]\nodd = { limit = 'all' }", "limit is 'all'; it should be a valid integer"),
        ("[variations]\nodd = { seed = 1 }", "chooses its runs' seeds"),
        ("recipe = 'densenet'\n[variations]\nodd = { dropout = 0.5 }", "no dropout"),
        ("width = 8", "needs \\[variations\\]"),
        ("width = ", "cannot be read as TOML"),
    ],
)
def test_a_wrong_definition_is_named_before_anything_trains(text, message, votes, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(GalaxyVoteError, match=message):
        galaxyvote.experiment(tmp_path / "mine.toml", data=votes, out=tmp_path)
    assert not (tmp_path / "logs").exists()


@given(*[st.lists(st.floats(0, 1), min_size=2, max_size=4)] * 2)
def test_a_difference_is_claimed_only_where_the_seeds_do_not_overlap(first, other):
    verdict = findings.tabulate(outcomes(first=first, other=other))["against_first"].tolist()
    signs = set(np.sign(np.subtract.outer(other, first)).ravel())
    assert verdict == ["", "higher" if signs == {1} else "lower" if signs == {-1} else "no detectable difference"]


def test_one_seed_claims_nothing():
    assert findings.tabulate(outcomes(first=[0.1], other=[0.9]))["against_first"][1] == "too few seeds to tell"


def test_the_manuals_example_is_an_experiment(tmp_path):
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    (tmp_path / "width.toml").write_text(page.split("```toml")[1].split("```")[0])
    experiment = definitions.find(tmp_path / "width.toml")
    plan = trials.Plan.of(experiment, experiment.variations[-1], {"width": 4})
    recipe = plan.preset.changed(**plan.changes)
    assert (recipe.network.width, recipe.augmentation.zoom, recipe.augmentation.turns) == (32, 0.3, "rotate")
