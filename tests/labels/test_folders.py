from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, labels
from tests.files import archive, encoded, labelling, noise, tree


@pytest.mark.parametrize(
    ("train", "test"), [("training", "testing"), ("train_images", "TestSet"), ("Train", "images_test")]
)
def test_folders_that_name_a_split_are_not_classes(train, test, tmp_path):
    names = [f"{part}/{kind}/{part}{kind}.png" for part in (test, train) for kind in ("bar_rev1", "test_tube")]
    assert labelling(tree(tmp_path, names)) == {name: name.split("/")[1] for name in names}
    found = labels.find(tmp_path)
    assert all(
        (part == "test") == cutout.id.startswith(test) for part, cutout in zip(found.parts, found.cutouts, strict=True)
    )


def test_two_levels_that_could_be_the_classes_are_a_question(tmp_path):
    names = [f"{survey}/{kind}/{survey}{kind}.png" for survey in ("decals", "sdss") for kind in ("other", "ring")]
    with pytest.raises(GalaxyVoteError, match=r"decals, sdss \(--label-column folder1\) or other, ring \(.*folder2\)"):
        labelling(tree(tmp_path, names))
    assert labelling(tmp_path, label_column="folder2") == {name: name.split("/")[1] for name in names}


def test_two_spellings_of_a_class_are_refused(tmp_path):
    with pytest.raises(GalaxyVoteError, match="'Ring' and 'ring'"):
        labelling(tree(tmp_path, ["train/ring/1.png", "train/other/2.png", "test/Ring/3.png"]))


def test_kaggles_folders_and_numbered_batches_are_not_classes(tmp_path):
    tree(tmp_path, ["images_training_rev1/100008.png", "images_test_rev1/100018.png", "a/1.png", "b/2.png"])
    assert labelling(tmp_path) == {"a/1.png": "a", "b/2.png": "b"}
    with pytest.raises(labels.NoLabels):
        labelling(tree(tmp_path / "parts", ["images_1/1.png", "images_2/2.png"]))


def test_an_archive_for_each_class_is_as_good_as_a_folder(tmp_path):
    archive(tmp_path / "stars.zip", {"stars/1.png": encoded(noise(0))})
    archive(tmp_path / "galaxies.tar", {"2.png": encoded(noise(1))})
    assert labelling(tmp_path) == {"stars.zip/stars/1.png": "stars", "galaxies.tar/2.png": "galaxies"}


LEVELS = [["wrapper"], ["images"], ["train", "test"], ["training", "val"], ["north", "south"], ["batch1", "batch2"]]


@given(
    st.lists(st.sampled_from(LEVELS), max_size=3, unique_by=tuple),
    st.integers(0, 3),
    st.sampled_from([["ring", "bar"], ["0", "1"]]),
)
@settings(max_examples=60)
def test_a_tree_of_folders_gives_the_intended_classes_or_a_refusal(tmp_path_factory, others, place, classes):
    place = min(place, len(others))
    paths = list(product(*others[:place], classes, *others[place:]))
    intended = {"/".join([*path, f"{number}.png"]): path[place] for number, path in enumerate(paths)}
    try:
        assert labelling(tree(tmp_path_factory.mktemp("tree"), intended)) == intended
    except GalaxyVoteError as error:
        assert "--label-column folder" in str(error) and (["north", "south"] in others or ["wrapper"] in others)
