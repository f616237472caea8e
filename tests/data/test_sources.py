import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import h5py
import numpy as np
import pandas as pd
import pytest

from galaxyvote import GalaxyVoteError
from galaxyvote.data import dataset, packed, pixels, sources
from galaxyvote.data.loading import Reading, batches


def decoded(images):
    cutouts = sources.find(images).cutouts
    return dict(zip((it.id for it in cutouts), pixels.load(cutouts, Reading(64)).fingerprints, strict=True))


def zipped(path, *members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            archive.write(member, member.name)
    return path


def test_clutter_nesting_and_suffixes_change_nothing(copied, votes):
    (copied / "images/são paulo/__MACOSX").mkdir(parents=True)
    (copied / "images/9000001.jpg").rename(copied / "images/são paulo/9000001.JPG")
    (copied / "images/9000002.jpg").rename(copied / "images/9000002.jpeg")
    for name in (".DS_Store", "._9000003.jpg", "Thumbs.db", "são paulo/__MACOSX/9000004.jpg"):
        (copied / "images" / name).write_bytes(b"clutter")
    assert decoded(copied) == decoded(votes)


def test_a_label_finds_its_picture_however_the_accent_is_stored(votes, tmp_path):
    for name in ("sa\u0303o", "b"):
        shutil.copy(votes / "images/9000000.jpg", tmp_path / f"{name}.jpg")
    (tmp_path / "labels.csv").write_text("id,class\ns\u00e3o,ring\nb,other\n", "utf-8")
    found = dataset.find(tmp_path)
    assert found.ids == ["b", "sa\u0303o"] and found.targets[1].tolist() == [0, 1]


def test_a_file_name_that_is_not_utf_8_gives_an_id_that_a_table_can_hold(votes, tmp_path):
    shutil.copy(votes / "images/9000000.jpg", tmp_path / os.fsdecode(b"s\xe3o.jpg"))
    assert decoded(tmp_path) == {"s\\udce3o": decoded(votes)["9000000"]}


def test_a_catalogue_is_read_though_its_first_path_is_missing(copied):
    (copied / "survey.csv").write_text("name,file\na,\nb,images/9000007.jpg\n")
    [batch] = batches(sources.find(copied / "survey.csv").cutouts, Reading(64))
    assert {row: str(problem) for row, problem in batch.problems.items()} == {0: "the catalogue gives it no path"}


def test_kaggles_zip_of_zips_is_read_as_downloaded(votes, tmp_path):
    shutil.copy(votes / "solutions.csv", tmp_path / "training_solutions_rev1.csv")
    shutil.copy(votes / "solutions.csv", tmp_path / "all_zeros_benchmark.csv")
    inner = [zipped(table.with_suffix(".zip"), table) for table in sorted(tmp_path.glob("*.csv"))]
    inner.append(zipped(tmp_path / "images_training_rev1.zip", *(votes / "images").iterdir()))
    (tmp_path / "data").mkdir()
    zipped(tmp_path / "data/galaxy-zoo-the-galaxy-challenge.zip", *inner)
    np.testing.assert_array_equal(dataset.find(tmp_path / "data").targets, dataset.find(votes).targets)
    assert decoded(tmp_path / "data") == decoded(votes)


def test_zips_nested_too_deep_are_refused(votes, tmp_path):
    path = votes / "images/9000000.jpg"
    for depth in range(4):
        path = zipped(tmp_path / f"{depth}.zip", path)
    with pytest.raises(GalaxyVoteError, match="nested"):
        sources.find(path)


def test_colliding_stems_become_relative_paths(votes, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy(votes / "images/9000000.jpg", tmp_path / folder / "1.jpg")
    assert list(decoded(tmp_path)) == ["a/1.jpg", "b/1.jpg"]


def test_galaxy10s_hdf5_file_gives_named_classes(picture, tmp_path):
    images = np.stack([np.roll(picture, shift, axis=0) for shift in range(6)])
    with h5py.File(tmp_path / "Galaxy10_DECals.h5", "w") as file:
        file.create_dataset("images", data=images, chunks=(4, 16, 16, 1), compression="gzip")
        file["ans"], file["ra"] = np.array([0, 0, 1, 1, 5, 5], np.uint8), np.arange(6.0)
    found = dataset.find(tmp_path)
    assert found.task.columns[found.targets[4].argmax()] == "Barred_Spiral_Galaxies"
    np.testing.assert_array_equal(pixels.load(found.cutouts, Reading(160)).images, images)
    assert sources.columns(found.cutouts)["ra"].tolist() == list(range(6))


def test_many_threads_do_not_make_each_other_read_a_block_again(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("images", (80, 8, 8, 3), np.uint8, chunks=(10, 8, 8, 3))
    monkeypatch.setattr(packed, "BLOCK_BYTES", 1)
    store, blocks = packed.opened(tmp_path / "a.h5"), []
    monkeypatch.setattr(store, "read_block", lambda index: blocks.append(index) or range(10 * index, 10 * index + 10))
    threads = [ThreadPoolExecutor(1) for _ in range(8)]
    rows = [row for step in range(10) for row in range(step, 80, 10)]
    assert [threads[row // 10].submit(store.read, row).result() for row in rows] == rows
    assert blocks == list(range(8))


def test_hugging_faces_shards_give_classes_and_a_test_set(picture, tmp_path):
    image = {"bytes": cv2.imencode(".png", picture[..., ::-1])[1].tobytes(), "path": None}
    for name in ("train-00000-of-00005-ab12", "test-00000-of-00001-cd34"):
        pd.DataFrame({"image": [image] * 2, "label": [1, 2]}).to_parquet(tmp_path / f"{name}.parquet")
    found = dataset.find(tmp_path)
    assert found.task.columns == ("Merging_Galaxies", "Round_Smooth_Galaxies")
    assert sorted(found.parts) == ["test", "test", "train", "train"]
    np.testing.assert_array_equal(pixels.load(found.cutouts, Reading(160)).images[3], picture)


def test_a_catalogues_paths_are_relative_to_it(copied, votes):
    (copied / "survey.csv").write_text("name,file\nNGC 1,images/9000007.jpg\n")
    assert decoded(copied / "survey.csv") == {"NGC 1": decoded(votes)["9000007"]}
