import errno

import pandas as pd
import pytest

from galaxyvote import GalaxyVoteError, tables
from galaxyvote.inference import parts, shards, stream
from galaxyvote.inference.shards import Shard
from galaxyvote.sources.folders import Folder
from galaxyvote.tables import writing
from tests.files import noise, save


def test_a_stopped_job_leaves_no_table_and_continues_with_what_is_missing_or_changed(model, copied, monkeypatch):
    monkeypatch.setattr(parts, "PART", 30)
    job, path, asked = model.job(copied, "plain"), copied.parent / "votes.csv", []
    answers = job.answers

    def counted(rows, done):
        asked.append(rows[0])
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


def stop_before_the_table(monkeypatch, job, path):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "write_parts", stop)
        stream.write(job, path)


def test_a_file_that_was_briefly_unreadable_is_tried_again(model, votes, tmp_path, monkeypatch):
    job, opened = model.job(votes, "plain"), Folder.open

    def flaky(self, key):
        if key.endswith("7.jpg"):
            raise OSError(errno.EIO, "Input/output error")
        return opened(self, key)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "open", flaky)
        stop_before_the_table(monkeypatch, job, tmp_path / "a.parquet")
    assert stream.write(job, tmp_path / "a.parquet").failed == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), model.predict(votes), atol=1e-5)


@pytest.mark.parametrize("kept", [0, 3, 500, -30])
def test_a_truncated_part_is_predicted_again(kept, model, votes, tmp_path, monkeypatch):
    job = model.job(votes, "plain")
    stop_before_the_table(monkeypatch, job, tmp_path / "a.parquet")
    [part] = tmp_path.glob(".*/*.npz")
    part.write_bytes(part.read_bytes()[:kept])
    stream.write(job, tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a.parquet"), model.predict(votes))


def test_shards_of_two_surveys_with_the_same_file_names_are_not_merged(model, tmp_path):
    for number, survey in enumerate(("north", "south"), 1):
        for name in range(4):
            save(tmp_path / survey / f"{name}.png", noise([number, name]))
        stream.write(model.job(tmp_path / survey, "plain"), tmp_path / f"{number}.csv", Shard(number, 2))
    with pytest.raises(GalaxyVoteError, match="differ in their pictures"):
        shards.merge([tmp_path / "1.csv", tmp_path / "2.csv"], tmp_path / "all.csv")

    moved = (tmp_path / "north").rename(tmp_path / "another node's copy")
    stream.write(model.job(moved, "plain"), tmp_path / "2.csv", Shard(2, 2))
    assert shards.merge([tmp_path / "1.csv", tmp_path / "2.csv"], tmp_path / "all.csv") == 0


def sharded(job, folder, suffix=".csv"):
    paths = [folder / f"{number}{suffix}" for number in (1, 2, 3)]
    for number, path in enumerate(paths, 1):
        stream.write(job, path, Shard(number, 3))
    return paths


@pytest.mark.parametrize("form", ["plain", "catalogue"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".fits", ".ecsv", ".vot"])
def test_merged_shards_equal_the_unsharded_table(form, suffix, model, copied, tmp_path):
    (copied / "images/9000100.jpg").write_bytes(b"")
    job = model.job(copied, form)
    stream.write(job, tmp_path / f"whole{suffix}")
    assert shards.merge(sharded(job, tmp_path, suffix)[::-1], tmp_path / f"merged{suffix}") == 1
    merged, whole = (tables.read(tmp_path / f"{name}{suffix}").typed().to_pandas() for name in ("merged", "whole"))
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
