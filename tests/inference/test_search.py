import numpy as np
import pandas as pd
import pytest

from benchmarks.evidence import covers
from galaxyvote import GalaxyVoteError
from galaxyvote.inference.ensemble import Ensemble
from tests.files import galaxies, read


def test_an_example_may_be_an_id_a_file_or_a_picture(model, unseen):
    by_id, path = model.similar(unseen, [8000003], 5), unseen / "images/8000003.jpg"
    for example in (path, str(path), read(path, 64)):
        assert model.similar(unseen, example, 6)["GalaxyID"].tolist() == ["8000003", *by_id["GalaxyID"]]
    with pytest.raises(GalaxyVoteError, match="No galaxy has the id nobody"):
        model.similar(unseen, "nobody")


def test_saved_features_are_not_computed_again(model, trained, copied, command, tmp_path, monkeypatch):
    options = ["--model", trained("equivariant").checkpoint]
    command("embed", copied, *options, "-o", tmp_path / "features.csv")
    expected = model.similar(copied, [9000001, 9000002])
    with monkeypatch.context() as patch:
        patch.delattr(Ensemble, "answer")
        for source in (copied, tmp_path / "features.csv"):
            pd.testing.assert_frame_equal(model.similar(source, [9000001, 9000002]), expected, atol=1e-5)
        assert command("embed", tmp_path / "features.csv", "--unusual", "--count", 3)[1].count("\n") == 4
    (copied / "images/9000005.jpg").write_bytes((copied / "images/9000001.jpg").read_bytes())
    assert model.similar(copied, 9000001, 1)["GalaxyID"].item() == "9000005"


def test_the_most_unusual_is_the_one_that_is_no_galaxy(shipped):
    pictures, _ = galaxies(150, seed=9)
    assert "150" in shipped.unusual([*pictures, 255 - pictures[0]], 2)["GalaxyID"].tolist()


def test_the_evidence_for_a_real_bar_lies_on_it(shipped, real):
    gains = []
    for path in sorted((real / "galaxy10/train/Barred_Spiral_Galaxies").iterdir())[:6]:
        found = shipped.evidence(path, "bar_yes")
        marked, plain = (
            found.values > np.quantile(found.values, 0.95),
            covers(found.picture)["the median at that radius"],
        )
        covered = [np.where(mask[..., None], plain, found.picture) for mask in (marked, np.rot90(marked))]
        by_the_map, turned = shipped.ensemble.predictors[0].answer(np.array(covered, np.float32)[:, None])[:, 5]
        gains.append(turned - by_the_map)
    assert np.mean(gains) > 0.05 and found.overlay().shape == (384, 384, 3)
    with pytest.raises(GalaxyVoteError, match="no answer bars"):
        shipped.evidence(path, "bars")
