import io
import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from galaxyvote import GalaxyVoteError, labels, sources
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.sources import stacks
from galaxyvote.sources.batches import batches
from galaxyvote.sources.folders import Folder
from galaxyvote.sources.source import known_columns
from galaxyvote.training import image_array
from tests.files import archive, encoded, noise, save, tree


def decoded(images):
    cutouts = sources.find(images).cutouts
    return dict(zip((it.id for it in cutouts), image_array.load(cutouts, Preprocessing(64)).fingerprints, strict=True))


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
    found = labels.find(tmp_path)
    assert found.ids == ["b", "sa\u0303o"] and found.targets[1].tolist() == [0, 1]


def test_a_file_name_that_is_not_utf_8_gives_an_id_that_a_table_can_hold(votes, tmp_path):
    shutil.copy(votes / "images/9000000.jpg", tmp_path / os.fsdecode(b"s\xe3o.jpg"))
    assert decoded(tmp_path) == {"s\\udce3o": decoded(votes)["9000000"]}


def test_a_catalogue_is_read_though_its_first_path_is_missing(copied):
    (copied / "survey.csv").write_text("name,file\na,\nb,images/9000007.jpg\n")
    [batch] = batches(sources.find(copied / "survey.csv").cutouts, Preprocessing(64))
    assert {row: str(problem) for row, problem in batch.problems.items()} == {0: "the catalogue gives it no path"}


def test_kaggles_zip_of_zips_is_read_as_downloaded(votes, tmp_path):
    shutil.copy(votes / "solutions.csv", tmp_path / "training_solutions_rev1.csv")
    shutil.copy(votes / "solutions.csv", tmp_path / "all_zeros_benchmark.csv")
    inner = [zipped(table.with_suffix(".zip"), table) for table in sorted(tmp_path.glob("*.csv"))]
    inner.append(zipped(tmp_path / "images_training_rev1.zip", *(votes / "images").iterdir()))
    (tmp_path / "data").mkdir()
    zipped(tmp_path / "data/galaxy-zoo-the-galaxy-challenge.zip", *inner)
    np.testing.assert_array_equal(labels.find(tmp_path / "data").targets, labels.find(votes).targets)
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
    picture = cv2.resize(picture, (256, 256))
    images = np.stack([np.roll(picture, shift, axis=0) for shift in range(6)])
    with h5py.File(tmp_path / "Galaxy10_DECals.h5", "w") as file:
        file.create_dataset("images", data=images, chunks=(4, 16, 16, 1), compression="gzip")
        file["ans"], file["ra"] = np.array([0, 0, 1, 1, 5, 5], np.uint8), np.arange(6.0)
        file["dec"] = file["redshift"] = file["pxscale"] = np.zeros(6)
    found = labels.find(tmp_path)
    assert found.task.columns[found.targets[4].argmax()] == "Barred_Spiral_Galaxies"
    np.testing.assert_array_equal(image_array.load(found.cutouts, Preprocessing(256)).images, images)
    assert known_columns(found.cutouts)["ra"].to_pylist() == list(range(6))


