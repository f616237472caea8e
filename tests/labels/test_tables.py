import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxyvote import GalaxyVoteError, labels
from galaxyvote.labels import LabelOptions
from galaxyvote.tasks import campaigns
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.votes import GALAXY_ZOO
from tests.files import encoded, labelling, noise, tree

HART_COLUMNS = campaigns.packaged()["gz2"].forms[1].headings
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
    found = labels.find(copied)
    assert found.targets.dtype == np.float32  # the study's int16 made every fraction 0
    np.testing.assert_allclose(found.targets, table.loc[list(map(int, found.ids))], atol=1e-7)


def test_galaxy_zoo_2_fractions_are_scaled_and_joined_through_the_mapping(copied):
    kaggle = labels.find(copied)
    (copied / "solutions.csv").unlink()
    objects = [str(587722981736120347 + row) for row in range(120)]
    table = pd.DataFrame(GALAXY_ZOO.fractions(kaggle.targets), objects, HART_COLUMNS)
    table[::-1].to_csv(copied / "gz2_hart16.csv.gz", index_label="dr7objid")
    mapping = pd.DataFrame({"objid": objects, "sample": "original", "asset_id": kaggle.ids})
    mapping.to_csv(copied / "gz2_filename_mapping.csv", index=False)
    np.testing.assert_allclose(labels.find(copied).targets, kaggle.targets, atol=1e-5)


def test_per_question_fractions_under_kaggles_headings_are_refused(copied):
    table = pd.read_csv(copied / "solutions.csv", index_col=0)
    table[:] = GALAXY_ZOO.fractions(table.to_numpy())
    table.to_csv(copied / "solutions.csv")
    with pytest.raises(GalaxyVoteError, match="per-question"):
        labels.find(copied)


def own_tree(folder, values, *rows):
    (folder / "tree.toml").write_text(TREE.format(values))
    lines = [f"{9000000 + number},{row}" for number, row in enumerate(rows)]
    (folder / "own.csv").write_text("\n".join(["id,ring_yes,ring_no,place_inner,place_outer", *lines]))
    return labels.find(folder, LabelOptions(folder / "own.csv", tree=folder / "tree.toml"))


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
    found = labels.find(copied, LabelOptions(copied / "rings.csv"))
    assert (found.task.columns, found.ids) == (("no", "yes"), ["9000000", "9000002"])


def test_class_folders_work_with_or_without_train_and_test(classes):
    both, alone = labels.find(classes), labels.find(classes / "train")
    assert both.task == alone.task == Classes(("disc", "smooth"))
    assert ((both.parts == "test").sum(), len(alone.ids)) == (30, 90)


def test_classes_match_a_model_by_name(classes, tmp_path):
    shutil.copytree(classes / "test" / "smooth", tmp_path / "smooth")
    found = labels.find(tmp_path, model_task=Classes(("smooth", "disc", "star")))
    assert (found.targets == [1, 0, 0]).all()


def test_without_data_the_message_says_how_to_get_it(tmp_path):
    with pytest.raises(GalaxyVoteError, match="kaggle competitions download"):
        labels.find(tmp_path / "data", kind="votes")


@pytest.fixture
def four(tmp_path):
    return tree(tmp_path / "four", [f"{number}.png" for number in range(4)])


INTENDED = {"0.png": "a", "1.png": "a", "2.png": "b", "3.png": "b"}
CLEAN = "id,class\n0,a\n1,a\n2,b\n3,b\n"


def test_a_table_is_found_by_whole_words_of_its_name(four):
    (four / "labels.csv").write_text(CLEAN)
    (four / "resolutions.csv").write_text("id,pixels\n0,64\n1,128\n2,64\n3,128\n")
    assert labelling(four) == INTENDED
    (four / "old_labels.csv").write_text(CLEAN.replace("0,a", "0,b"))
    with pytest.raises(GalaxyVoteError, match=r"labels.csv or .*old_labels.csv. Choose with --labels"):
        labelling(four)


def test_votes_and_classes_together_are_a_question(copied):
    (copied / "labels.csv").write_text("id,class\n9000000,a\n9000001,b\n")
    with pytest.raises(GalaxyVoteError, match="--task classes or --task votes"):
        labels.find(copied)
    assert [len(labels.find(copied, LabelOptions(task=task)).ids) for task in ("votes", "classes")] == [120, 2]


def test_a_row_number_beside_the_file_name_is_a_question(four):
    table = "id,filename,class\n0,2.png,b\n1,0.png,a\n2,3.png,b\n3,1.png,a\n"
    with pytest.raises(GalaxyVoteError, match=r"both id and filename.*--id-column"):
        labelling(four, table)
    assert labelling(four, table, id_column="filename") == INTENDED


