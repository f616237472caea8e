import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from galaxyvote.images import geometry
from tests.files import read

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
    resized = geometry.resize(square, side)
    for turn in (np.rot90, np.fliplr):
        np.testing.assert_array_equal(geometry.resize(turn(square), side), turn(resized))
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


@pytest.mark.parametrize("suffix", [".bmp", ".webp", ".ppm", ".jp2"])
def test_other_lossless_types_give_the_same_pixels(suffix, picture, tmp_path):
    Image.fromarray(picture).save(tmp_path / f"a{suffix}", lossless=True)
    np.testing.assert_array_equal(read(tmp_path), picture)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255), np.float64(1)])
def test_a_tiff_of_any_layout_and_type_gives_the_same_pixels(scale, planar, picture, tmp_path):
    values = (picture.transpose(2, 0, 1) if planar else picture) * scale
    layout = "separate" if planar else "contig"
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", planarconfig=layout, compression="lzw")
    np.testing.assert_array_equal(read(tmp_path), picture)


def test_floats_that_overshoot_a_little_are_clipped_and_fluxes_are_named(picture, tmp_path):
    grey = picture[..., 0] / np.float32(255)
    grey[0, 0], picture[0, 0, 0] = 1.02, 255
    tifffile.imwrite(tmp_path / "a.tif", grey)
    np.testing.assert_array_equal(read(tmp_path), picture[..., [0, 0, 0]])
    tifffile.imwrite(tmp_path / "a.tif", 7 * grey)
    assert "not display colours" in read(tmp_path)


def test_twelve_bits_stored_in_sixteen_are_named(picture, tmp_path):
    cv2.imwrite(tmp_path / "a.png", picture.astype(np.uint16) * 16)
    assert "12 bits were stored in 16" in read(tmp_path)
