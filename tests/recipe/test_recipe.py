import json

import numpy as np
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, scripts
from galaxyvote.recipe import EarlyStopping, Lambda, ReduceLROnPlateau, settings
from galaxyvote.training.run import RunSettings


@pytest.mark.parametrize("name", scripts.NAMES)
def test_each_scripts_recipes_are_valid_and_survive_json(name):
    for recipe in scripts.presets(name).values():
        assert settings.from_json(json.loads(json.dumps(recipe.changed().to_json()))) == recipe


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("convnet", {"optimizer": "muon"}, "convnet cannot use muon"),
        ("convnet", {"depth": 3}, "no depth"),
        ("convnet", {"l2": 0.1}, "no l2"),
        ("convnet", {"dropout": 0, "dropout_at": "dense"}, "dropout_at does nothing"),
        ("convnet", {"label_smoothing": 0.1}, "labels are votes"),
        ("convnet", {"cross_entropy": 0.1}, "head is not tree"),
        ("convnet", {"balance": True}, "labels are votes"),
        ("convnet", {"patience": 3, "validation_split": 0, "size": 16}, "no galaxies validate"),
        ("densenet", {"dropout": 0.5}, "no dropout"),
        ("densenet", {"activation": "silu"}, "no activation"),
        ("galaxy10", {"batch_norm": False}, "no batch_norm"),
        ("galaxy10", {"head": "tree"}, "classes get a softmax"),
        ("equivariant", {"scaling": Lambda(100, standardise=True)}, "divide_by does nothing"),
        ("equivariant", {"widht": 8}, "Unknown setting: widht"),
        ("equivariant", {"epochs": 2.5}, "epochs is 2.5"),
        ("equivariant", {"task": "colours"}, "choose from classes"),
        ("equivariant", {"task": "numbers"}, "no table of numbers"),
    ],
)
def test_a_setting_that_would_do_nothing_is_an_error(name, changes, message, votes, classes, tmp_path):
    with pytest.raises(GalaxyVoteError, match=message):
        galaxyvote.train(name, data=classes if name == "galaxy10" else votes, out=tmp_path, **changes)


def test_numpys_numbers_and_the_short_forms_are_taken():
    recipe = scripts.recipe("galaxy10").changed(width=np.int64(8), crop=np.float32(0.5), patience=3, schedule="plateau")
    assert json.dumps([recipe.network.width, recipe.crop]) == "[8, 0.5]"
    assert (recipe.early_stopping, recipe.schedule) == (EarlyStopping(3), ReduceLROnPlateau())


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"batch_norm": False}, "network.batch_norm was True, now False"),
        ({"schedule": ReduceLROnPlateau(patience=9)}, "schedule.patience was 5, now 9"),
        ({"scaling": Lambda(128.0)}, "scaling.divide_by was 255.0, now 128.0"),
    ],
)
def test_any_changed_setting_makes_another_run(changes, named):
    before, now = (RunSettings(scripts.recipe("convnet").changed(**it), 0, None, {}, "x") for it in ({}, changes))
    assert before.differences(now) == [named] and not before.differences(before)
