import shutil

import numpy as np
import pandas as pd
import pytest

from galaxyvote import GalaxyVoteError
from galaxyvote.data import dataset
from galaxyvote.data.dataset import Labelling
from galaxyvote.tasks import GALAXY_ZOO, Classes
from galaxyvote.tasks.galaxy_zoo import CATALOGUE_NAMES

TREE = """values = "{}"
[ring]
answers = ["yes", "no"]
[place]
answers = ["inner", "outer"]
after = "ring_yes"
"""


def test_targets_are_float32_fractions_joined_by_id_not_position(copied):
    table = pd.read_csv(copied / "solutions.csv", index_col=0)
    table.sample(frac=1, random_state=0).to_csv(copied / "solutions.csv")
    found = dataset.find(copied)
    assert found.targets.dtype == np.float32  # the study's int16 made every fraction 0
    np.testing.assert_allclose(found.targets, table.loc[list(map(int, found.ids))], atol=1e-7)


def test_galaxy_zoo_2_fractions_are_scaled_and_joined_through_the_mapping(copied):
    kaggle = dataset.find(copied)
    (copied / "solutions.csv").unlink()
    objects = [str(587722981736120347 + row) for row in range(120)]
    table = pd.DataFrame(GALAXY_ZOO.fractions(kaggle.targets), objects, CATALOGUE_NAMES).add_suffix(
        "_weighted_fraction"
    )
    table[::-1].to_csv(copied / "gz2_hart16.csv.gz", index_label="dr7objid")
    mapping = pd.DataFrame({"objid": objects, "sample": "original", "asset_id": kaggle.ids})
    mapping.to_csv(copied / "gz2_filename_mapping.csv", index=False)
    np.testing.assert_allclose(dataset.find(copied).targets, kaggle.targets, atol=1e-5)


def test_per_question_fractions_under_kaggles_headings_are_refused(copied):
    table = pd.read_csv(copied / "solutions.csv", index_col=0)
    table[:] = GALAXY_ZOO.fractions(table.to_numpy())
    table.to_csv(copied / "solutions.csv")
    with pytest.raises(GalaxyVoteError, match="per-question"):
        dataset.find(copied)


def own_tree(folder, values, *rows):
    (folder / "tree.toml").write_text(TREE.format(values))
    lines = [f"{9000000 + number},{row}" for number, row in enumerate(rows)]
    (folder / "own.csv").write_text("\n".join(["id,ring_yes,ring_no,place_inner,place_outer", *lines]))
    return dataset.find(folder, Labelling(folder / "own.csv", tree=folder / "tree.toml"))


def test_an_unasked_question_or_unlabelled_galaxy_is_never_a_no(copied):
    found = own_tree(copied, "counts", "8,2,2,6", "5,5,,", "0,9,0,0", ",,,")
    np.testing.assert_allclose(found.targets, [[0.8, 0.2, 0.2, 0.6], [0.5, 0.5, np.nan, np.nan], [0, 1, 0, 0]])


@pytest.mark.parametrize(
    ("values", "row"),
    [("counts", ".8,.2,.5,.5"), ("fractions", "8,2,4,4"), ("fractions", ".8,.2,.4,.4"), ("scaled", ".8,.2,.5,.5")],
)
def test_one_form_of_votes_is_not_taken_for_another(copied, values, row):
    with pytest.raises(GalaxyVoteError, match="row 2"):
        own_tree(copied, values, row)


def test_an_empty_class_is_left_out(copied):
    (copied / "rings.csv").write_text("GalaxyID,ring\n9000000,yes\n9000001,\n9000002,no\n")
    found = dataset.find(copied, Labelling(copied / "rings.csv"))
    assert (found.task.columns, found.ids) == (("no", "yes"), ["9000000", "9000002"])


def test_class_folders_work_with_or_without_train_and_test(classes):
    both, alone = dataset.find(classes), dataset.find(classes / "train")
    assert both.task == alone.task == Classes(("disc", "smooth"))
    assert ((both.parts == "test").sum(), len(alone.ids)) == (30, 90)


def test_classes_match_a_model_by_name(classes, tmp_path):
    shutil.copytree(classes / "test" / "smooth", tmp_path / "smooth")
    found = dataset.find(tmp_path, task=Classes(("smooth", "disc", "star")))
    assert (found.targets == [1, 0, 0]).all()


def test_without_data_the_message_says_how_to_get_it(tmp_path):
    with pytest.raises(GalaxyVoteError, match="kaggle competitions download"):
        dataset.find(tmp_path / "data", kind="votes")
