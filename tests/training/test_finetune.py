import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint
from galaxyvote.training import fit
from tests.files import galaxies, save


def test_a_rare_class_is_found_with_its_real_share_by_a_model_that_stays_symmetric(trained, unseen, picture, tmp_path):
    table = pd.read_csv(unseen / "solutions.csv")
    table["kind"] = np.where(table["Class7.3"].rank(ascending=False) <= 12, "cigar", "other")
    base = trained("equivariant").checkpoint
    result = galaxyvote.finetune(unseen, labels=table[["GalaxyID", "kind"]], model=base, out=tmp_path, folds=3)
    assert all(words in result.summary for words in ("Cross-validated", "average precision", "completeness", "p > 0.9"))
    held_out = pd.read_csv(result.logs / "validation.csv")
    assert len(held_out) == 120 and held_out["cigar"].sum() == pytest.approx(12, abs=1)
    assert held_out.nlargest(24, "cigar")["true cigar"].sum() >= 6

    model, (others, _) = galaxyvote.load(result.checkpoint), galaxies(300, seed=7)
    assert model.predict(others)["cigar"].mean() == pytest.approx(0.1, abs=0.04)
    answers = model.predict([picture, np.rot90(picture)], views=1)
    assert answers["cigar"][0] == pytest.approx(answers["cigar"][1], abs=1e-4)


def test_without_held_out_galaxies_the_probabilities_still_have_the_real_shares(trained, unseen, tmp_path):
    table = pd.DataFrame({"id": range(8_000_000, 8_000_120), "class": ["rare"] * 12 + ["common"] * 108})
    settings = {"model": trained("equivariant").checkpoint, "epochs": 2, "validation_split": 0, "head_only": True}
    result = galaxyvote.finetune(unseen, labels=table, out=tmp_path, **settings)
    assert not result.scores
    assert galaxyvote.load(result.checkpoint).predict(unseen)["rare"].sum() == pytest.approx(12, abs=1.5)


def test_labelling_more_and_repeating_scores_only_the_new_galaxies(trained, unseen, tmp_path):
    coins = pd.DataFrame({"id": range(8_000_000, 8_000_120), "class": np.random.default_rng(0).choice(["a", "b"], 120)})
    settings = {"out": tmp_path, "epochs": 3, "folds": 2}
    first = galaxyvote.finetune(unseen, labels=coins[:80], model=trained("equivariant").checkpoint, **settings)
    second = galaxyvote.finetune(unseen, labels=coins, model=first.checkpoint, **settings)
    assert pd.read_csv(second.logs / "validation.csv")["GalaxyID"].tolist() == coins["id"][80:].tolist()

    third = galaxyvote.finetune(unseen, labels=coins, model=second.checkpoint, **settings)
    assert not third.scores and "There is no score: the starting model was trained on 120" in third.summary
    evaluation = galaxyvote.load(third.checkpoint).evaluate(unseen, labels=coins)
    assert evaluation.seen == 120 and np.isnan(evaluation.score.value) and "no score" in str(evaluation)


def test_a_grandparents_galaxies_are_known_again_when_turned_renamed_and_compressed(trained, votes, unseen, tmp_path):
    settings = {"out": tmp_path, "epochs": 1, "validation_split": 0.25, "head_only": True}
    child = galaxyvote.finetune(unseen, model=trained("equivariant").checkpoint, **settings)
    table = pd.read_csv(votes / "solutions.csv")
    for name in table["GalaxyID"]:
        save(tmp_path / f"turned/t{name}.jpg", np.rot90(cv2.imread(votes / f"images/{name}.jpg", cv2.IMREAD_COLOR_RGB)))
    table["GalaxyID"] = "t" + table["GalaxyID"].astype(str)
    grandchild = galaxyvote.finetune(tmp_path / "turned", labels=table, model=child.checkpoint, **settings)
    never_trained = "t" + pd.read_csv(trained("equivariant").logs / "validation_ids.csv")["GalaxyID"].astype(str)
    validation = pd.read_csv(grandchild.logs / "validation.csv")["GalaxyID"]
    assert len(validation) == 20 and validation.isin(never_trained).all()


def test_other_galaxies_under_the_same_file_numbers_are_not_taken_for_seen(trained, tmp_path):
    model = trained("galaxy10").checkpoint
    for seed in (11, 12):
        for number, picture in enumerate(galaxies(24, seed)[0]):
            save(tmp_path / f"{seed}/{'ab'[number % 2]}/{number}.png", picture)
        result = galaxyvote.finetune(tmp_path / str(seed), model=model, out=tmp_path, epochs=1, folds=0)
        model = result.checkpoint
        assert "validation" in result.scores


def test_folds_of_other_labels_are_never_reused(trained, unseen, tmp_path, monkeypatch):
    table = pd.DataFrame({"id": range(8_000_000, 8_000_040), "class": ["a", "b"] * 20})
    settings = {"model": trained("galaxy10").checkpoint, "out": tmp_path, "epochs": 1, "folds": 2, "name": "a"}
    fits = [fit.fit]
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        patch.setattr(fit, "fit", lambda *arguments: fits.pop()(*arguments))  # the second fold fails
        galaxyvote.finetune(unseen, labels=table, **settings)
    with pytest.raises(GalaxyVoteError, match="labels differ"):
        galaxyvote.finetune(unseen, labels=table.assign(**{"class": ["a"] * 20 + ["b"] * 20}), **settings)


@pytest.mark.parametrize("recipe", ["equivariant", "densenet"])
def test_head_only_on_the_same_task_changes_the_last_layer_alone(recipe, trained, votes, tmp_path):
    base = shutil.copy(trained(recipe).checkpoint, tmp_path / "any name.ckpt")
    result = galaxyvote.finetune(votes, model=base, head_only=True, out=tmp_path, epochs=1, validation_split=0.2)
    before, after = checkpoint.read_weights(base), checkpoint.read_weights(result.checkpoint)
    assert 0 < np.abs(before.pop("output")[0] - after.pop("output")[0]).max() < 0.5
    np.testing.assert_equal(before, after)


@pytest.mark.parametrize(("changes", "share"), [({}, 1 / 8), ({"optimizer": "adam", "learning_rate": 4e-4}, 1 / 800)])
def test_fine_tuning_twice_shrinks_the_rate_once_unless_the_user_chose_it(changes, share, trained, votes, tmp_path):
    base, settings = trained("equivariant").checkpoint, {"out": tmp_path, "epochs": 1, "validation_split": 0.2}
    once = galaxyvote.finetune(votes, model=base, **settings, **changes).checkpoint
    twice = galaxyvote.finetune(votes, model=once, **settings).checkpoint
    first, last = (checkpoint.read_card(path).recipe.learning_rate for path in (base, twice))
    assert last == pytest.approx(share * first)


def test_the_networks_shape_cannot_change(trained, votes):
    with pytest.raises(GalaxyVoteError, match="size"):
        galaxyvote.finetune(votes, model=trained("equivariant").checkpoint, size=64)
