"""Galaxies cut out of tiles by their RA and Dec."""

import bz2
import shutil

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.nddata import Cutout2D
from astropy.table import Table
from astropy.wcs import WCS
from hypothesis import given
from hypothesis import strategies as st

import galaxyvote
from galaxyvote import GalaxyVoteError, sources, tables
from galaxyvote.sources import batches
from galaxyvote.tables import positions
from tests.files import galaxies

SIDE, ACROSS = 100, 5
PICTURES, VOTES = galaxies(ACROSS**2, seed=3, side=SIDE)
LIGHT = np.sinh(np.array(PICTURES, np.float32) / 70).reshape(ACROSS, ACROSS, SIDE, SIDE, 3)
LIGHT += np.random.default_rng(0).uniform(0, 0.02, LIGHT.shape)
PLANES = dict(zip("irg", LIGHT.transpose(4, 0, 2, 1, 3).reshape(3, ACROSS * SIDE, -1), strict=True))


def grid(scale=1e-4, first=(1, 1), ra=0.02):
    made = WCS(naxis=2)
    made.wcs.ctype, made.wcs.crval = ["RA---TAN", "DEC--TAN"], [ra, -0.03]
    made.wcs.cdelt, made.wcs.crpix = [-scale, scale], first
    return made


ROWS, COLUMNS = np.indices((ACROSS, ACROSS)).reshape(2, -1) * SIDE + 49.4
SKY = grid().pixel_to_world(COLUMNS, ROWS)  # on both sides of RA 0, and of the equator
CATALOGUE = pd.DataFrame({"name": [f"g{row}" for row in range(len(SKY))], "ra": SKY.ra.deg, "dec": SKY.dec.deg})


def write(folder, name="tile", planes=PLANES, on=None):
    folder.mkdir(exist_ok=True)
    for band, values in planes.items():
        fits.writeto(folder / f"{name}_{band}.fits", values, (on or grid()).to_header())
    return folder


def answers(table):
    return table.filter(like="Class").to_numpy()


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    return write(tmp_path_factory.mktemp("tiles"))


@pytest.fixture(scope="module")
def plain(model, tiles):
    return answers(model.predict(CATALOGUE, tiles=tiles))


def test_a_cut_is_astropys_and_is_sized_to_the_galaxy(tiles):
    store = sources.find(CATALOGUE, tiles=tiles).cutouts[0].store
    for row in (0, 12):
        [plane], _ = store.read(row).cut(radius=15)["r"]
        expected = Cutout2D(PLANES["r"], SKY[row], 128, grid(), "partial")
        np.testing.assert_array_equal(plane.values, expected.data)
    assert 60 < np.median([len(store.read(row).cut(np.nan)["r"][0][0].values) for row in range(25)]) < 130


@pytest.mark.parametrize("layout", ["cube", "bzip2", "in tiles", "integers", "zip"])
def test_every_layout_of_a_tile_gives_the_same_answers(layout, model, tiles, plain, tmp_path):
    header = grid().to_header()
    if layout == "cube":
        fits.writeto(tmp_path / "a.fits", np.array(list(PLANES.values())), header + fits.Header({"BANDS": "irg"}))
    elif layout == "zip":
        shutil.make_archive(tmp_path / "a", "zip", tiles)
    for band, values in PLANES.items():
        if layout == "bzip2":
            (tmp_path / f"a_{band}.fits.bz2").write_bytes(bz2.compress((tiles / f"tile_{band}.fits").read_bytes(), 1))
        elif layout == "in tiles":
            image = fits.CompImageHDU(values, header, "SCI", quantize_level=1000)
            fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(values * 0, name="WHT"), image]).writeto(
                tmp_path / f"a_{band}.fits.fz"
            )
        elif layout == "integers":
            fits.writeto(tmp_path / f"a_{band}.fits", (values * 3000 + 100).astype(np.uint16), header)
    tolerance = 0.05 if layout == "integers" else 0.02  # rounding can change a cut's side by a step
    np.testing.assert_allclose(answers(model.predict(CATALOGUE, tiles=tmp_path)), plain, atol=tolerance)


