from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from galaxyvote import scripts
from galaxyvote.images import augmentation
from galaxyvote.recipe import inputs
from galaxyvote.recipe.inputs import STUDY_TURNS
from galaxyvote.training.examples import Examples, augmented, plain


def test_one_warp_gives_what_image_data_generator_would(picture):
    from tensorflow.keras.preprocessing.image import ImageDataGenerator

    picture = cv2.GaussianBlur(np.roll(picture, (20, 9), (0, 1)), (0, 0), 1)
    generator = ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True)
    warps = augmentation.matrices(160, 160, *augmentation.generator_turns(STUDY_TURNS, 12, seed=3))
    np.random.seed(3)
    for warp in warps:
        ours = np.empty_like(picture)
        augmentation.warp(picture, warp, ours)
        stock = generator.apply_transform(picture.astype(float), generator.get_random_transform(picture.shape))
        np.testing.assert_allclose(ours, stock, atol=1.5)


@given(st.sampled_from([0, 30, 180]), st.booleans(), st.booleans(), st.integers(0, 2**32 - 1))
def test_without_tensorflow_the_draws_are_still_the_generators(rotation_range, horizontal, vertical, seed):
    arguments = (inputs.ImageDataGenerator(rotation_range, horizontal, vertical), 9, seed)
    np.testing.assert_allclose(
        augmentation.generator_draws_without_it(*arguments), augmentation.generator_draws(*arguments)
    )


@pytest.mark.parametrize("name", ["densenet", "galaxy10", "equivariant"])
def test_an_epoch_follows_from_the_seed_and_its_number(name):
    recipe = scripts.recipe(name).changed(size=16, crop=0.5, batch_size=4)
    images = np.random.default_rng(0).integers(0, 256, (12, 32, 32, 3), np.uint8)
    examples = Examples(images, np.arange(12.0)[:, None], np.ones(12), np.arange(12))

    def batches(recipe, first):
        return np.array([stack[0][0] for stack in islice(augmented(examples, recipe, first), 6)])

    np.testing.assert_array_equal(batches(recipe, 0)[3:], batches(recipe, 1)[:3])
    assert (batches(recipe, 0) != batches(recipe.changed(seed=1), 0)).any()
    np.testing.assert_array_equal(plain(examples, recipe, slice(None))[0], images[:, 8:24, 8:24])
