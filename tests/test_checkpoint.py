import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint
from tests.tiny import TINY

CONTRACT = """
import sys
sys.modules["galaxyvote"] = None  # so that importing it fails
import cv2, keras, numpy as np
folder, *checkpoints = sys.argv[1:]
for number, path in enumerate(checkpoints):
    model = keras.models.load_model(path)
    assert all(type(layer).__module__.startswith("keras.src.layers") for layer in model.layers)
    assert all(layer.dtype_policy.name == "float32" for layer in model.layers)
    assert any(isinstance(layer, keras.layers.Lambda) for layer in model.layers)
    side = model.input_shape[1]
    rgb = cv2.cvtColor(cv2.imread(f"{folder}/a.jpg"), cv2.COLOR_BGR2RGB)
    np.save(f"{folder}/{number}", model.predict(cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)[None]))
"""


def test_every_checkpoint_works_without_galaxyvote_and_agrees_with_predict(trained, votes, tmp_path):
    paths = [*(trained(name).checkpoint for name in TINY), checkpoint.SHIPPED]
    shutil.copy(votes / "images/9000003.jpg", tmp_path / "a.jpg")
    subprocess.run([sys.executable, "-c", CONTRACT, tmp_path, *paths], check=True, cwd=tmp_path)
    for number, path in enumerate(paths[:-1]):
        ours = galaxyvote.load(path).predict(tmp_path / "a.jpg", views=1).select_dtypes("number")
        np.testing.assert_allclose(np.load(tmp_path / f"{number}.npy"), ours, atol=5e-3)
    assert np.load(tmp_path / "4.npy").shape == (1, 37)


def test_a_wrong_file_is_named_for_what_it_is(trained, tmp_path):
    (tmp_path / "cut.h5").write_bytes(trained("convnet").checkpoint.read_bytes()[:50_000])
    (tmp_path / "text.h5").write_text("GalaxyID\n")
    with h5py.File(tmp_path / "data.h5", "w") as data, h5py.File(tmp_path / "other.h5", "w") as other:
        data["images"], other.attrs["model_config"] = np.zeros(3), "{}"
    for name, kind in {
        "cut": "truncated",
        "text": "not an HDF5",
        "data": "data file",
        "other": "did not write",
    }.items():
        with pytest.raises(GalaxyVoteError, match=kind):
            galaxyvote.load(tmp_path / f"{name}.h5")


def test_a_file_that_names_other_code_is_not_loaded(trained, tmp_path):
    path = shutil.copy(trained("convnet").checkpoint, tmp_path / "a.h5")
    with h5py.File(path, "r+") as file:
        described = json.loads(file.attrs["model_config"])
        [scale] = [layer for layer in described["config"]["layers"] if layer["class_name"] == "Lambda"]
        scale["config"]["function"] = {"module": "builtins", "class_name": "function", "config": "print"}
        file.attrs["model_config"] = json.dumps(described)
    with pytest.raises(GalaxyVoteError, match="not loaded"):
        checkpoint.load_network(path)


def test_a_compact_copy_answers_alike(trained, model, votes, tmp_path):
    path = trained("equivariant").checkpoint
    checkpoint.compact(path, tmp_path / "small.h5", checkpoint.read_card(path))
    small = galaxyvote.load(tmp_path / "small.h5")
    np.testing.assert_allclose(small.predict(votes).iloc[:, 1:], model.predict(votes).iloc[:, 1:], atol=3e-3)