def test_a_band_on_another_grid_is_aligned(tmp_path):
    write(tmp_path, planes={"g": PLANES["g"], "r": PLANES["r"]})
    turned = grid(first=(1, ACROSS * SIDE))
    turned.wcs.pc = [[0, -1], [1, 0]]
    write(tmp_path, planes={"i": np.rot90(PLANES["i"])}, on=turned)
    cut = sources.find(CATALOGUE, tiles=tmp_path).cutouts[0].store.read(12).cut(radius=10)
    np.testing.assert_allclose(cut["i"][0][0].values, Cutout2D(PLANES["i"], SKY[12], 84, grid()).data, atol=0.01)


def test_each_row_takes_the_tile_that_covers_it_best_and_has_data(model, plain, tmp_path):
    write(tmp_path, "whole")
    write(tmp_path, "part", {band: values[:, :255] for band, values in PLANES.items()})
    write(tmp_path, "unobserved", dict.fromkeys("gri", np.zeros((900, 900), np.float32)), grid(first=(201, 201)))
    write(tmp_path, "elsewhere", on=grid(ra=180))
    np.testing.assert_allclose(answers(model.predict(CATALOGUE, tiles=tmp_path)), plain, atol=1e-5)


def test_positions_off_the_tiles_are_rows_with_a_problem_and_the_others_come_in_degrees(
    command, trained, tiles, tmp_path
):
    ra, dec = SKY.ra.to_string("hour", sep=":", precision=4), SKY.dec.to_string(sep=":", precision=3)
    pd.DataFrame({"RA": [*ra[:2], "12:00:00", None], "Dec": [*dec[:2], "+10:00:00", None]}).assign(z=1).to_csv(
        tmp_path / "in.csv", index=False
    )
    options = ["--tiles", tiles, "--model", trained("equivariant").checkpoint, "--catalogue"]
    assert command("predict", tmp_path / "in.csv", *options, "-o", tmp_path / "out.fits")[0] == 3
    table = Table.read(tmp_path / "out.fits")
    assert table["ra"].unit == "deg" and table["input_RA"][0] == ra[0]
    np.testing.assert_allclose(table["dec"][:3], [*SKY.dec.deg[:2], 10], atol=1e-6)
    assert "outside every tile" in table["problem"][2] and "no position" in table["problem"][3]


@pytest.mark.parametrize("rows", [[7, 12], [7]])
def test_rows_may_name_their_tile(rows, model, tiles):
    named = CATALOGUE.iloc[rows].assign(file=str(tiles / "tile_r.fits"))
    expected = model.predict(CATALOGUE.iloc[rows], tiles=tiles / "tile_r.fits")
    np.testing.assert_array_equal(answers(model.predict(named)), answers(expected))


def test_a_cutout_gives_its_own_position_and_is_not_cut_again(model, tmp_path):
    cutout = Cutout2D(PLANES["r"], SKY[7], SIDE, grid())
    fits.writeto(tmp_path / "a.fits", cutout.data, cutout.wcs.to_header())
    alone = model.predict(tmp_path, catalogue=True)
    assert SkyCoord(alone["ra"][0], alone["dec"][0], unit="deg").separation(SKY[7]).deg < 1e-4
    listed = model.predict(CATALOGUE.iloc[[7]].assign(file=str(tmp_path / "a.fits")), catalogue=True)
    assert listed["shape_smooth"][0] == alone["shape_smooth"][0] and listed["ra"][0] == CATALOGUE["ra"][7]


def test_a_galaxy_that_the_tiles_edge_cuts_is_flagged(model, tmp_path):
    write(tmp_path, planes={band: values[:, :253] for band, values in PLANES.items()})
    flags = model.predict(CATALOGUE.iloc[[11, 12]], tiles=tmp_path, catalogue=True)["flags"]
    assert flags.str.contains("incomplete").tolist() == [False, True]


