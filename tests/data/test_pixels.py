import shutil
import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote.data import dataset, feed, pixels, sources, splits, weights
from galaxyvote.data.loading import Reading
from galaxyvote.recipes import named


def test_images_stay_one_uint8_array_that_batches_do_not_copy(votes):
    found, recipe = dataset.find(votes), named("convnet").changed(aug="rotate", batch_size=2)
    images = pixels.load(found.cutouts, Reading(256)).images
    assert images.nbytes == 120 * 256 * 256 * 3  # the study's int16 took twice that
    tracemalloc.start()
    next(feed.augmented(feed.Examples(images, found.targets, np.ones(120), np.arange(120)), recipe))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < images.nbytes


def test_the_cache_is_reused_but_never_stale(copied, tmp_path):
    def load(side=32):
        return pixels.load(sources.find(copied).cutouts, Reading(side), tmp_path / "cache").images

    first = load()
    np.testing.assert_array_equal(first, pixels.load(sources.find(copied).cutouts, Reading(32)).images)
    np.testing.assert_array_equal(first, load())
    assert len(list((tmp_path / "cache").iterdir())) == 1
    assert load(16).shape[1] == 16
    shutil.copy(copied / "images/9000001.jpg", copied / "images/9000000.jpg")
    np.testing.assert_array_equal(load()[0], first[1])


@given(seed=st.integers(0, 1000), fraction=st.floats(0.05, 0.5))
def test_no_picture_is_on_two_sides_of_a_split(votes, seed, fraction):
    found = dataset.find(votes)
    twins = pixels.Pixels(None, np.arange(120, dtype=np.uint64) // 2, np.ones(120, bool))
    split = splits.split(found, twins, fraction, seed)
    assert sorted([*split.train, *split.validation]) == list(range(120))
    assert not set(split.train // 2) & set(split.validation // 2)
    assert abs(len(split.validation) - 120 * fraction) <= 2


def test_a_class_split_is_stratified_and_leaves_the_test_folder(classes):
    found = dataset.find(classes)
    split = splits.split(found, pixels.load(found.cutouts, Reading(16)), 0.2, 0)
    pool = found.targets[found.parts == "train"].sum(axis=0)
    np.testing.assert_array_equal(found.targets[split.validation].sum(axis=0), np.round(0.2 * pool))
    assert len(split.test) == 30


def test_unbiasing_weights_give_a_selected_sample_the_fair_mean():
    rng = np.random.default_rng(0)
    targets = np.concatenate([rng.beta(2, 4, 2000), rng.beta(4, 3, 3000)])[:, None]
    weight = weights.unbiasing(targets, np.arange(5000) < 2000)
    assert abs(np.average(targets[:, 0], weights=weight) - 1 / 3) < 0.01
