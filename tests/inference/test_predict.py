import cv2
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from PIL import Image

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint, files, tables
from galaxyvote.backend import keras
from galaxyvote.images import framing, geometry
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.votes import GALAXY_ZOO
from tests.files import save


def values(table):
    return table.select_dtypes("number").to_numpy()


@pytest.mark.parametrize("recipe", ["equivariant", "convnet", "galaxy10"])
def test_turning_or_mirroring_a_picture_changes_no_answer(recipe, trained, picture):
    turned = [picture, np.rot90(picture), picture[::-1], picture.swapaxes(0, 1)]
    assert np.ptp(values(galaxyvote.load(trained(recipe).checkpoint).predict(turned)), axis=0).max() < 1e-4


def test_paths_and_arrays_give_the_same_submission(model, votes):
    path = votes / "images/9000001.jpg"
    table = model.predict(path)
    assert list(table) == ["GalaxyID", *GALAXY_ZOO.columns] and table["GalaxyID"].item() == "9000001"
    np.testing.assert_allclose(values(model.predict(cv2.imread(path, cv2.IMREAD_COLOR_RGB))), values(table), atol=1e-3)


def test_an_ensemble_is_the_mean_of_its_members(trained, votes):
    paths = [trained(name).checkpoint for name in ("equivariant", "densenet")]
    each = [values(galaxyvote.load(path).predict(votes)) for path in paths]
    np.testing.assert_allclose(values(galaxyvote.load(*paths).predict(votes)), np.mean(each, axis=0), atol=1e-6)
    with pytest.raises(GalaxyVoteError, match="different questions"):
        galaxyvote.load(paths[0], trained("galaxy10").checkpoint)


def test_the_catalogue_is_per_question_and_carries_the_inputs_columns(model, trained, copied):
    rows = ["objid,RA,Dec,zoom,file", "587722981736120347,10.5,-3.25,x,images/9000001.jpg", "7,1,2,y,gone.jpg"]
    (copied / "survey.csv").write_text("\n".join(rows))
    good, gone = model.predict(copied / "survey.csv", catalogue=True).to_dict("records")
    plain = model.predict(copied / "images/9000001.jpg").iloc[0]
    assert good["bar_yes"] == pytest.approx(plain["Class3.1"] / plain["Class2.2"], abs=1e-4)
    assert good["bar_asked"] == pytest.approx(plain["Class2.2"], abs=1e-5)
    assert 0 <= good["bar_yes_low"] < good["bar_yes"] < good["bar_yes_high"] <= 1
    assert [good[name] for name in ("GalaxyID", "RA", "Dec", "input_zoom")] == ["587722981736120347", 10.5, -3.25, "x"]
    assert good["model_sha256"] == files.sha256(trained("equivariant").checkpoint)
    assert good["description"] and not good["problem"]
    assert np.isnan([gone["bar_yes"], gone["shape_asked"]]).all() and "No such file" in gone["problem"]


def test_a_small_galaxy_is_reframed_by_its_measured_or_listed_radius(shipped, picture, tmp_path):
    cv2.imwrite(tmp_path / "a.png", framing.zoomed(picture, 0.3, 500)[..., ::-1])
    measured = shipped.predict(tmp_path, catalogue=True).iloc[0]
    assert measured["zoom"] > 2
    assert shipped.predict(tmp_path, catalogue=True, framing="none")["zoom"].item() == 1
    pd.DataFrame({"file": ["a.png"], "r90": measured["radius_px"] * 0.262}).to_csv(tmp_path / "a.csv")
    listed = shipped.predict(tmp_path / "a.csv", catalogue=True, radius_column="r90", pixel_scale=0.262).iloc[0]
    assert listed["zoom"] == pytest.approx(measured["zoom"], rel=0.01)


def test_a_turned_copy_is_the_most_similar_galaxy(model, copied):
    cv2.imwrite(copied / "twin.png", np.rot90(cv2.imread(copied / "images/9000004.jpg")))
    nearest = model.similar(copied, like="9000004", count=3)
    assert len(nearest) == 3 and nearest["GalaxyID"][0] == "twin"
    assert model.embed(copied).shape == (121, 257)


