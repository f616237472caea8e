import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote.inference.similarity import highest

TOKEN = {"token": "secret"}


def test_nothing_is_served_without_the_token(app):
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        values = {"row": 0, "kind": "seen", "suffix": "csv", "filename": "page.js"}
        path = app.url_map.bind("").build(rule.endpoint, {name: values[name] for name in rule.arguments})
        method = "POST" if "POST" in rule.methods else "GET"
        for query in ({}, {"token": "sécret"}):
            assert client.open(path, method=method, query_string=query).status_code == 403


@pytest.mark.parametrize("path", ["/static/../server.py", "/picture/whole/121", "/picture/whole/-1", "/labels.csv"])
def test_only_the_sources_pictures_are_served(path, app):
    assert app.test_client().get(path, query_string=TOKEN).status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("view", b'{"cuts": [{"column": "nope"}]}', "no column nope"),
        ("view", b'{"count": 1000000}', "count"),
        ("view", b'{"order": "similar", "pictures": [[1, 2]]}', "another model's"),
        ("label", b'{"id": "nobody", "label": "a"}', "No galaxy has the id"),
        ("example", b"not a picture", "cannot be compared"),
    ],
)
def test_a_bad_request_gets_its_reason(path, body, words, app):
    response = app.test_client().post(f"/api/{path}", data=body, query_string=TOKEN)
    assert response.status_code == 400 and words in response.json["error"]


def test_a_saved_selection_is_the_catalogues_rows(app, survey):
    view = {"cuts": [{"column": "shape_smooth", "low": 0.4}], "column": "bar_yes"}
    saved = app.test_client().post("/api/save/parquet", json=view, query_string=TOKEN).data
    expected = survey.job.whole_table().query("shape_smooth >= 0.4").sort_values("bar_yes", ascending=False)
    found = pd.read_parquet(io.BytesIO(saved)).drop(columns="label")
    assert 0 < len(found) < 120
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False, atol=1e-5)


def test_a_galaxy_without_an_answer_opens_with_its_reason(app):
    assert "No such file" in app.test_client().get("/api/galaxy/120", query_string=TOKEN).json["caption"]


@given(st.lists(st.sampled_from([0.0, 1.0, 2.5, np.nan]), max_size=30), st.integers(1, 40))
def test_a_first_page_is_the_start_of_the_whole_order(scores, count):
    expected = pd.Series(scores, dtype=float).sort_values(ascending=False, kind="stable").index[:count]
    assert highest(np.array(scores), count).tolist() == expected.tolist()
