import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint


def test_a_rare_class_is_cross_validated_and_found_by_a_model_that_stays_symmetric(trained, votes, picture, tmp_path):
    table = pd.read_csv(votes / "solutions.csv")
    table["kind"] = np.where(table["Class7.3"].rank(ascending=False) <= 12, "cigar", "other")
    table[["GalaxyID", "kind"]].to_csv(tmp_path / "kinds.csv", index=False)
    base = trained("equivariant").checkpoint
    result = galaxyvote.finetune(votes, labels=tmp_path / "kinds.csv", model=base, out=tmp_path, folds=3)
    assert all(words in result.summary for words in ("Cross-validated", "average precision", "completeness", "p > 0.9"))
    held_out = pd.read_csv(result.logs / "validation.csv")
    assert len(held_out) == 120
    assert (held_out["cigar"] > 0.5)[held_out["true cigar"] == 1].mean() >= 0.5
    answers = galaxyvote.load(result.checkpoint).predict([picture, np.rot90(picture)], views=1)
    assert answers["cigar"][0] == pytest.approx(answers["cigar"][1], abs=1e-4)


@pytest.mark.parametrize("recipe", ["equivariant", "densenet"])
def test_head_only_on_the_same_task_changes_the_last_layer_alone(recipe, trained, votes, tmp_path):
    base = trained(recipe).checkpoint
    result = galaxyvote.finetune(votes, model=base, head_only=True, out=tmp_path, epochs=1, validation_split=0.2)
    before, after = checkpoint.read_weights(base), checkpoint.read_weights(result.checkpoint)
    assert 0 < np.abs(before.pop("output")[0] - after.pop("output")[0]).max() < 0.05
    np.testing.assert_equal(before, after)


def test_the_networks_shape_cannot_change(trained, votes):
    with pytest.raises(GalaxyVoteError, match="size"):
        galaxyvote.finetune(votes, model=trained("equivariant").checkpoint, size=64)
