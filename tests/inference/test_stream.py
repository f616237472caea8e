import pandas as pd
import pytest

from galaxyvote import GalaxyVoteError
from galaxyvote.data import output, tables
from galaxyvote.inference import shards, stream
from galaxyvote.inference.shards import Shard


def test_a_stopped_job_leaves_no_table_and_continues_with_what_is_missing_or_changed(model, copied, monkeypatch):
    monkeypatch.setattr(stream, "PART", 30)
    job, path, asked = model.job(copied, "plain"), copied.parent / "votes.csv", []
    answers = job.answers

    def counted(rows, done):
        asked.append(rows.start)
        if asked == [0, 30, 60]:
            raise KeyboardInterrupt
        return answers(rows, done)

    monkeypatch.setattr(job, "answers", counted)
    with pytest.raises(KeyboardInterrupt):
        stream.write(job, path)
    assert not path.exists()
    (copied / "images/9000000.jpg").write_bytes((copied / "images/9000001.jpg").read_bytes())
    stream.write(job, path)
    assert asked[3:] == [0, 60, 90]
    assert sorted(it.name for it in path.parent.iterdir()) == ["galaxies", "votes.csv"]
    written = pd.read_csv(path, dtype={"GalaxyID": "str"})
    pd.testing.assert_frame_equal(written, model.predict(copied), check_dtype=False, atol=1e-6)


def sharded(job, folder, suffix=".csv"):
    paths = [folder / f"{number}{suffix}" for number in (1, 2, 3)]
    for number, path in enumerate(paths, 1):
        stream.write(job, path, Shard(number, 3))
    return paths


@pytest.mark.parametrize("form", ["plain", "catalogue"])
@pytest.mark.parametrize("suffix", output.SUFFIXES)
def test_merged_shards_equal_the_unsharded_table(form, suffix, model, copied, tmp_path):
    (copied / "images/9000100.jpg").write_bytes(b"")
    job = model.job(copied, form)
    stream.write(job, tmp_path / f"whole{suffix}")
    assert shards.merge(sharded(job, tmp_path, suffix)[::-1], tmp_path / f"merged{suffix}") == 1
    merged, whole = (tables.read(tmp_path / f"{name}{suffix}").typed() for name in ("merged", "whole"))
    pd.testing.assert_frame_equal(merged, whole, atol=1e-5)


def test_merge_refuses_missing_mixed_and_edited_shards(model, votes, tmp_path):
    paths, target = sharded(model.job(votes, "plain"), tmp_path), tmp_path / "all.csv"
    with pytest.raises(GalaxyVoteError, match="Shard 2 of 3 is missing"):
        shards.merge(paths[::2], target)
    stream.write(model.job(votes, "plain", views=1), paths[1], Shard(2, 3))
    with pytest.raises(GalaxyVoteError, match="differ in their settings"):
        shards.merge(paths, target)
    paths[0].write_bytes(paths[0].read_bytes()[:-100])
    with pytest.raises(GalaxyVoteError, match="has changed"):
        shards.merge(paths, target)
    assert not target.exists()