def test_a_radius_in_arcseconds_needs_no_pixel_scale(model, tiles):
    table = Table.from_pandas(CATALOGUE.assign(r90=3.6), units={"r90": "arcsec"})
    assert np.allclose(model.predict(table, tiles=tiles, radius_column="r90", catalogue=True)["radius_px"], 10)


def test_other_processes_give_the_same_table(model, tiles, monkeypatch):
    beyond = pd.concat([CATALOGUE, pd.DataFrame({"name": ["far"], "ra": [90], "dec": [0]})], ignore_index=True)
    expected = model.predict(beyond, tiles=tiles, catalogue=True), model.predict(tiles)
    monkeypatch.setattr(batches, "WORTH_PROCESSES", 1)
    pd.testing.assert_frame_equal(model.predict(beyond, tiles=tiles, catalogue=True), expected[0])
    pd.testing.assert_frame_equal(model.predict(tiles), expected[1])


def test_every_command_takes_them(command, trained, tiles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CATALOGUE.assign(**{"class": np.where(VOTES[:, 0] > 0.5, "smooth", "disc")}).to_csv("in.csv", index=False)
    settings = {"model": trained("equivariant").checkpoint, "epochs": 1, "validation_split": 0.3}
    result = galaxyvote.finetune("in.csv", tiles=[tiles], **settings)
    options = ["in.csv", "--tiles", tiles, "--model", result.checkpoint]
    assert "were in the model's training set" in command("evaluate", *options)[1]
    assert command("embed", *options, "--like", "g3")[1].count("\n") == 11
    assert command("predict", *options, "--shard", "1/2", "-o", "half.csv")[0] == 0
    for subject in ([result.logs], ["half.csv", "--images", *options]):
        assert command("report", *subject)[0] == 0
        assert "data:image/jpeg" in (tmp_path / "report.html").read_text()


def test_bad_tiles_and_tables_are_named(tiles, tmp_path):
    with pytest.raises(GalaxyVoteError, match="--tiles"):
        sources.find(CATALOGUE)
    with pytest.raises(GalaxyVoteError, match="no columns called ra and dec"):
        sources.find(CATALOGUE[["name", "ra"]], tiles=tiles)
    fits.writeto(tmp_path / "a.fits", PLANES["r"])
    with pytest.raises(GalaxyVoteError, match=r"a\.fits has no WCS"):
        sources.find(CATALOGUE, tiles=tmp_path)


def test_a_truncated_tile_is_a_problem_of_its_rows(model, tiles, tmp_path):
    (tmp_path / "a.fits").write_bytes((tiles / "tile_r.fits").read_bytes()[:100_000])
    assert model.predict(CATALOGUE, tiles=tmp_path)["problem"].str.contains("truncated").all()


@given(st.floats(0, 359.99), st.floats(-89.9, 89.9), st.sampled_from([":", " ", "letters", "decimal"]))
def test_every_notation_gives_the_same_degrees(ra, dec, notation):
    place = SkyCoord(ra, dec, unit="deg")
    options = {"sep": notation if len(notation) == 1 else "fromunit", "precision": 4}
    written = [place.ra.to_string("hour", **options), place.dec.to_string(**options)]
    cells = [ra, dec] if notation == "decimal" else written
    table = tables.parse("a.csv", "RAJ2000,Dec (J2000),z\n{},{},1\n".format(*cells).encode())
    np.testing.assert_allclose(positions.read(table), [[ra, dec]], atol=1e-6)


@pytest.mark.parametrize(("ra", "dec"), [("313:08:54", "-5:42:42"), ("10", "91"), ("1:61:00", "0"), ("north", "1")])
def test_an_impossible_position_is_named_with_its_row(ra, dec):
    with pytest.raises(GalaxyVoteError, match="row 3"):
        positions.read(tables.parse("a.csv", f"ra,dec\n1,2\n{ra},{dec}\n".encode()))
