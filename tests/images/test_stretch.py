"""The default stretch, which needs no unit."""

import cv2
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import sources
from galaxyvote.images import filters
from tests.files import galaxies, read

SIDE = 120
[PICTURE], _ = galaxies(1, seed=5, side=SIDE)
CUBE = np.sinh(PICTURE[::-1, :, ::-1].transpose(2, 0, 1) / 70)  # blue to red, with the bottom row first


def write(folder, planes, **keywords):
    """One file for each {name: values}."""
    folder.mkdir(exist_ok=True)
    for name, values in planes.items():
        fits.writeto(folder / f"{name}.fits", values, fits.Header(keywords), overwrite=True)
    return folder


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return read(write(tmp_path_factory.mktemp("plain"), {"a": CUBE}, BANDS="grz"), SIDE)


def test_the_picture_is_upright_with_a_dark_sky_and_a_bright_red_core(plain):
    assert np.corrcoef(plain.ravel(), PICTURE.ravel())[0, 1] > 0.9
    red, green, blue = plain[SIDE // 2, SIDE // 2]
    assert np.median(plain) < 10 and red > green > blue and red > 200


@given(st.lists(st.floats(-20, 6), min_size=3, max_size=3), st.lists(st.floats(-100, 100), min_size=3, max_size=3))
def test_no_unit_or_sky_level_moves_an_answer(shipped, tmp_path_factory, powers, skies):
    changed = (CUBE + np.reshape(skies, (3, 1, 1))) * 10 ** np.reshape(powers, (3, 1, 1))
    folder = write(tmp_path_factory.mktemp("units"), {"a": CUBE, "b": changed.astype(np.float32)}, BANDS="grz")
    assert np.ptp(shipped.predict(folder).iloc[:, 1:].to_numpy(), axis=0).max() < 0.02


@pytest.mark.parametrize(
    "names",
    [
        "a_G a_R a_Z",
        "frame-g-001-2 frame-r-001-2 frame-i-001-2",
        "calexp-HSC-G-9813 calexp-HSC-I2-9813 calexp-HSC-Y-9813",
        "a_f814w_drz a_f160w_drz a_f444w_drz",
        "stk.g.unconv stk.r.unconv stk.y.unconv",
    ],
)
def test_bands_are_found_in_file_names_and_ordered_by_wavelength(names, plain, tmp_path):
    write(tmp_path, {**dict(zip(names.split(), CUBE, strict=True)), f"{names.split()[0]}_wht": np.ones((SIDE, SIDE))})
    np.testing.assert_array_equal(read(tmp_path, SIDE), plain)


def test_bands_are_found_in_headers_or_else_taken_from_blue_to_red(plain, tmp_path):
    hdus = [
        fits.ImageHDU(CUBE[row], fits.Header({"FILTER": name}))
        for row, name in [(2, "i.00000"), (0, "HSC-G"), (1, "R")]
    ]
    fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(tmp_path / "a.fits")
    np.testing.assert_array_equal(read(tmp_path, SIDE), plain)
    np.testing.assert_array_equal(read(write(tmp_path, {"a": CUBE}), SIDE), plain)
    np.testing.assert_array_equal(read(write(tmp_path, {"a": CUBE[::-1]}), SIDE, bands="F444W,F200W,F606W"), plain)


def test_hubbles_and_webbs_filters_fall_in_order():
    names = ["f275w", "f435w", "f814w", "f090w", "f105w", "f200w", "f277w", "f444w", "f1000w"]
    assert sorted(set(names), key=filters.wavelength) == names


def test_lettered_galaxies_are_not_taken_for_bands(tmp_path):
    assert len(sources.find(write(tmp_path, {f"pair_{letter}": CUBE for letter in "abcdefghi"})).cutouts) == 9


@pytest.mark.parametrize("planes", [[1], [0, 2], [0, 1, 1, 2], [0, 0, 1, 2, 2]])
def test_any_number_of_bands_gives_a_like_picture(planes, plain, tmp_path):
    assert abs(read(write(tmp_path, {"a": CUBE[planes]}), SIDE).astype(int) - plain).mean() < 5


def on_a_grid(side, scale, shift=0):
    grid = WCS(naxis=2)
    grid.wcs.ctype, grid.wcs.crval, grid.wcs.cdelt = ["RA---TAN", "DEC--TAN"], [150, 2], [-scale, scale]
    grid.wcs.crpix = [(side + 1) / 2 + shift] * 2
    return dict(grid.to_header())


@pytest.mark.parametrize("red", ["coarser", "shifted", "aligned already, under its frame's WCS"])
def test_bands_are_aligned_by_their_wcs_where_the_pixels_bear_it_out(red, plain, tmp_path):
    write(tmp_path, {"a_g": CUBE[0], "a_r": CUBE[1]}, **on_a_grid(SIDE, 1e-4))
    if red == "coarser":
        write(tmp_path, {"a_z": cv2.resize(CUBE[2], (60, 60), interpolation=cv2.INTER_AREA)}, **on_a_grid(60, 2e-4))
    else:
        write(tmp_path, {"a_z": np.roll(CUBE[2], 7 * (red == "shifted"), (0, 1))}, **on_a_grid(SIDE, 1e-4, shift=7))
    reds = (pixels[40:80, 40:80, 0].ravel() for pixels in (read(tmp_path, SIDE), plain))
    assert np.corrcoef(*reds)[0, 1] > 0.97


def test_empty_sky_is_flagged(shipped, tmp_path):
    sky = np.random.default_rng(0).normal(1000, 5, CUBE.shape)
    assert "no_source" in shipped.predict(write(tmp_path, {"a": sky}), catalogue=True)["flags"].item()


DESCRIPTIONS = {
    "legacy/spiral.fits": "spiral",
    "legacy/smooth.fits": "smooth, elongated",
    "des": "spiral, two arms",
    "sdss": "spiral, two arms",
    "hsc": "spiral, two arms",
    "hst": "spiral",
    "jwst": "elongated",
    "splus": "smooth",
    "splus-sky": "star or artifact",
    "efigi/PGC0000212*": "edge-on",
    "efigi/PGC0000635*": "barred",
    "efigi/PGC0000963*": "spiral",
}


@pytest.mark.parametrize("place", DESCRIPTIONS)
def test_real_telescopes_files_need_no_options(place, shipped, real):
    said = shipped.predict(sorted((real / "fits").glob(place)), catalogue=True)
    assert DESCRIPTIONS[place] in said["description"].item()


def test_two_surveys_and_each_of_their_bands_agree_on_one_galaxy(shipped, real):
    places = [real / "fits/des", real / "fits/sdss", *real.glob("fits/des/*"), *real.glob("fits/sdss/*")]
    columns = ["shape_smooth", "edge_on_yes", "spiral_yes"]
    assert np.ptp([shipped.predict(place, catalogue=True)[columns].iloc[0] for place in places], axis=0).max() < 0.15
