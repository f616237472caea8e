import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint, files, locks, scripts
from galaxyvote.recipe import EarlyStopping, ModelCheckpoint
from galaxyvote.tasks import scores
from tests.tiny import TINY


def test_history_and_tensorboard_have_each_epoch(trained):
    logs = trained("equivariant").logs
    history = pd.read_csv(logs / "history.csv", index_col="epoch")
    assert list(history) == ["loss", "rmse", "val_loss", "val_rmse", "learning_rate", "seconds"]
    assert list(history.index) == [1, 2, 3, 4, 5, 6]
    events = EventAccumulator(str(logs / "tensorboard")).Reload()
    for name in history:
        np.testing.assert_allclose(
            [make_ndarray(event.tensor_proto) for event in events.Tensors(name)], history[name], rtol=1e-4
        )


@pytest.mark.parametrize("recipe", ["equivariant", "convnet"])
def test_a_run_learns_and_says_so_beside_the_mean(recipe, trained):
    result = trained(recipe)
    assert result.scores["validation"] < 0.9 * result.scores["validation_baseline"]
    assert f"{result.scores['validation']:.4f}" in str(result) and str(result.checkpoint) in str(result)


def test_the_logged_rmse_is_the_saved_models_on_unseen_galaxies_without_the_penalty(trained, votes):
    result = trained("densenet")
    held = pd.read_csv(result.logs / "validation_ids.csv")["GalaxyID"]
    assert len(held) == 12 and not set(held.astype(str)) & set(checkpoint.read_training_set(result.checkpoint).ids)
    answers = galaxyvote.load(result.checkpoint).predict([votes / f"images/{name}.jpg" for name in held], views=1)
    error = scores.rmse(
        pd.read_csv(votes / "solutions.csv", index_col=0).loc[held].to_numpy(), answers.iloc[:, 1:].to_numpy()
    )
    history = pd.read_csv(result.logs / "history.csv")
    assert history["val_rmse"].min() == pytest.approx(error, abs=2e-4)
    assert history["val_loss"].min() > 2 * error**2  # the penalty is there, in the loss alone


def test_a_classifier_reports_both_accuracies_and_draws_its_pictures(trained):
    result = trained("galaxy10")
    assert result.scores["test"] > result.scores["test_baseline"]
    assert "test_one_view" in result.scores
    assert all((result.logs / name).read_bytes().startswith(b"\x89PNG") for name in ("confusion.png", "samples.png"))


def test_a_finished_run_is_repeated_without_training_and_never_overwritten(trained, votes, shared, copied):
    result = trained("convnet")
    before, same = files.sha256(result.checkpoint), {"out": shared, "name": "convnet", **TINY["convnet"]}
    assert galaxyvote.train("convnet", data=copied, **same) == result
    with pytest.raises(GalaxyVoteError, match="seed was 0, now 1"):
        galaxyvote.train("convnet", data=votes, seed=1, **same)
    (copied / "images/9000000.jpg").write_bytes((copied / "images/9000001.jpg").read_bytes())
    with pytest.raises(GalaxyVoteError, match="pictures differ"):
        galaxyvote.train("convnet", data=copied, **same)
    assert files.sha256(result.checkpoint) == before


def test_a_run_stops_early_and_keeps_its_best_or_its_last_epoch(votes, tmp_path):
    settings = {**TINY["densenet"], "epochs": 50, "early_stopping": EarlyStopping(patience=2, min_delta=1)}
    settings |= {"data": votes, "out": tmp_path, "learning_rate": 0.3}
    for best_only in (True, False):
        result = galaxyvote.train("densenet", **settings, checkpoint=ModelCheckpoint(best_only))
        errors = pd.read_csv(result.logs / "history.csv")["val_rmse"]
        assert len(errors) == 3
        kept = galaxyvote.load(result.checkpoint).predict(votes, views=1).set_index("GalaxyID")
        true = pd.read_csv(result.logs / "validation.csv", index_col=0, dtype={"GalaxyID": str}).filter(like="true")
        error = scores.rmse(true.to_numpy(), kept.loc[true.index].to_numpy())
        assert error == pytest.approx(errors.min() if best_only else errors.iloc[-1], abs=1e-3)


def test_a_run_says_what_it_understood(classes, tmp_path, command):
    _, _, message = command("train", "galaxy10", "--data", classes, "--out", tmp_path, "--size", 16, "--epochs", 1)
    discs = len(list(classes.glob("*/disc/*")))
    assert message.splitlines()[:4] == [
        f"Source: 120 galaxies in {classes}.",
        "Labels: their folders.",
        f"Classes: disc ({discs}), smooth ({120 - discs}).",
        "Split: 81 to train, 9 to validate, 30 to test.",
    ]


def test_muon_steps_along_a_nearly_orthogonal_matrix():
    from galaxyvote.backend import keras
    from galaxyvote.training.optimizers import Muon

    gradient = np.random.default_rng(0).normal(size=(40, 6)) * [30, 10, 3, 3, 1, 1]
    matrix = keras.Variable(np.zeros((40, 6), np.float32), name="matrix")
    Muon(0.5).apply([keras.ops.convert_to_tensor(gradient, "float32")], [matrix])
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    along = left.T @ (matrix.numpy() / -0.5) @ right.T  # the step, in the gradient's own singular vectors
    np.testing.assert_allclose(along, np.eye(6), atol=0.35)
    np.testing.assert_allclose(along - np.diag(along.diagonal()), 0, atol=0.01)


def test_a_second_process_on_a_run_is_refused(votes, tmp_path):
    with locks.locked(tmp_path / "logs/a", ""), pytest.raises(GalaxyVoteError, match="Another process"):
        galaxyvote.train("convnet", data=votes, out=tmp_path, name="a", **TINY["convnet"])


def test_nine_times_the_data_gets_as_many_steps_on_larger_batches():
    recipe = scripts.recipe("equivariant")
    scaled = recipe.scaled_to(9 * recipe.tuned_for)
    assert (scaled.batch_size, scaled.epochs) == (3 * recipe.batch_size, round(recipe.epochs / 3))
    assert recipe.scaled_to(100) == recipe