def test_ids_may_have_any_heading(four):
    assert labelling(four, CLEAN.replace("id", "FILENAME")) == INTENDED
    with pytest.raises(GalaxyVoteError, match="starts with the galaxy 0"):
        labelling(four, CLEAN.partition("\n")[2])


@pytest.mark.parametrize("form", ["{}/{}.png", ".\\{}\\{}.png", "C:\\Users\\me\\{}\\{}.png", "{}/{}"])
def test_paths_are_joined_by_their_folders_too(form, tmp_path):
    folder = tree(tmp_path / "sky", ["north/1.png", "north/2.png", "south/1.png", "south/2.png"])
    table = f"file,class\n{form.format('north', 1)},a\n{form.format('north', 2)},b\n"
    assert labelling(folder, table) == {"north/1.png": "a", "north/2.png": "b"}
    with pytest.raises(GalaxyVoteError, match="names the pictures"):
        labelling(folder / "south", table)
    with pytest.raises(GalaxyVoteError, match="puts them in other folders"):
        labelling(folder / "south", f"id,file,class\n1,{form.format('north', 1)},a\n2,{form.format('north', 2)},b\n")
    with pytest.raises(GalaxyVoteError, match=r"could be .*north/1.png, .*south/1.png"):
        labelling(folder, "file,class\n1.png,a\n2.png,b\n")


def test_more_labels_than_pictures_need_an_option(four):
    with pytest.raises(GalaxyVoteError, match=r"row 6.*--skip-missing"):
        labelling(four, CLEAN + "4,c\n")
    assert labelling(four, CLEAN + "4,c\n", skip_missing=True) == INTENDED


@pytest.mark.parametrize("mark", ["-99", "-999.0", "-1", "--", "NaN", "?", "n/a"])
def test_a_mark_for_unknown_is_no_class(mark, four):
    assert labelling(four, CLEAN.replace("0,a", f"0,{mark}")) == {"1.png": "a", "2.png": "b", "3.png": "b"}


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ("0 1 -1 1", "row 4.*may mean unknown"),
        ("0 1 99 1", "row 4.*may mean unknown"),
        ("a b None a", "row 4.*may mean unknown"),
        ("ring other ring. ring", "row 4.*spells 'ring'"),
        ("edge-on other Edge_on other", "row 4.*spells 'edge-on'"),
        ("ring 9.5 bar arc", "row 3.*a number rather than a class"),
    ],
)
def test_a_doubtful_class_is_named_by_its_row_unless_the_user_says_that_it_is_one(classes, message, four):
    table = "id,class\n" + "".join(f"{row},{name}\n" for row, name in enumerate(classes.split()))
    with pytest.raises(GalaxyVoteError, match=f"{message}.*--task classes"):
        labelling(four, table)
    assert list(labelling(four, table, task="classes").values()) == classes.split()


@pytest.mark.parametrize("classes", ["-3 -2 -1 0", "S0 S0- S0+ Sa"])
def test_hubble_types_are_classes(classes, four):
    table = "id,T\n" + "".join(f"{row},{name}\n" for row, name in enumerate(classes.split()))
    assert list(labelling(four, table).values()) == classes.split()


def test_bytes_that_were_printed_and_many_whole_numbers_are_refused(four, copied):
    with pytest.raises(GalaxyVoteError, match=r"row 2.*bytes"):
        labelling(four, CLEAN.replace("0,a", "0,b'a'"))
    with pytest.raises(GalaxyVoteError, match="30 different values"):
        labelling(copied, "id,mass\n" + "".join(f"{9000000 + row},{100 + row}\n" for row in range(30)))


@pytest.mark.parametrize(
    ("heading", "cells"), [("SPLIT", "train Train val test"), ("subset", "training training validation testing")]
)
def test_a_split_column_is_kept_to(heading, cells, four):
    table = pd.DataFrame({"name": range(4), heading: cells.split(), "kind": list("abab")})
    assert labels.find(four, LabelOptions(table)).parts.tolist() == ["train", "train", "validation", "test"]


def test_a_flag_sets_galaxies_aside_unless_it_is_one_of_quality(four):
    table = pd.DataFrame({"id": range(4), "class": list("abab"), "is_test": [0, 0, 0, 1], "valid": [1, 1, 0, 1]})
    assert labels.find(four, LabelOptions(table)).parts.tolist() == ["train", "train", "train", "test"]