def test_many_threads_do_not_make_each_other_read_a_block_again(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("images", (80, 8, 8, 3), np.uint8, chunks=(10, 8, 8, 3))
    monkeypatch.setattr(stacks, "BLOCK_BYTES", 1)
    store, blocks = stacks.opened(Folder(tmp_path), "a.h5"), []
    monkeypatch.setattr(store, "read_block", lambda index: blocks.append(index) or range(10 * index, 10 * index + 10))
    threads = [ThreadPoolExecutor(1) for _ in range(8)]
    rows = [row for step in range(10) for row in range(step, 80, 10)]
    assert [threads[row // 10].submit(store.read, row).result() for row in rows] == rows
    assert blocks == list(range(8))


def test_hugging_faces_shards_give_classes_and_a_test_set(picture, tmp_path):
    image = {"bytes": cv2.imencode(".png", picture[..., ::-1])[1].tobytes(), "path": None}
    named = {"info": {"features": {"label": {"names": ["star", "disc", "ring"]}}}}
    for name in ("train-00000-of-00005-ab12", "test-00000-of-00001-cd34"):
        shard = pa.table({"image": [image] * 2, "label": [1, 2]}, metadata={"huggingface": json.dumps(named)})
        parquet.write_table(shard, tmp_path / f"{name}.parquet")
    found = labels.find(tmp_path)
    assert found.task.columns == ("disc", "ring")
    assert sorted(found.parts) == ["test", "test", "train", "train"]
    np.testing.assert_array_equal(image_array.load(found.cutouts, Preprocessing(160)).images[3], picture)


def test_a_catalogues_paths_are_relative_to_it(copied, votes):
    (copied / "survey.csv").write_text("name,file\nNGC 1,images/9000007.jpg\n")
    assert decoded(copied / "survey.csv") == {"NGC 1": decoded(votes)["9000007"]}


def test_only_the_same_content_counts_as_already_unpacked(tmp_path):
    north, south = (encoded(noise(seed), ".bmp") for seed in (0, 1))
    assert len(north) == len(south)
    save(tmp_path / "north/0.bmp", noise(0))
    for name in ("south.zip", "south.tar"):
        archive(tmp_path / name, {"0.bmp": south, "again/0.bmp": north})
    source = sources.find(tmp_path)
    assert [cutout.store.read(cutout.key) for cutout in source.cutouts] == [north, south, south]
    assert "also unpacked 2" in source.describe()


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"])
def test_an_archive_gives_the_pictures_of_its_folder(suffix, tmp_path):
    folder = tree(tmp_path / "folder", ["a/1.png", "a/são.png"])
    members = {f"./a/{path.name}": path.read_bytes() for path in folder.glob("a/*")}
    assert decoded(archive(tmp_path / f"packed{suffix}", members)) == decoded(folder)


def test_a_part_of_an_archive_can_be_named(tmp_path):
    inner = {
        f"images_{part}_rev1.zip": archive(
            tmp_path / "inner.zip", {f"images_{part}_rev1/{number}.png": encoded(noise(number))}
        ).read_bytes()
        for number, part in enumerate(["training", "test"])
    }
    kaggle = archive(tmp_path / "kaggle.zip", inner)
    for name in ("images_test_rev1.zip", "images_test_rev1", "images_test_rev1.zip/images_test_rev1/1.png"):
        assert list(decoded(kaggle / name)) == ["1"]
    with pytest.raises(GalaxyVoteError, match=r"holds no other.*images_test_rev1.zip"):
        sources.find(kaggle / "other")


@pytest.mark.parametrize("layout", [lambda it: it, lambda it: it.transpose(0, 3, 1, 2), lambda it: it / 255])
def test_a_npy_file_is_a_stack_or_one_picture(layout, tmp_path):
    stack = np.array([noise(seed, 64) for seed in range(5)])
    np.save(tmp_path / "stack.npy", layout(stack))
    np.save(tmp_path / "one.npy", layout(stack)[0])
    np.save(tmp_path / "labels.npy", np.arange(5))
    source = sources.find(tmp_path)
    assert [cutout.id for cutout in source.cutouts] == ["one", *(f"stack_{row}" for row in range(5))]
    np.testing.assert_array_equal(image_array.load(source.cutouts, Preprocessing(64)).images, stack[[0, 0, 1, 2, 3, 4]])


def test_an_hdf5_file_that_a_notebook_has_open_is_read(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["images"] = [noise(0), noise(1)]
    for mode in ("r", "a"):
        with h5py.File(tmp_path / "a.h5", mode):
            assert list(decoded(tmp_path / "a.h5")) == ["a_0", "a_1"]


def test_a_catalogues_paths_are_the_column_whose_files_exist(tmp_path):
    tree(tmp_path, ["images/1.png", "masks/1.png"])
    table = pd.DataFrame({"filename": ["1.png"], "url": ["https://example.org/1.png"], "file_loc": ["images\\1.png"]})
    table.to_csv(tmp_path / "a.csv")
    assert [it.origin for it in sources.find(tmp_path / "a.csv").cutouts] == [str(tmp_path / "images/1.png")]
    table.assign(mask="masks/1.png").to_csv(tmp_path / "a.csv")
    with pytest.raises(GalaxyVoteError, match=r"file_loc, mask.*--path-column"):
        sources.find(tmp_path / "a.csv")
    assert "masks" in sources.find(tmp_path / "a.csv", path_column="mask").cutouts[0].origin


def test_a_single_column_of_paths_may_have_spaces(tmp_path):
    (tree(tmp_path, ["NGC 1.png", "NGC 2.png"]) / "a.csv").write_text("file\nNGC 1.png\nNGC 2.png\n")
    assert list(decoded(tmp_path / "a.csv")) == ["NGC 1", "NGC 2"]


def test_positions_on_one_tile_are_not_given_the_whole_tiles_answer(tmp_path):
    tree(tmp_path, ["tile.png"])
    (tmp_path / "a.csv").write_text("id,ra,dec,file\na,1.0,2.0,tile.png\nb,1.1,2.0,tile.png\n")
    with pytest.raises(GalaxyVoteError, match=r"row 3.*another position"):
        sources.find(tmp_path / "a.csv")


def fits_bytes(hdu):
    file = io.BytesIO()
    hdu.writeto(file)
    return file.getvalue()


FILES = {
    **{suffix: encoded(noise(0, 64), suffix) for suffix in (".jpg", ".png", ".tif", ".bmp", ".webp")},
    ".fits": fits_bytes(fits.PrimaryHDU(np.ones((3, 8, 8)))),
    ".fz.fits": fits_bytes(fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(np.ones((3, 8, 8)))])),
    ".broken.png": b"broken",
    ".table.fits": fits_bytes(fits.table_to_hdu(Table({"a": [1]}))),
    ".seen.png": encoded(noise(1)),
    ".csv": b"a,b\n1,2\n",
    ".pdf": b"%PDF",
    "": b"",
}


@given(
    st.lists(st.tuples(st.sampled_from(["", "a/", "a/b c/", "zip", "tar"]), st.sampled_from(list(FILES))), max_size=12)
)
def test_rows_and_the_files_reported_add_up_to_the_files_that_there_are(tmp_path_factory, drawn):
    folder, packed = tree(tmp_path_factory.mktemp("tree"), ["first.png"]), {"zip": {}, "tar": {}}
    for number, (place, suffix) in enumerate(drawn):
        if place in packed:
            packed[place][f"{number}{suffix}"] = FILES[suffix]
        else:
            (folder / place).mkdir(parents=True, exist_ok=True)
            (folder / f"{place}{number}{suffix}").write_bytes(FILES[suffix])
    for kind, members in packed.items():
        archive(folder / f"more.{kind}", members)
    source = sources.find(folder)
    others = sum(suffix in (".table.fits", ".seen.png", ".csv", ".pdf", "") for _, suffix in drawn)
    assert len(source.cutouts) == 1 + len(drawn) - others
    assert (f"Not read as pictures: {others} file" in source.describe()) == (others > 0)
