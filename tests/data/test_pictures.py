import struct
import zlib

import cv2
import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote.data import loading, pictures, sources


def read(path, side=160, bands=None):
    """The pixels of the one cutout at `path`, or its problem."""
    [batch] = loading.batches(sources.find(path).cutouts, loading.Reading(side, bands))
    return str(batch.problems[0]) if batch.problems else batch.pixels[0]


FORMS = {
    "a.png": lambda bgr: bgr,
    "deep.tif": lambda bgr: bgr.astype(np.uint16) * 257,
    "deep.png": lambda bgr: bgr.astype(np.uint16) * 257,
    "alpha.png": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA),
    "wide.png": lambda bgr: np.pad(bgr, ((0, 0), (30, 30), (0, 0))),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_picture_gives_the_same_pixels(name, picture, tmp_path):
    cv2.imwrite(tmp_path / name, FORMS[name](picture[..., ::-1]))
    np.testing.assert_array_equal(read(tmp_path / name), picture)


@given(st.integers(16, 400), st.integers(0, 1000))
def test_resizing_is_opencvs_and_the_same_whichever_way_up(side, seed):
    square = np.random.default_rng(seed).integers(0, 256, (212, 212, 3), np.uint8)
    resized = pictures.resize(square, side)
    for turn in (np.rot90, np.fliplr):
        np.testing.assert_array_equal(pictures.resize(turn(square), side), turn(resized))
    if side < 212:
        np.testing.assert_allclose(resized, cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), atol=1)


def test_grey_fills_all_three_channels(picture, tmp_path):
    cv2.imwrite(tmp_path / "grey.png", picture[..., 0])
    np.testing.assert_array_equal(read(tmp_path), picture[..., [0, 0, 0]])


def test_a_huge_picture_is_refused_from_its_header(picture, tmp_path):
    content = bytearray(cv2.imencode(".png", picture)[1])
    content[16:24] = struct.pack(">II", 9000, 9000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    assert "over the limit" in read(tmp_path)


@pytest.fixture
def cube(picture):
    """g, r and z fluxes, with the bottom row first."""
    return (picture[::-1, :, ::-1].transpose(2, 0, 1) / 300).astype(">f4") ** 2 + 1e-4


def legacy_surveys_picture(cube):
    x = np.maximum(0, np.dstack([cube[2] * 2.2, cube[1] * 3.4, cube[0] * 6.0]) + 0.03)
    intensity = x.mean(axis=2, keepdims=True)
    return 255 * np.clip(x * np.arcsinh(20 * intensity) / (np.sqrt(20) * intensity), 0, 1)[::-1]


@pytest.mark.parametrize("layout", ["cube", "dr10", "compressed", "gzip", "one file a band", "--bands"])
def test_fits_gives_the_surveys_picture_the_right_way_up(layout, cube, tmp_path):
    path, header = tmp_path / "a.fits", fits.Header({"BANDS": "grz"})
    if layout == "cube":
        fits.writeto(path, cube, header)
    elif layout == "gzip":
        fits.writeto(tmp_path / "a.fits.gz", cube, header)
    elif layout == "dr10":
        fits.writeto(path, cube[[0, 1, 1, 2]], fits.Header({"BANDS": "griz"}))
    elif layout == "compressed":
        packed = fits.CompImageHDU(cube, header, compression_type="GZIP_1", quantize_level=0)
        fits.HDUList([fits.PrimaryHDU(), packed]).writeto(path)
    elif layout == "--bands":
        fits.writeto(path, cube[::-1])
        assert "--bands" in read(tmp_path)
    else:
        for band, plane in zip("grz", cube, strict=True):
            fits.writeto(tmp_path / f"a_{band}.fits", plane)
    pixels = read(tmp_path, bands="zrg" if layout == "--bands" else None)
    np.testing.assert_allclose(pixels, legacy_surveys_picture(cube), atol=0.51)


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
    fits.writeto(tmp_path / "a.fits", cube, fits.Header({"BANDS": "grz"}))
    picture.transpose(2, 0, 1)[where] = 0
    cv2.imwrite(tmp_path / "b.png", picture)
    assert reason in read(tmp_path / "a.fits")
    assert reason in read(tmp_path / "b.png")
