"""The packaged Galaxy Zoo campaigns, in their published columns."""

import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, labels
from galaxyvote.labels import LabelOptions
from galaxyvote.models import losses
from tests.files import encoded, galaxies

PICTURES, _ = galaxies(60, seed=23)
SHARED = {
    "disk-edge-on": ("featured-or-disk", "yes no"),
    "edge-on-bulge": ("disk-edge-on yes", "boxy none rounded"),
    "has-spiral-arms": ("disk-edge-on no", "yes no"),
    "spiral-winding": ("has-spiral-arms yes", "tight medium loose"),
}
DR5 = {
    "smooth-or-featured": (None, "smooth featured-or-disk artifact"),
    "how-rounded": ("smooth", "round in-between cigar-shaped"),
    **SHARED,
    "bar": ("disk-edge-on no", "strong weak no"),
    "bulge-size": ("disk-edge-on no", "dominant large moderate small none"),
    "spiral-arm-count": ("has-spiral-arms yes", "1 2 3 4 more-than-4 cant-tell"),
    "merging": (None, "none minor-disturbance major-disturbance merger"),
}
DR12 = DR5 | {
    "how-rounded": ("smooth", "completely in-between cigar-shaped"),
    "bar": ("disk-edge-on no", "yes no"),
    "bulge-size": ("disk-edge-on no", "dominant obvious none"),
    "spiral-arm-count": ("has-spiral-arms yes", "1 2 3 4 more-than-4"),
    "merging": (None, "neither tidal-debris both merger"),
}
EUCLID = DR5 | {
    "smooth-or-featured": (None, "smooth featured-or-disk problem"),
    "clumps": ("disk-edge-on no", "yes no"),
    "problem": ("problem", "star artifact zoom"),
    "artifact": ("problem artifact", "satellite scattered diffraction ray saturation other ghost"),
}
PUBLISHED = [(DR12, "-dr12"), (DR5, "-dr5"), (DR5, "-dr8"), (EUCLID, "-euclid"), (DR5, ""), (EUCLID, "")]


def counts(questions, suffix, voters=40):
    """Random votes, with the other columns that Hugging Face's shards have."""
    rng, table = np.random.default_rng(0), {}
    for question, (after, answers) in questions.items():
        parent, _, answer = (after or "").rpartition(" ")
        asked = table[f"{parent or 'smooth-or-featured'}{suffix}_{answer}"] if after else np.broadcast_to(voters, 60)
        votes = rng.multinomial(asked, rng.dirichlet(np.ones(len(answers.split()))))
        for name, column in zip(answers.split(), votes.T, strict=True):
            table[f"{question}{suffix}_{name}"] = column
            table[f"{question}{suffix}_{name}_fraction"] = column / np.maximum(asked, 1)
        table[f"{question}{suffix}_total-votes"] = asked
    return pd.DataFrame(table)


def shard(path, *tables):
    images = [{"bytes": encoded(picture), "path": None} for picture in PICTURES]
    first = pd.DataFrame({"image": images, "id_str": [f"g{row}" for row in range(60)], "ra": 1.5, "dec": 2.5})
    pd.concat([first, *tables], axis=1).to_parquet(path / "train-00000-of-00001.parquet")
    return path


@pytest.mark.parametrize(("questions", "suffix"), PUBLISHED)
def test_each_is_recognised_with_every_answer(questions, suffix, tmp_path):
    table = counts(questions, suffix)
    dataset = labels.find(shard(tmp_path, table))
    assert len(dataset.task.columns) == sum(len(answers.split()) for _, answers in questions.values())
    expected = table[f"spiral-winding{suffix}_loose"] / 40
    np.testing.assert_allclose(dataset.targets[:, dataset.task.names.index("winding_loose")], expected, atol=1e-6)


@pytest.mark.parametrize(("questions", "suffix"), PUBLISHED[:4])
def test_each_trains_predicts_and_evaluates_with_no_toml(questions, suffix, trained, tmp_path, command):
    data, epochs = shard(tmp_path, counts(questions, suffix)), {"epochs": 1} if suffix == "-euclid" else {}
    base = trained("equivariant").checkpoint
    result = galaxyvote.finetune(data, model=base, out=tmp_path / ".out", validation_split=0.4, **epochs)
    assert galaxyvote.load(result.checkpoint).evaluate(data).score.galaxies == 24
    table = tmp_path / ".out/said.csv"
    assert command("predict", data, "--model", result.checkpoint, "--catalogue", "-o", table)[0] == 0
    assert pd.read_csv(table)["description"].notna().all()
    assert command("report", table, "-o", tmp_path / ".out/report.html")[0] == 0


def test_a_shared_question_starts_from_the_bases_answer(trained, model, tmp_path):
    base = model.predict(PICTURES, catalogue=True, framing="none", views=1)
    table = pd.DataFrame(0, range(60), counts(DR5, "-dr5").filter(regex="^(smooth|disk|bar)[^_]*_[^_]*$").columns)
    table[["smooth-or-featured-dr5_smooth", "smooth-or-featured-dr5_featured-or-disk"]] = 1  # nobody said more
    data, start = shard(tmp_path, table), trained("equivariant").checkpoint
    result = galaxyvote.finetune(data, model=start, head_only=True, out=tmp_path / ".out")
    said = galaxyvote.load(result.checkpoint).predict(PICTURES, catalogue=True, framing="none", views=1)
    np.testing.assert_allclose(said["edge_on_yes"], base["edge_on_yes"], atol=1e-3)
    np.testing.assert_allclose(said["bar_strong"] + said["bar_weak"], base["bar_yes"], atol=1e-3)


def test_a_file_of_several_campaigns_is_a_question_unless_only_one_has_votes(tmp_path):
    assert len(labels.find(shard(tmp_path, counts(DR12, "-dr12"), counts(DR5, "-dr5", 0))).task.columns) == 30
    shard(tmp_path, counts(DR12, "-dr12"), counts(DR5, "-dr5"))
    with pytest.raises(GalaxyVoteError, match=r"decals-dr12, decals-dr5\. Choose with --tree"):
        labels.find(tmp_path)
    assert len(labels.find(tmp_path, LabelOptions(tree="decals-dr5").checked()).task.columns) == 34


def test_forty_volunteers_weigh_more_than_three(tmp_path):
    dataset = labels.find(shard(tmp_path, counts(DR5, "-dr5", np.array([3, 40] * 30))))
    np.testing.assert_allclose(dataset.confidence[1] / dataset.confidence[0], (40 / 48) / (3 / 11), rtol=1e-5)
    targets = np.hstack([dataset.targets, dataset.confidence])
    few, many = np.array(losses.squared_error(targets[:2], dataset.targets[:2] + 0.1))
    assert many / few == pytest.approx((40 / 48) / (3 / 11), rel=1e-3)
