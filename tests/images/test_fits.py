import bz2
import tracemalloc
from functools import partial

import cv2
import numpy as np
import pytest
from astropy.io import fits

from galaxyvote.images.preprocessing import Preprocessing
from tests import files

read = partial(files.read, stretch="survey")
HEADER = fits.Header({"BANDS": "grz"})


@pytest.fixture
def cube(picture):
    """g, r and z in nanomaggies, with the bottom row first."""
    return (picture[::-1, :, ::-1].transpose(2, 0, 1) / 300).astype(">f4") ** 2 + 1e-4


@pytest.fixture
def plain(cube, tmp_path_factory):
    """The picture that the plain cube gives."""
    folder = tmp_path_factory.mktemp("plain")
    fits.writeto(folder / "a.fits", cube, HEADER)
    return read(folder)


def test_the_colours_are_the_viewers_and_north_is_up(tmp_path):
    cube = np.full((3, 20, 20), 1e-9, np.float32)
    cube[:, 8:12, 8:12] = 0.05
    cube[:, 0, 0] = 0.01, 0.02, 0.1  # the bottom left corner, in g, r and z
    fits.writeto(tmp_path / "a.fits", cube, HEADER)
    pixels = read(tmp_path, side=20)
    # z, r and g scale to 0.25, 0.098 and 0.09, whose mean is 0.146, and asinh(2.92) / (4.472 x 0.146) is 2.746.
    assert pixels[-1, 0].tolist() == [175, 69, 63]
    assert pixels[0, 0].tolist() == [32, 32, 32]  # the viewer's grey sky


@pytest.mark.parametrize(
    "layout", ["dr10", "compressed", "gzip", "bzip2", "a file each", "--bands", "weights", "masks"]
)
def test_every_layout_gives_the_same_picture(layout, cube, plain, tmp_path):
    path, weight = tmp_path / "a.fits", np.ones_like(cube[0])
    if layout == "gzip":
        fits.writeto(tmp_path / "a.fits.gz", cube, HEADER)
    elif layout == "bzip2":
        with bz2.open(tmp_path / "a.fits.bz2", "wb") as file:
            fits.writeto(file, cube, HEADER)
    elif layout == "dr10":
        fits.writeto(path, cube[[0, 1, 1, 2]], fits.Header({"BANDS": "griz"}))
    elif layout == "compressed":
        packed = fits.CompImageHDU(cube, HEADER, compression_type="GZIP_1", quantize_level=0)
        fits.HDUList([fits.PrimaryHDU(), packed]).writeto(path)
    elif layout == "--bands":
        fits.writeto(path, cube[::-1])
        assert "--bands" in read(tmp_path)
    elif layout == "weights":
        hdus = [
            fits.ImageHDU(values, fits.Header({"BAND": band, "IMAGETYP": kind}))
            for band, plane in zip("grz", cube, strict=True)
            for kind, values in (("image", plane), ("invvar", weight))
        ]
        fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(path)
    for band, plane in zip("grz", cube, strict=True):
        if layout == "a file each":
            fits.writeto(tmp_path / f"a_{band}.fits", plane)
        elif layout == "masks":
            hdus = [
                fits.ImageHDU(values, name=name)
                for name, values in (("MASK", weight), ("IMAGE", plane), ("VARIANCE", weight))
            ]
            fits.HDUList([fits.PrimaryHDU(), *hdus]).writeto(tmp_path / f"a_{band}.fits")
    np.testing.assert_array_equal(read(tmp_path, bands="zrg" if layout == "--bands" else None), plain)


@pytest.mark.parametrize(
    ("factor", "keywords"),
    [(3631, {"BUNIT": "nJy"}), (1000, {"BUNIT": "electrons", "MAGZERO": 30}), (63.1, {"FLUXMAG0": 6.31e10})],
)
def test_a_unit_in_the_header_is_converted(factor, keywords, cube, plain, tmp_path):
    fits.writeto(tmp_path / "a.fits", factor * cube, fits.Header({**HEADER, **keywords}))
    np.testing.assert_allclose(read(tmp_path), plain, atol=1)


@pytest.mark.parametrize(
    ("factor", "sky", "keywords", "reason"),
    [
        (200, 0, {"BUNIT": "ADU"}, "unit is ADU"),
        (3631, 0, {}, "cannot be"),
        (1, 2, {}, "cannot be"),
        (1e-9, 0, {}, "cannot be"),
    ],
)
def test_values_that_cannot_be_nanomaggies_are_refused(factor, sky, keywords, reason, cube, tmp_path):
    fits.writeto(tmp_path / "a.fits", factor * cube + sky, fits.Header({**HEADER, **keywords}))
    assert reason in read(tmp_path)


def test_a_stray_nan_is_filled_from_its_neighbours(cube, plain, tmp_path):
    cube[1, 74, 76] = np.nan
    fits.writeto(tmp_path / "a.fits", cube, HEADER)
    assert plain[-75, 76, 1] > 80
    np.testing.assert_allclose(read(tmp_path), plain, atol=10)


@pytest.mark.parametrize("stretch", ["auto", "survey"])
def test_a_large_cube_with_a_nan_needs_little_more_memory_than_its_file(stretch, tmp_path):
    cube = np.random.default_rng(0).random((3, 3072, 3072), np.float32) / 10
    cube[:, 1500:1570, 1500:1570] += 1
    cube[0, 0, 0] = np.nan
    fits.writeto(tmp_path / "a.fits", cube, HEADER)
    content = (tmp_path / "a.fits").read_bytes()
    tracemalloc.start()
    Preprocessing(128, stretch=stretch).picture(content)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * len(content)


@pytest.mark.parametrize(
    ("where", "value", "reason"),
    [
        (np.s_[:], 0, "blank"),
        (np.s_[:], np.nan, "blank"),
        (np.s_[2], 0, "lacks a band"),
        (np.s_[:, 70:90, 70:90], np.nan, "masked"),
    ],
)
def test_a_cutout_without_a_galaxy_gets_a_reason(where, value, reason, cube, picture, tmp_path):
    cube[where] = value
    fits.writeto(tmp_path / "a.fits", cube, HEADER)
    picture.transpose(2, 0, 1)[where] = 0
    cv2.imwrite(tmp_path / "b.png", picture)
    assert reason in read(tmp_path / "a.fits")
    assert reason in read(tmp_path / "b.png")
