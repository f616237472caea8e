import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, tasks
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.descriptions import describe
from galaxyvote.tasks.tree import Question
from galaxyvote.tasks.votes import GALAXY_ZOO, VoteTree

PARENTS = {2: "1.2", 3: "2.2", 4: "2.2", 5: "2.2", 7: "1.1", 8: "6.1", 9: "2.1", 10: "4.1", 11: "4.1"}


@given(st.integers(0, 2**32 - 1))
def test_scaled_answers_sum_to_the_parent_that_kaggle_gives_them(seed):
    fractions = GALAXY_ZOO.fractions(np.random.default_rng(seed).random((1, 37)))
    scaled = GALAXY_ZOO.scale(fractions)
    named = dict(zip(GALAXY_ZOO.columns, scaled[0], strict=True))
    for question in range(1, 12):
        total = sum(value for name, value in named.items() if name.startswith(f"Class{question}."))
        assert total == pytest.approx(named[f"Class{PARENTS[question]}"] if question in PARENTS else 1)
    np.testing.assert_allclose(GALAXY_ZOO.fractions(scaled), fractions)


@pytest.mark.parametrize("task", [GALAXY_ZOO, Classes(("b", "a"))])
def test_a_task_survives_json(task):
    assert tasks.from_json(json.loads(json.dumps(task.to_json()))) == task


def test_a_question_must_follow_an_earlier_answer():
    with pytest.raises(GalaxyVoteError, match="no earlier answer"):
        VoteTree((Question("bar", ("yes", "no"), after="disc_yes"),), ("a", "b"))


@pytest.mark.parametrize(
    ("majorities", "words"),
    [
        ("shape_featured edge_on_no bar_yes spiral_yes arms_2", "barred spiral, two arms"),
        ("shape_featured edge_on_yes bar_yes bulge_shape_boxy", "edge-on disc, boxy bulge"),
        ("shape_smooth roundness_round spiral_yes odd_yes oddity_merger", "smooth, round, merger"),
        ("bar_yes spiral_yes", "uncertain"),
    ],
)
def test_a_description_uses_only_answers_that_a_majority_reached(majorities, words):
    assert describe(
        GALAXY_ZOO, np.array([[0.8 if name in majorities.split() else 0.2 for name in GALAXY_ZOO.names]])
    ) == [words]
