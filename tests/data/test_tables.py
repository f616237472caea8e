import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError
from galaxyvote.data import output, tables

CLEAN = "GalaxyID,ra,z\n100008,1.5,0.25\n100023,-2.5,0.5\n"
SAVED_AS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "My galaxies\n\n" + CLEAN,
    "padded title": "My galaxies,,\n" + CLEAN,
    "empty rows": CLEAN.replace("0.25\n", "0.25\n\n,,\n") + "\n",
    "case and spaces": CLEAN.replace("GalaxyID,ra,z", " galaxy id , RA ,Z"),
    "reordered and extra": "z,note,ra,GalaxyID\n0.25,a,1.5,100008\n0.5,b,-2.5,100023\n",
    "pandas index": ",GalaxyID,ra,z\n0,100008,1.5,0.25\n1,100023,-2.5,0.5\n",
    "ids as floats": CLEAN.replace("8,", "8.0,").replace("3,", "3.0,"),
    "ids as files": CLEAN.replace("8,", "8.jpg,").replace("3,", "3.jpg,"),
}


def contents(table):
    return table.ids(), table.numbers(table.require(["ra", "z"])).tolist()


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert contents(tables.parse("t.csv", SAVED_AS[form].encode())) == (
        ["100008", "100023"],
        [[1.5, 0.25], [-2.5, 0.5]],
    )


@pytest.mark.parametrize("top", ["", "GalaxyID\n", "My sample\n\ngalaxy id\n"])
def test_a_list_of_ids_may_have_a_header_and_a_title(top, tmp_path):
    (tmp_path / "ids.txt").write_text(f"{top}100008\n007\n")
    assert tables.read_ids(tmp_path / "ids.txt") == {"100008", "007"}


def test_gzip_is_unpacked():
    assert contents(tables.parse("t.csv.gz", gzip.compress(CLEAN.encode()))) == contents(
        tables.parse("t", CLEAN.encode())
    )


@pytest.mark.filterwarnings("ignore:It is strongly recommended")
@pytest.mark.parametrize("suffix", output.SUFFIXES)
def test_long_ids_leading_zeros_and_formulas_survive_writing_and_reading(suffix, tmp_path):
    ids = ["587722981736120347", "007", "-12", "=1+1"]
    output.write(tmp_path / f"t{suffix}", {"GalaxyID": ids, "@z": [0.5, np.nan, 1, 0]})
    table = tables.read(tmp_path / f"t{suffix}")
    assert table.ids() == ids
    np.testing.assert_array_equal(table.numbers(["@z"])[:, 0], [0.5, np.nan, 1, 0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("100023", "5.87723E+17", "row 3.*rounded"),
        ("100023", "100008", "row 3.*duplicate"),
        ("100023", "", "row 3.*needs an id"),
        ("0.25", "25%", "row 2.*percentage"),
        ("0.25", "high", "row 2.*not a number"),
        (",z", ",RA", "two columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_row_and_cause(old, new, message):
    with pytest.raises(GalaxyVoteError, match=f"t.csv.*{message}"):
        contents(tables.parse("t.csv", CLEAN.replace(old, new).encode()))


@given(st.lists(st.text('=+-@",ab1 é', min_size=1), min_size=1))
def test_written_text_is_never_a_formula_and_otherwise_unchanged(names):
    file = io.BytesIO()
    output.write_csv(file, [pd.DataFrame({"GalaxyID": names, "z": 1})])
    written = pd.read_csv(io.BytesIO(file.getvalue()), dtype=str, na_filter=False)["GalaxyID"]
    assert [text.removeprefix("'") for text in written] == names
    assert not any(text[0] in "=@" or (text[0] in "+-" and "a" in text) for text in written)
