import numpy as np
import pytest

from galaxyvote.tasks import intervals, scores
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.votes import GALAXY_ZOO


def test_rmse_is_over_all_known_values_and_lies_in_its_interval():
    targets = np.array([[0.0, np.nan], [1.0, 0.5], [0.2, 0.2]])
    score = scores.rmse_score(targets, np.full((3, 2), 0.2))
    assert score.value == pytest.approx(np.sqrt((0.04 + 0.64 + 0.09) / 5))
    assert score.low < score.value < score.high


def test_never_a_ring_is_accurate_but_finds_nothing():
    task = Classes(("other", "ring"))
    targets, predictions = task.one_hot(["ring"] * 20 + ["other"] * 380), np.tile([0.95, 0.05], (400, 1))
    ring = task.details(targets, predictions).iloc[1]
    assert task.score_with_interval(targets, predictions).value == 0.95
    assert (ring["completeness"].value, ring["average precision"]) == pytest.approx((0, 0.05))


def test_twenty_out_of_twenty_does_not_claim_certainty():
    assert scores.share_score(np.ones(20, bool)).low < 0.9


def test_intervals_cover_nine_in_ten_new_polls_and_reach_the_ends():
    rng = np.random.default_rng(0)
    chances = GALAXY_ZOO.fractions(rng.gamma(0.5, size=(4000, 37)) + 1e-3)
    predictions = GALAXY_ZOO.scale(chances)
    polls = GALAXY_ZOO.scale(GALAXY_ZOO.fractions(rng.poisson(40 * chances).astype(float)))
    widths = intervals.calibrate(GALAXY_ZOO, polls[:2000], predictions[:2000])
    assert np.nanmean(intervals.covered(GALAXY_ZOO, polls[2000:], predictions[2000:], widths)) == pytest.approx(
        0.9, abs=0.015
    )
    low, high = intervals.bounds(GALAXY_ZOO, predictions, widths)
    assert (low.min(), high.max()) == (0, 1)
    split, clear = abs(chances[:, 0] - 0.5) < 0.1, chances[:, 0] < 0.05
    assert (high - low)[split, 0].min() > (high - low)[clear, 0].max()


def test_resampling_a_survey_in_groups_gives_the_same_interval(monkeypatch):
    targets = np.random.default_rng(0).beta(0.5, 3, (4000, 2))
    whole = scores.rmse_score(targets, 0 * targets)
    monkeypatch.setattr(scores, "MAX_DRAWN", 700)
    grouped = scores.rmse_score(targets, 0 * targets)
    assert grouped.galaxies == 4000 and 0.85 < (grouped.high - grouped.low) / (whole.high - whole.low) < 1.15