def test_a_split_that_is_not_understood_is_named(four):
    table = pd.DataFrame({"id": range(4), "split": [0, 0, 1, 2], "class": list("abab")})
    with pytest.raises(GalaxyVoteError, match=r"row 1: split is '0', not train"):
        labels.find(four, LabelOptions(table))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_catalogues_test_paths_are_held_out(absolute, tmp_path):
    names = ["train/0.png", "train/1.png", "test/2.png"]
    folder = tree(tmp_path / "test", names)
    paths = [folder / name for name in names] if absolute else names
    pd.DataFrame({"file": paths, "class": list("aba")}).to_csv(folder / "all.csv")
    assert labels.find(folder / "all.csv").parts.tolist() == ["train", "train", "test"]


def test_some_of_kaggles_questions_are_learnt_or_scored_by_themselves(copied):
    table = pd.read_csv(copied / "solutions.csv")
    some = LabelOptions(table.filter(regex=r"GalaxyID|Class[126]\."))
    found = labels.find(copied, some)
    assert [question.name for question in found.task.questions] == ["shape", "edge_on", "odd"]
    np.testing.assert_allclose(found.targets, table[list(found.task.columns)], atol=1e-7)
    scored = labels.find(copied, some, model_task=GALAXY_ZOO).targets
    np.testing.assert_array_equal(scored[:, np.isfinite(scored[0])], found.targets)
    with pytest.raises(GalaxyVoteError, match=r"not Class2.2, which leads"):
        labels.find(copied, LabelOptions(table.filter(regex=r"GalaxyID|Class[13]\.")))


def test_labels_within_a_file_of_pictures_are_its_own(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["images"], file["ans"], file["stage"] = list(map(noise, range(4))), [0, 1, -1, 1], [b"x", b"x", b"y", b"y"]
    assert list(labelling(tmp_path / "a.hdf5").values()) == ["0", "1", "1"]
    assert list(labelling(tmp_path / "a.hdf5", label_column="stage").values()) == list("xxyy")
    with pytest.raises(GalaxyVoteError, match="no column other"):
        labelling(tmp_path / "a.hdf5", label_column="other")

    (tmp_path / "shards").mkdir()
    shard = pd.DataFrame({"image": [encoded(noise(0))] * 2, "label": [0, 1], "ring_yes": [3, 0], "ring_no": [1, 5]})
    for number in range(2):
        shard.to_parquet(tmp_path / f"shards/train-0000{number}-of-00002.parquet")
    assert list(labelling(tmp_path / "shards").values()) == list("0101")
    (tmp_path / "tree.toml").write_text(TREE.format("counts").partition("[place]")[0])
    votes = labels.find(tmp_path / "shards", LabelOptions(tree=tmp_path / "tree.toml")).targets
    np.testing.assert_array_equal(votes, [[0.75, 0.25], [0, 1]] * 2)


@pytest.mark.parametrize("option", [{"label_column": "kind"}, {"id_column": "name"}, {"path_column": "file"}])
def test_an_option_that_names_a_column_is_never_ignored(option, classes):
    with pytest.raises(GalaxyVoteError, match="column"):
        labels.find(classes, LabelOptions(**option))


@given(
    order=st.permutations(range(6)),
    ids=st.sampled_from(["{}", "{}.png", "{}.0", "sky/{}.png", "sky\\{}.png"]),
    id_heading=st.sampled_from(["id", "GalaxyID", "filename", "Object"]),
    label_heading=st.sampled_from(["class", "Label", "morphology"]),
    counter=st.sampled_from([None, "", "id", "index", "name"]),
    first=st.integers(0, 1),
    others=st.lists(st.sampled_from(["ra", "notes", "split"]), unique=True),
    delimiter=st.sampled_from(",;\t"),
)
@settings(max_examples=150)
def test_a_table_gives_the_intended_labels_or_a_refusal(
    six, order, ids, id_heading, label_heading, counter, first, others, delimiter
):
    columns = {} if counter in (None, id_heading) else {counter: range(first, first + 6)}
    columns |= {id_heading: map(ids.format, order), label_heading: ["aabbab"[number] for number in order]}
    columns |= {name: {"ra": np.arange(6) / 7, "notes": list("xyxyxy"), "split": "train"}[name] for name in others}
    try:
        found = labelling(six, pd.DataFrame(columns).to_csv(index=False, sep=delimiter))
    except GalaxyVoteError as error:
        assert "--id-column" in str(error) or "--label-column" in str(error)
    else:
        assert found == {f"{number}.png": name for number, name in enumerate("aabbab")}


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    return tree(tmp_path_factory.mktemp("six") / "sky", [f"{number}.png" for number in range(6)])
