"""The user's own columns come back exactly."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, tables
from galaxyvote.inference import stream
from galaxyvote.tables import writing
from tests.files import tree

FORMATS = [".csv", ".parquet", ".fits", ".ecsv", ".vot"]
pytestmark = pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")


def column(cells, kind):
    return st.lists(cells, min_size=3, max_size=3).map(lambda values: pa.array(values, kind))


def gapped(cells, kind):
    return column(st.none() | cells, kind)


COLUMNS = st.fixed_dictionaries(
    {
        "objid": gapped(st.integers(-(2**63), 2**63 - 1), pa.int64()),
        "small": gapped(st.integers(-128, 127), pa.int8()),
        "flux": gapped(st.floats(width=32, allow_nan=False, allow_infinity=False), pa.float32()),
        "z": gapped(st.floats(allow_nan=False, allow_infinity=False), pa.float64()),
        "note": column(st.text('=+-@",;ab1é#', min_size=1).map("{}x".format), pa.string()),
        "mags": column(
            st.lists(st.integers(-50, 50).map(lambda it: it / 4), min_size=2, max_size=2), pa.list_(pa.float64())
        ),
    }
)


def cells_of(table, name, kind):
    """As Python's values, whatever the format has made of their type."""
    if pa.types.is_list(kind):
        return [json.loads(cell) if isinstance(cell, str) else cell for cell in table.data[name].to_pylist()]
    if pa.types.is_floating(kind):
        return pa.array(table.numbers([name])[:, 0].astype(kind.to_pandas_dtype()), from_pandas=True).to_pylist()
    return [cell or None for cell in table.text(name)]


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
@given(COLUMNS)
@settings(max_examples=6)
def test_columns_survive_every_pair_of_formats(first, second, tmp_path_factory, columns):
    folder, original = tmp_path_factory.mktemp("pair"), pa.table({"id": list("abc"), **columns})
    tables.write(folder / f"a{first}", original)
    read = tables.read(folder / f"a{first}")
    tables.write(folder / f"b{second}", read.as_written() if second == ".csv" else read.typed())
    before, after = tables.Table.of("", original), tables.read(folder / f"b{second}")
    assert after.headings == before.headings
    for field in original.schema:
        assert cells_of(after, field.name, field.type) == cells_of(before, field.name, field.type)


@pytest.mark.parametrize("suffix", [".fits", ".ecsv", ".vot"])
def test_a_catalogue_keeps_tiny_fluxes_vectors_units_and_long_ids(suffix, model, tmp_path):
    given = Table({"file": ["0.png", "1.png"], "flux": np.float32([3.2e-16, 1]), "mags": [[1.5, 2], [3, 4]]})
    given["specobjid"] = MaskedColumn([587722981736120347, 0], mask=[False, True])
    given["flux"].unit = "mJy"
    given.write(tree(tmp_path, given["file"]) / "in.fits")
    stream.write(model.job(tmp_path / "in.fits", "catalogue"), tmp_path / f"out{suffix}")
    written = Table.read(tmp_path / f"out{suffix}")
    assert written["flux"].unit == "mJy"
    assert all(written[name].tolist() == given[name].tolist() for name in given.colnames)
    assert model.predict(tmp_path / "in.fits", catalogue=True)["specobjid"][0] == 587722981736120347


def test_text_comes_back_as_it_was_typed(trained, tmp_path, command):
    rows = ["file,dec,version,field,gap", "0.png,-05:42:42.6,1.10,007,NA", "1.png,+12d30m,2.0,012,"]
    (tree(tmp_path, ["0.png", "1.png"]) / "in.csv").write_text("\n".join(rows))
    _, printed, _ = command("predict", tmp_path / "in.csv", "--catalogue", "--model", trained("galaxy10").checkpoint)
    assert [",".join(line.split(",")[1:6]) for line in printed.splitlines()] == rows


ODD = {
    "lists": [[1.0], [2.0, 3.0]],
    "words": [["a"], []],
    "records": [{"a": 1}, {"a": 2}],
    "nothing": pa.nulls(2),
    "dates": pa.array([0, None], pa.timestamp("s")),
    "flags": [True, None],
    "unsigned": pa.array([2**64 - 1, 1], pa.uint64()),
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_kind_of_column_is_written(suffix, tmp_path):
    tables.write(tmp_path / f"a{suffix}", pa.table({"id": ["a", "b"], **ODD}))
    table = tables.read(tmp_path / f"a{suffix}")
    assert cells_of(table, "lists", pa.list_(pa.float64())) == ODD["lists"]
    assert table.text("unsigned")[0] == str(2**64 - 1) and table.text("flags")[1] == ""
    assert table.headings[1:] == list(ODD)


@pytest.mark.parametrize("heading", ["H\N{GREEK SMALL LETTER ALPHA}", "h" * 80])
def test_a_heading_that_fits_cannot_hold_is_refused_before_the_work(heading, model, tmp_path, monkeypatch):
    job = model.job(pd.DataFrame({"file": [tree(tmp_path, ["0.png"]) / "0.png"], heading: [1]}), "catalogue")
    for suffix in set(FORMATS) - {".fits"}:
        stream.write(job, tmp_path / f"a{suffix}")
        assert heading in tables.read(tmp_path / f"a{suffix}").headings
    monkeypatch.setattr(job, "answers", None)
    with pytest.raises(GalaxyVoteError, match="FITS cannot hold the heading"):
        stream.write(job, tmp_path / "a.fits")


@pytest.mark.parametrize("cells", [pa.array(["=1+1"]).dictionary_encode(), pa.array([b"=1+1"])])
def test_a_formula_stays_text_in_any_kind_of_column(cells, tmp_path):
    writing.write(tmp_path / "a.csv", pa.table({"note": cells}))
    assert (tmp_path / "a.csv").read_text() == "note\n'=1+1\n"
