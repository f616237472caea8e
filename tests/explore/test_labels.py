"""No label is lost, and the estimates from them are fair."""

import json
import shlex
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from galaxyvote import GalaxyVoteError, tables
from galaxyvote.explore.ranking import Ranker


def test_two_servers_and_many_tabs_lose_none(label_file, tmp_path):
    servers = [label_file(tmp_path / "labels.csv") for _ in range(2)]
    with ThreadPoolExecutor(6) as tabs:
        list(tabs.map(lambda row: servers[row % 2].set(row, "ab"[row % 2]), range(40)))
    assert servers[0].labels() == servers[1].labels() == {row: "ab"[row % 2] for row in range(40)}


def test_a_killed_server_has_saved_what_it_confirmed_and_finetune_reads_it(trained, unseen, tmp_path, command):
    options = ["--model", trained("equivariant").checkpoint, "--labels", tmp_path / "my labels.csv"]
    confirmed = {}
    with subprocess.Popen(
        [sys.executable, "-m", "galaxyvote", "explore", unseen, *options], stdout=-1, text=True
    ) as server:
        home, token = server.stdout.readline().strip().split("?")
        assert home.startswith("http://127.0.0.1:")
        finetune = json.load(urlopen(f"{home}api/survey?{token}"))["command"]
        with suppress(OSError):
            for row in range(120):
                if row == 30:
                    threading.Timer(0.02, server.kill).start()
                name, label = str(8_000_000 + row), "ab"[row % 2]
                urlopen(f"{home}api/label?{token}", json.dumps({"id": name, "label": label}).encode())
                confirmed[name] = label
    stored = pd.read_csv(tmp_path / "my labels.csv", dtype=str).set_index("GalaxyID")["class"].to_dict()
    assert len(confirmed) >= 30 and confirmed.items() <= stored.items()
    assert command(*shlex.split(finetune)[1:], "--out", tmp_path)[0] == 0


def test_a_file_keeps_its_labels_columns_and_other_galaxies(label_file, tmp_path):
    path, text = tmp_path / "mine.csv", "# notes\nname;z;Label\n8000001.jpg;0,10;ring\n007;1,5;arc\n8000003;;\n"
    path.write_text(text)
    held = label_file(path)
    assert held.labels() == {1: "ring"}
    assert [held.set(1, "=arc"), held.set(3, "ring"), held.set(4, "ring"), held.set(3, "")] == ["ring", "", "", "ring"]
    assert path.read_text() == "name,z,Label\n8000001.jpg,0.10,'=arc\n007,1.5,arc\n8000003,,\n8000004,,ring\n"
    assert held.labels() == {1: "=arc", 4: "ring"} and (tmp_path / "mine.csv.original").read_text() == text


@pytest.mark.parametrize("suffix", [".fits", ".parquet", ".ecsv", ".vot"])
def test_other_formats_keep_their_types_and_units(suffix, label_file, tmp_path):
    path = tmp_path / f"mine{suffix}"
    given = Table({"objid": [8000001, 8000002], "z": [0.1, 0.2], "n": [3, 4]}, units={"z": "mag"})
    tables.write(path, tables.from_memory(given).data)
    held = label_file(path)
    held.set(2, "ring"), held.set(5, "other")
    table = tables.read(path)
    assert label_file(path).labels() == {2: "ring", 5: "other"} and table.unit("z") == "mag"
    assert table.data["objid"].to_pylist() == [8000001, 8000002, 8000005] and table.data["n"].to_pylist() == [
        3,
        4,
        None,
    ]


@pytest.mark.parametrize("text", ["", "GalaxyID,class\n"])
def test_a_file_may_start_empty_and_end_empty(text, label_file, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    held = label_file(tmp_path / "a.csv")
    held.set(3, "ring"), held.set(3, "")
    assert label_file(tmp_path / "a.csv").labels() == {}


def test_what_would_be_misread_or_overwritten_is_refused(label_file, model, unseen, tmp_path):
    held = label_file(tmp_path / "a.csv")
    held.set(1, "ring")
    for name in ("NA", "-1", "Ring", "two\nlines"):
        with pytest.raises(GalaxyVoteError, match="another name"):
            held.set(2, name)
    tables.write(tmp_path / "said.csv", model.predict(unseen))
    with pytest.raises(GalaxyVoteError, match="a model's answers"):
        label_file(tmp_path / "said.csv")
    (tmp_path / "b.csv").write_text("id,kind\n8000001,ring\n")
    with pytest.raises(GalaxyVoteError, match="--label-column"):
        label_file(tmp_path / "b.csv")
    assert label_file(tmp_path / "b.csv", "kind").labels() == {1: "ring"}


def test_labels_that_a_ranking_chose_do_not_bias_the_estimates(survey):
    ranker, flat = Ranker(survey), survey.answers.values[:, 3] > np.nanquantile(survey.answers.values[:, 3], 0.8)
    labels = dict.fromkeys(np.flatnonzero(flat).tolist(), "flat")  # all were found by looking for them
    assert len(ranker.fair_rows(labels)) < 4
    labels |= dict.fromkeys(ranker.random_draw(labels, 50).tolist(), "other")
    share = ranker.estimates(labels, "flat")["share"]
    assert share["low"] < 0.2 < share["high"] < 0.4
    assert flat[np.nan_to_num(ranker.logits(labels, "flat"), nan=-99).argsort()[-20:]].mean() > 0.8
