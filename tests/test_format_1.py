"""What version 0.2.0 stored still opens, with the same answers. stored/write_format_1.py made the files."""

import json
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint, files, format_1
from tests.files import save

SMALL = {"size": 16, "crop": 0.5, "epochs": 3, "batch_size": 8}
CONVNET = {"width": 1, "dropout": 0.02, "epochs": 20, "learning_rate": 0.003}
FINISHED = {
    "convnet": {"data": "votes", **CONVNET},
    "densenet": {"data": "votes", "width": 2, "depth": 10},
    "galaxy10": {"data": "classes", "width": 2},
}


@pytest.fixture(autouse=True)
def names(tmp_path, monkeypatch):
    """Unpacks the files into the current folder, and gives the name of each recipe's finished run."""
    with tarfile.open(Path(__file__).with_name("stored") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GALAXYVOTE_PRECISION", "float32")
    return json.loads(Path("answers/names.json").read_text())


def assert_answers_as_stored(path, images, name, tolerance=1e-5, skipped=()):
    stored = pd.read_csv(f"answers/{name}.csv", dtype={"GalaxyID": "str"}).drop(list(skipped))
    assert stored.select_dtypes("number").std().max() > 10 * tolerance  # or any answers would pass
    said = galaxyvote.load(path).predict(images).drop(list(skipped))
    pd.testing.assert_frame_equal(said, stored, check_dtype=False, atol=tolerance)


@pytest.mark.parametrize("recipe", FINISHED)
def test_a_finished_run_is_found_by_its_settings_and_answers_and_reports_as_before(recipe, names, command):
    before = {path: files.sha256(path) for path in Path("checkpoints").iterdir()}
    result = galaxyvote.train(recipe, **SMALL | FINISHED[recipe])
    assert result.logs.name == names[recipe]
    assert before == {path: files.sha256(path) for path in Path("checkpoints").iterdir()}
    assert_answers_as_stored(result.checkpoint, "votes", recipe, 1e-6)
    assert command("report", result.logs)[0] == 0
    assert f"{result.scores['validation']:.4f}" in Path("report.html").read_text()
    assert "data:image/jpeg" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("recipe", "settings"), [("convnet", CONVNET | {"seed": 1}), ("equivariant", {"width": 4, "dropout": 0.2})]
)
def test_an_interrupted_run_continues_to_the_answers_of_an_uninterrupted_one(recipe, settings, capfd):
    stored, epochs = set(Path("logs").iterdir()), (SMALL | settings)["epochs"]
    result = galaxyvote.train(recipe, data="votes", **SMALL | settings)
    assert result.logs in stored and f"Continuing after epoch {epochs - 1}." in capfd.readouterr().err
    assert pd.read_csv(result.logs / "history.csv")["epoch"].tolist() == list(range(1, epochs + 1))
    catalogue = galaxyvote.load(result.checkpoint).predict("votes", catalogue=True)
    recentred = catalogue.index[catalogue["flags"].str.contains("off_centre")]  # the run ends in today's format
    assert len(recentred) < 5 and catalogue["description"].all()
    assert_answers_as_stored(result.checkpoint, "votes", f"{recipe}-continued", 2e-4, recentred)


def test_a_classifier_that_learnt_on_fits_still_gets_the_pixels_that_it_was_trained_on():
    assert_answers_as_stored("checkpoints/fits.h5", "fits", "fits")
    assert galaxyvote.load("checkpoints/fits.h5").evaluate("fits").seen == 16  # by the hash of those pixels
    for path in Path("fits").glob("*/*.fits"):
        fits.setval(path, "MAGZERO", value=27.0)  # which it never heeded
    assert_answers_as_stored("checkpoints/fits.h5", "fits", "fits")


def test_a_stored_fine_tuning_is_found_again_and_can_be_fine_tuned(names):
    base = f"checkpoints/{names['densenet']}.h5"
    assert galaxyvote.finetune("fits", model=base, epochs=30, folds=2, name="fits").scores
    with pytest.raises(GalaxyVoteError, match="epochs was 30, now 2"):
        galaxyvote.finetune("fits", model=base, epochs=2, folds=2, name="fits")
    result = galaxyvote.finetune("fits", model="checkpoints/fits.h5", epochs=1, head_only=True)
    before, after = checkpoint.read_weights(Path("checkpoints/fits.h5")), checkpoint.read_weights(result.checkpoint)
    np.testing.assert_equal(before["stem_conv"], after["stem_conv"])
    assert not result.scores and checkpoint.read_card(result.checkpoint).preprocessing.stretch == "survey-unconverted"


def test_a_fine_tuning_of_the_first_shipped_model_is_found_though_another_ships(names, monkeypatch):
    base = Path(f"checkpoints/{names['densenet']}.h5")  # it stands in for that model, which is too large to store
    monkeypatch.setattr(format_1, "FIRST_SHIPPED", files.sha256(base)[:16])
    monkeypatch.setattr(format_1, "FIRST_SHIPPED_RECIPE", checkpoint.read_card(base).recipe)
    result = galaxyvote.finetune("fits", epochs=30, folds=2, name="fits")
    assert_answers_as_stored(result.checkpoint, "fits", "fits")


def test_its_training_galaxies_are_known_in_another_pose_and_under_another_name(names):
    for path in Path("classes").glob("*/*.png"):
        save(Path("turned", path.parent.name, f"x{path.name}"), np.rot90(cv2.imread(path, cv2.IMREAD_COLOR_RGB)))
    assert galaxyvote.load(f"checkpoints/{names['galaxy10']}.h5").evaluate("turned").seen == 14
