"""The shipped model, on real galaxies."""

import shutil

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from galaxyvote import checkpoint, labels
from galaxyvote.images import framing, geometry
from galaxyvote.tasks import scores
from galaxyvote.tasks.votes import GALAXY_ZOO


@pytest.fixture(scope="module")
def jpegs(real):
    return sorted((real / "galaxy-zoo-test/images").iterdir())[:150]


def votes_of(table):
    return table[list(GALAXY_ZOO.columns)].to_numpy()


def rgb(paths):
    return [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in paths]


def test_it_fits_in_the_package_and_has_its_intervals():
    assert checkpoint.SHIPPED.stat().st_size <= 5_000_000
    assert checkpoint.read_card(checkpoint.SHIPPED).interval_widths


def test_it_scores_as_its_card_says_on_galaxies_that_it_never_saw(shipped, real):
    evaluation = shipped.evaluate(real / "galaxy-zoo-test")
    assert evaluation.seen == 0
    assert f"{evaluation.score.value:.4f}" in (checkpoint.SHIPPED.parents[1] / "docs/model-card.md").read_text()


def test_it_is_symmetric_and_follows_the_tree(shipped, jpegs):
    upright = rgb(jpegs[:50])
    answers = votes_of(shipped.predict(upright))
    for turn in (np.rot90, np.fliplr):
        np.testing.assert_allclose(votes_of(shipped.predict(list(map(turn, upright)))), answers, atol=1e-4)
    np.testing.assert_allclose(GALAXY_ZOO.totals(answers), GALAXY_ZOO.reach(answers), atol=1e-5)


def test_plain_keras_agrees_with_one_view(shipped, jpegs):
    stock = checkpoint.load_network(checkpoint.SHIPPED)
    resized = [cv2.resize(picture, stock.input_shape[1:3], interpolation=cv2.INTER_AREA) for picture in rgb(jpegs)]
    unframed = votes_of(shipped.predict(jpegs, framing="none"))
    assert scores.rmse(stock.predict(np.array(resized), verbose=0), unframed) < 0.003


def test_other_formats_give_the_jpegs_answer(shipped, jpegs, tmp_path):
    bgr = cv2.imread(jpegs[0])
    cv2.imwrite(tmp_path / "deep.tif", bgr.astype(np.uint16) * 257)
    cv2.imwrite(tmp_path / "alpha.png", cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA))
    cv2.imwrite(tmp_path / "wide.png", np.pad(bgr, ((0, 0), (50, 50), (0, 0))))
    shutil.make_archive(tmp_path / "zipped", "zip", jpegs[0].parent, jpegs[0].name)
    answers = votes_of(shipped.predict(tmp_path))
    np.testing.assert_allclose(answers, votes_of(shipped.predict(jpegs[0])).repeat(4, axis=0), atol=0.002)


def test_other_framing_costs_it_little(shipped, real):
    found = labels.find(real / "galaxy-zoo-test").take(np.arange(300))
    whole = rgb(cutout.origin for cutout in found.cutouts)

    def error(change):
        return scores.rmse(found.targets, votes_of(shipped.predict(list(map(change, whole)), views=1)))

    untouched = error(lambda picture: picture)
    assert error(lambda picture: geometry.central_square(picture, 254)) < untouched + 0.01
    assert error(lambda picture: framing.zoomed(picture, 1 / 1.6, 424)) < untouched + 0.01


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY),
        lambda picture: picture // 2,
        lambda picture: cv2.add(picture, picture),
        lambda picture: np.roll(picture, (12, -16), (0, 1)),
    ],
    ids=["grey", "dim", "bright", "off centre"],
)
def test_other_colours_and_centres_cost_it_little(change, shipped, real):
    found = labels.find(real / "galaxy-zoo-test").take(np.arange(300))
    whole = rgb(cutout.origin for cutout in found.cutouts)
    untouched, changed = (votes_of(shipped.predict(pictures)) for pictures in (whole, list(map(change, whole))))
    assert scores.rmse(found.targets, changed) < scores.rmse(found.targets, untouched) + 0.004


def test_stars_and_empty_sky_are_artifacts_and_faint_galaxies_are_not(shipped, jpegs, real):
    noise = np.random.default_rng(0).standard_normal((424, 424, 3))
    skies = [10 + 3 * noise, 10 + 12 * noise, 2 + 1.2 * noise]  # the last is as dark as a mask
    sky = shipped.predict([sky.clip(0).astype(np.uint8) for sky in skies], catalogue=True)
    assert (sky["shape_artifact"] > 0.5).all() and sky["flags"].str.contains("no_source").all()
    assert (shipped.predict(real / "not-galaxies/test")["Class1.3"] > 0.5).mean() >= 0.95
    assert (shipped.predict([picture // 3 for picture in rgb(jpegs)])["Class1.3"] < 0.5).all()


def test_on_a_real_tile_it_tells_the_spirals_from_the_stars_and_the_sky(shipped, real):
    tile = real / "fits/sdss-tile"
    said = shipped.predict(tile / "positions.csv", tiles=tile, catalogue=True)
    galaxies = said["GalaxyID"].str.startswith("NGC")
    assert ((said["shape_artifact"] < 0.5) == galaxies).all()
    assert said["description"][galaxies].str.contains("spiral").all()


def test_it_finds_edge_on_galaxies_in_another_survey(shipped, real):
    paths = sorted((real / "galaxy10/test").glob("*/*.jpg"))
    assert roc_auc_score(["Edge_On" in path.parent.name for path in paths], shipped.predict(paths)["Class2.1"]) > 0.95