def test_several_examples_all_count(model, unseen):
    ids = ["8000001", "8000002"]
    each = [model.similar(unseen, like=name, count=200).set_index("GalaxyID")["similarity"] for name in ids]
    both = model.similar(unseen, like=ids, count=200).set_index("GalaxyID")["similarity"]
    assert len(both) == 118
    np.testing.assert_allclose(both, ((each[0] + each[1]) / 2)[both.index], atol=1e-5)


def test_evaluate_leaves_out_training_galaxies_and_splits_by_a_column(model, trained, copied):
    table = pd.read_csv(copied / "solutions.csv").assign(redshift=np.arange(120) / 500)
    table.to_csv(copied / "solutions.csv", index=False)
    evaluation = model.evaluate(copied, by="redshift")
    assert evaluation.seen == 90 and "90 galaxies were in the model's training set" in str(evaluation)
    assert evaluation.groups["galaxies"].tolist() == [8, 7, 7, 8]
    assert len(evaluation.details) == 11
    assert evaluation.score.value == pytest.approx(trained("equivariant").scores["validation"], abs=1e-3)


def test_the_zoom_in_the_catalogue_is_the_one_that_was_applied(shipped, picture, tmp_path):
    cv2.imwrite(tmp_path / "a.png", picture)
    table = pd.DataFrame({"id": ["tiny", "small"], "file": tmp_path / "a.png", "r90": [0.5, 2.0]})
    answers = shipped.predict(table, catalogue=True, radius_column="r90")
    assert answers["zoom"].tolist() == [6, 6] and np.ptp(answers["bar_yes"]) < 1e-5


@pytest.mark.parametrize("recipe", ["convnet", "galaxy10"])
def test_the_answer_is_the_mean_over_the_eight_symmetries_of_red_green_and_blue(recipe, trained, picture):
    stock = checkpoint.load_network(trained(recipe).checkpoint)
    cutout = geometry.resize(np.roll(picture, 12, axis=0), stock.input_shape[1])
    each = np.array(stock(np.array([np.rot90(it, turns) for it in (cutout, cutout[::-1]) for turns in range(4)])))
    model = galaxyvote.load(trained(recipe).checkpoint)
    np.testing.assert_allclose(values(model.predict(cutout))[0], each.mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(values(model.predict(cutout, views=1))[0], each[0], atol=1e-5)
    assert abs(each[0] - each.mean(axis=0)).max() > 1e-4  # or a missing average would pass
    assert abs(each[0] - np.array(stock(cutout[None, ..., ::-1]))[0]).max() > 1e-4  # or swapped colours would


def test_every_python_form_of_a_picture_or_a_catalogue_gives_the_same_answer(model, picture, tmp_path):
    path = save(tmp_path / "a.png", picture)
    first = picture.transpose(2, 0, 1)
    forms = [first, first[None], picture / 255, Image.open(path), [Image.fromarray(picture)], iter([path])]
    forms += [keras.ops.convert_to_tensor(picture), pd.Series([str(path)]), pd.DataFrame({"file": [path]})]
    for form in (*forms, Table({"id": [7], "file": [str(path)]})):
        np.testing.assert_allclose(values(model.predict(form)), values(model.predict(picture)), atol=1e-6)
    with pytest.raises(GalaxyVoteError, match="four grey pictures or one"):
        model.predict(np.zeros((4, 32, 32), np.uint8))


@pytest.mark.parametrize("name", ["problem", "Zoom", "class"])
def test_a_class_with_the_name_of_one_of_our_columns_keeps_its_probability(name):
    task = Classes((name, "ring"))
    table = task.table(np.array([[0.75, 0.25]], np.float32)).assign(problem="")
    assert table.to_dict("records") == [{"class": name, f"p_{name}": 0.75, "ring": 0.25, "problem": ""}]
    assert Classes.of_predictions(tables.from_memory(table)) == task


def test_save_inputs_shows_the_crop_that_the_network_saw(trained, votes, tmp_path, command):
    path = votes / "images/9000001.jpg"
    command("predict", path, "--model", trained("convnet").checkpoint, "--save-inputs", tmp_path)
    [saved] = tmp_path.iterdir()
    np.testing.assert_allclose(
        cv2.imread(saved),
        geometry.central_square(cv2.resize(cv2.imread(path), (40, 40), interpolation=cv2.INTER_AREA), 16),
        atol=3,
    )
