import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, labels, scripts, sources
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.training import image_array, splits, weights
from galaxyvote.training.data import find, gather
from galaxyvote.training.examples import Examples, augmented
from galaxyvote.training.options import TrainOptions
from tests.files import galaxies, save


def test_images_stay_one_uint8_array_that_batches_do_not_copy(votes):
    found, recipe = labels.find(votes), scripts.recipe("convnet").changed(aug="rotate", batch_size=2)
    images = image_array.load(found.cutouts, Preprocessing(256)).images
    assert images.nbytes == 120 * 256 * 256 * 3  # the study's int16 took twice that
    tracemalloc.start()
    next(augmented(Examples(images, found.targets, np.ones(120), np.arange(120)), recipe))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < images.nbytes


def test_the_cache_is_reused_but_never_stale(copied, tmp_path):
    def load(side=32):
        return image_array.load(sources.find(copied).cutouts, Preprocessing(side), tmp_path / "cache").images

    first = load()
    np.testing.assert_array_equal(first, image_array.load(sources.find(copied).cutouts, Preprocessing(32)).images)
    np.testing.assert_array_equal(first, load())
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert load(16).shape[1] == 16
    shutil.copy(copied / "images/9000001.jpg", copied / "images/9000000.jpg")
    np.testing.assert_array_equal(load()[0], first[1])


@given(seed=st.integers(0, 1000), fraction=st.floats(0.05, 0.5), seen=st.integers(0, 60))
def test_no_picture_is_on_two_sides_of_a_split_and_a_seen_one_only_trains(votes, seed, fraction, seen):
    found, everyone, copies = labels.find(votes), np.ones(120, bool), np.arange(120) // 2
    standing = splits.Standing(everyone, everyone, copies < seen, copies)
    split = splits.split(found, standing, fraction, seed)
    assert sorted([*split.train, *split.validation]) == list(range(120))
    assert not set(split.train // 2) & set(split.validation // 2)
    assert not standing.seen[split.validation].any()
    assert abs(len(split.validation) - 120 * fraction) <= 2 or seen
    folds = splits.folds(found, standing, np.arange(120), 3, seed)
    assert sorted(row for fold in folds for row in fold) == list(range(2 * seen, 120) if seen <= 40 else [])
    assert all(len(fold) == 2 * len(set(fold // 2)) for fold in folds)


def gathered(data, tmp_path, folds=0, **keywords):
    options, changes = TrainOptions.separate({"data": data, "out": tmp_path, **keywords})
    recipe = scripts.recipe("equivariant").changed(size=16, **changes)
    return gather(find(recipe, changes, options), recipe, options, folds=folds)


def test_a_class_split_is_stratified_and_leaves_the_test_folder(classes, tmp_path):
    data = gathered(classes, tmp_path, validation_split=0.2)
    pool = data.dataset.targets[data.dataset.parts == "train"].sum(axis=0)
    np.testing.assert_array_equal(data.dataset.targets[data.split.validation].sum(axis=0), np.round(0.2 * pool))
    assert len(data.split.test) == 30


def test_validation_ids_are_held_out_and_no_others(votes, tmp_path):
    (tmp_path / "ids.txt").write_text("9000003\n9000100\n")
    data = gathered(votes, tmp_path, validation_ids=tmp_path / "ids.txt", limit=50)
    assert (data.ids(data.split.validation), len(data.split.train)) == (["9000003", "9000100"], 50)
    with pytest.raises(GalaxyVoteError, match="--validation-split and --validation-ids"):
        gathered(votes, tmp_path, validation_ids=tmp_path / "ids.txt", validation_split=0.2)


def test_only_fair_galaxies_validate_or_are_cross_validated(votes, tmp_path):
    smooth = pd.read_csv(votes / "solutions.csv").nlargest(40, "Class1.1")
    smooth[["GalaxyID"]].to_csv(tmp_path / "fair.csv", index=False)
    fair = set(smooth["GalaxyID"].astype(str))
    data = gathered(votes, tmp_path, fair_ids=tmp_path / "fair.csv")
    assert len(data.split.validation) == 12 and set(data.ids(data.split.validation)) <= fair
    assert data.examples(data.split.train).prior()[0] == pytest.approx(smooth["Class1.1"].mean(), abs=0.15)
    folded = gathered(votes, tmp_path, folds=4, fair_ids=tmp_path / "fair.csv")
    assert set(folded.ids(np.concatenate(folded.folds))) == fair and len(folded.split.train) == 120


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_turned_and_mirrored_copies_stay_on_one_side(suffix, tmp_path):
    for number, picture in enumerate(galaxies(30, seed=2, side=96)[0]):
        for pose, copy in enumerate([picture, np.rot90(picture), np.rot90(picture, 2), picture[::-1]]):
            save(tmp_path / "data" / "ab"[number % 2] / f"{number}-{pose}{suffix}", copy)
    data = gathered(tmp_path / "data", tmp_path, validation_split=0.3)
    train, validation = (
        {name.split("-")[0] for name in data.ids(rows)} for rows in (data.split.train, data.split.validation)
    )
    assert not train & validation and len(validation) == 8


def test_unbiasing_weights_give_a_selected_sample_the_fair_mean():
    rng = np.random.default_rng(0)
    targets = np.concatenate([rng.beta(2, 4, 2000), rng.beta(4, 3, 3000)])[:, None]
    weight = weights.unbiasing(targets, np.arange(5000) < 2000)
    assert abs(np.average(targets[:, 0], weights=weight) - 1 / 3) < 0.01
