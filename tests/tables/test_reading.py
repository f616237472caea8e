import gzip
import io

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, tables
from galaxyvote.tables import writing

CLEAN = "GalaxyID,ra,z\n100008,1.5,0.25\n100023,-2.5,0.5\n"
VIZIER = "#\n#RESOURCE=yCat\n" + "#Column\tra\t(F4.1)\n" * 80 + "\nGalaxyID\tra\tz\n \tdeg\t \n------\t----\t----\n"
VIZIER += "100008\t 1.5\t0.25\n100023\t-2.5\t0.5 \n\n"
RULE = "+----+--+--+\n"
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
    "totals": CLEAN + "Total,-1,0.75\n",
    "comments": "# From SDSS, by position, in 2024\n" + CLEAN + "# The end\n",
    "CasJobs": "#Table1\n" + CLEAN,
    "TOPCAT's ascii": "# GalaxyID ra   z\n  100008   1.5  0.25\n  100023   -2.5 0.5 \n",
    "spaces": "# My three words\n" + CLEAN.replace(",", "  "),
    "TOPCAT's text": f"{RULE}| GalaxyID | ra | z |\n{RULE}| 100008 | 1.5 | 0.25 |\n| 100023 | -2.5 | 0.5 |\n{RULE}",
    "VizieR": VIZIER,
    "VizieR without units": VIZIER.replace("deg", " "),
    "VizieR with bars": VIZIER.replace("\t", "|"),
    "VizieR with semicolons": VIZIER.replace("\t", ";"),
    "typeset": "```\n" + CLEAN.replace("-", "\N{MINUS SIGN}") + "```\n",
    "ids as floats": CLEAN.replace("8,", "8.0,").replace("3,", "3.0,"),
    "ids as files": CLEAN.replace("8,", "8.jpg,").replace("3,", "3.jpg,"),
}


def contents(table):
    return table.ids(table.find("GalaxyID")), table.numbers(table.require("ra", "z")).tolist()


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


@pytest.mark.parametrize("form", ["ascii.ecsv", "votable", "fits", "ascii.ipac", "ascii.mrt"])
def test_astropys_formats_are_told_by_their_content_and_keep_their_units(form, tmp_path):
    written = Table({"GalaxyID": [100008, 100023], "ra": [1.5, -2.5], "z": [0.25, 0.5]}, units={"ra": "deg"})
    written.write(tmp_path / "table.txt", format=form)
    table = tables.read(tmp_path / "table.txt")
    assert contents(table) == contents(tables.parse("t", CLEAN.encode()))
    assert table.data.schema.field("ra").metadata[b"unit"] == b"deg"


def test_gzip_is_unpacked():
    assert contents(tables.parse("t.csv.gz", gzip.compress(CLEAN.encode()))) == contents(
        tables.parse("t", CLEAN.encode())
    )


@pytest.mark.filterwarnings("ignore:It is strongly recommended")
@pytest.mark.parametrize("suffix", writing.SUFFIXES)
def test_long_ids_leading_zeros_and_formulas_survive_writing_and_reading(suffix, tmp_path):
    ids = ["587722981736120347", "007", "-12", "=1+1"]
    tables.write(tmp_path / f"t{suffix}", {"GalaxyID": ids, "@z": [0.5, np.nan, 1, 0]})
    table = tables.read(tmp_path / f"t{suffix}")
    assert table.ids("GalaxyID") == ids
    np.testing.assert_array_equal(table.numbers(["@z"])[:, 0], [0.5, np.nan, 1, 0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("100023", "5.87723E+17", "row 3.*rounded"),
        ("100023", "100008", "row 3.*duplicate"),
        ("100023", "", "row 3.*needs an id"),
        ("0.25", "25%", "row 2.*percentage"),
        ("0.25", "high", "row 2.*not a number"),
        ("0.25", "0,2,5", "row 2.*more cells"),
        ("0.25", "0,25", "row 2.*more cells"),
        (",z", ",RA", "two columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_row_and_cause(old, new, message):
    with pytest.raises(GalaxyVoteError, match=f"t.csv.*{message}"):
        contents(tables.parse("t.csv", CLEAN.replace(old, new).encode()))


@given(st.lists(st.text('=+-@",ab1 é', min_size=1), min_size=1))
def test_written_text_is_never_a_formula_and_otherwise_unchanged(names):
    file = io.BytesIO()
    writing.write_csv(file, [writing.from_pandas(pd.DataFrame({"GalaxyID": names, "z": 1}))])
    written = pd.read_csv(io.BytesIO(file.getvalue()), dtype=str, na_filter=False)["GalaxyID"]
    assert [text.removeprefix("'") for text in written] == names
    assert not any(text[0] in "=@" or (text[0] in "+-" and "a" in text) for text in written)
