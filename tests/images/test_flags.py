import cv2
import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

import galaxyvote
from galaxyvote.images import centring, geometry
from tests.files import galaxies

[GALAXY], _ = galaxies(1, seed=5, side=160)
SKY = np.random.default_rng(0).normal(10, 3, GALAXY.shape).clip(0, 255).astype(np.uint8)


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_a_galaxy_off_centre_is_found_in_every_pose(down, right):
    moved = np.roll(GALAXY, (down, right), (0, 1))
    np.testing.assert_allclose(centring.find(moved).offset * 160, (down, right), atol=1)
    recentred = centring.moved(moved, centring.find(moved).offset)
    for pose in geometry.POSES:
        turned = pose.apply(moved)
        np.testing.assert_array_equal(centring.moved(turned, centring.find(turned).offset), pose.apply(recentred))


@pytest.mark.parametrize("recipe", ["equivariant", "galaxy10"])
def test_every_model_flags_what_its_answer_does_not_show(recipe, trained, capfd):
    pictures = {
        "": GALAXY,
        "no_source": SKY,
        "unresolved": cv2.circle(SKY.copy(), (80, 80), 3, (200, 200, 200), -1),
        "off_centre": np.roll(GALAXY, 12, 1),
        "saturated": cv2.multiply(GALAXY, (4, 4, 4, 0)),
        "unlike_training": np.random.default_rng(0).integers(256, size=GALAXY.shape, dtype=np.uint8),
    }
    table = galaxyvote.load(trained(recipe).checkpoint).predict(list(pictures.values()), catalogue=True)
    assert table["flags"][0] == "" and (table["problem"] == "").all()
    assert all(flag in found for flag, found in zip(pictures, table["flags"], strict=True))
    assert "unresolved 1" in capfd.readouterr().err


def test_fluxes_are_saturated_by_a_flat_top_or_by_their_header(model, tmp_path):
    fluxes = np.sinh(GALAXY[..., 1] / 70) + np.random.default_rng(0).normal(0, 0.01, GALAXY.shape[:2])
    fits.writeto(tmp_path / "a.fits", fluxes, fits.Header({"SATURATE": 2 * fluxes.max()}))
    fits.writeto(tmp_path / "b.fits", fluxes, fits.Header({"SATURATE": 0.9 * fluxes.max()}))
    fits.writeto(tmp_path / "c.fits", np.minimum(fluxes, 0.5 * fluxes.max()))
    assert model.predict(tmp_path, catalogue=True)["flags"].str.contains("saturated").tolist() == [False, True, True]
