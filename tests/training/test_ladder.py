"""Fine-tuning learns no more than its labels bear."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

import galaxyvote
from galaxyvote import checkpoint, labels
from galaxyvote.images import geometry
from galaxyvote.tasks import kinship, links, samples
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import head_fit, ladder
from tests.files import galaxies

PICTURES, VOTES = galaxies(150, seed=21, side=96)
LINKS = [
    links.Softmaxes(GALAXY_ZOO.membership, GALAXY_ZOO.ancestry, 8),
    links.Sigmoids(),
    links.InUnits(np.arange(37), np.full(37, 3)),
]


@given(st.sampled_from(LINKS), st.integers(0, 1000))
def test_a_links_gradient_is_that_of_its_misfit(link, seed):
    logits, targets, weights = np.random.default_rng(seed).random((3, 1, 37))
    measured = approx_fprime(logits[0], lambda it: link.misfit(it[None], targets, weights)[0], 1e-6)
    np.testing.assert_allclose(link.misfit(logits, targets, weights)[1][0], measured, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Ringed", {"oddity_ring": 1}), ("non-barred", {"bar_yes": -1}), ("edgeon", {"edge_on_yes": 1}), ("spring", {})],
)
def test_a_labels_name_finds_the_bases_answer(name, expected):
    signs = kinship.named_answers((name,), GALAXY_ZOO)[:, 0]
    assert {answer: sign for answer, sign in zip(GALAXY_ZOO.names, signs, strict=True) if sign} == expected


def test_few_noisy_labels_keep_the_bases_own_ranking_and_the_run_says_so(trained, model, tmp_path, command):
    base = model.predict(PICTURES)["Class2.1"]
    noisy = base.rank(pct=True)[:20] + np.random.default_rng(0).normal(0, 0.5, 20)
    table = pd.DataFrame({"id": range(20), "class": np.where(noisy > noisy.median(), "edge-on", "other")})
    result = galaxyvote.finetune(PICTURES[:20], labels=table, model=trained("equivariant").checkpoint, out=tmp_path)
    assert "Learnt: a rescaling of the base model's edge_on_yes" in result.summary
    assert "best single answer" in result.summary
    assert galaxyvote.load(result.checkpoint).predict(PICTURES)["edge-on"].corr(base, "spearman") > 0.98
    assert command("report", result.logs, "-o", tmp_path / "report.html")[0] == 0


@pytest.mark.parametrize("recipe", ["equivariant", "galaxy10"])
def test_a_fitted_head_is_stored_as_it_was_fitted_and_can_be_fitted_again(recipe, trained, tmp_path):
    base = trained(recipe).checkpoint
    for column in (0, 3):
        table = pd.DataFrame({"id": range(150), "label": VOTES[:, column]})
        settings = {"model": base, "out": tmp_path, "head_only": True, "validation_split": 0.3}
        result = galaxyvote.finetune(PICTURES, labels=table, **settings)
        history = pd.read_csv(result.logs / "history.csv")
        assert history["val_rmse"].item() == pytest.approx(result.scores["validation"], abs=0.003)
        assert result.scores["validation"] < result.scores["validation_baseline"]
        base = result.checkpoint


def test_the_crop_is_fitted_to_tight_cutouts_and_their_sizes_still_count(trained, tmp_path):
    tight = [geometry.central_share(picture, 0.4) for picture in PICTURES[:40]]
    table = pd.DataFrame({"id": range(40), "class": ["a", "b"] * 20})
    settings = {"labels": table, "model": trained("equivariant").checkpoint, "out": tmp_path, "head_only": True}
    card = checkpoint.read_card(galaxyvote.finetune(tight, **settings).checkpoint)
    assert card.recipe.crop > 0.8 and card.preprocessing.framing is None
    assert checkpoint.read_card(galaxyvote.finetune(tight, crop=0.6, **settings).checkpoint).recipe.crop == 0.6


def test_twenty_real_ring_labels_do_no_harm(shipped, real, tmp_path):
    table, test = pd.read_csv(real / "rings/train/labels.csv"), labels.find(real / "rings/test")
    few = table.groupby("class").sample(10, random_state=0)
    tuned = galaxyvote.load(galaxyvote.finetune(real / "rings/train", labels=few, out=tmp_path).checkpoint)
    before, after = (
        samples.auc(test.targets[:, 1] > 0, it.predict(real / "rings/test").set_index("GalaxyID")[name][test.ids])
        for it, name in ((shipped, "Class8.1"), (tuned, "ring"))
    )
    assert after > before - 0.03


@pytest.mark.parametrize(("standard_errors", "chosen"), [(0.5, [0, 1]), (1.5, [0, 2]), (2.5, [2, 2])])
def test_an_answer_that_the_labels_name_takes_more_evidence_to_leave(standard_errors, chosen):
    rungs = [head_fit.NAMED, head_fit.PICKED, head_fit.Rung(1)]
    gains = np.tile([1, -1], 50) + standard_errors / 10
    found = [ladder.lowest_unbeaten({first: 5 + gains, rungs[2]: np.full(100, 5)}) for first in rungs[:2]]
    assert list(map(rungs.index, found)) == chosen


@pytest.mark.parametrize(("settings", "keeps_the_best"), [({}, False), ({"epochs": 1}, True)])
def test_a_lucky_epoch_is_not_kept_unless_the_user_set_the_epochs(settings, keeps_the_best, trained, tmp_path):
    table = pd.DataFrame({"id": range(60), "label": VOTES[:60, 0]})
    settings = {**settings, "model": trained("equivariant").checkpoint, "out": tmp_path, "validation_split": 0.3}
    result = galaxyvote.finetune(PICTURES[:60], labels=table, **settings)
    assert checkpoint.read_card(result.checkpoint).recipe.checkpoint.save_best_only == keeps_the_best
