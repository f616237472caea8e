"""Checkpoints in other environments. It installs them, so it is outside `make test`: run `make compatibility`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from galaxyvote import checkpoint
from galaxyvote.images import geometry
from tests.files import galaxies
from tests.tiny import TINY

LOAD = """
import sys, keras, numpy as np
for path in sys.argv[1:]:
    model = keras.models.load_model(f"{path}.h5")
    np.save(f"{path}-keras", model.predict(np.load(f"{path}.npy"), verbose=0))
"""
EXPORT = """
import onnx, onnx.reference, tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
for path in sys.argv[1:]:
    model, cutouts = keras.models.load_model(f"{path}.h5"), np.load(f"{path}.npy")
    model(cutouts)
    model.export(f"{path}-saved")
    saved = tf.saved_model.load(f"{path}-saved")
    np.save(f"{path}-savedmodel", saved.serve([cutouts]))

    model.export(f"{path}.tflite", format="litert")
    runner = Interpreter(f"{path}.tflite").get_signature_runner()
    [name] = runner.get_input_details()
    np.save(f"{path}-litert", *runner(**{name: cutouts}).values())

    model.export(f"{path}.onnx", format="onnx")
    graph = onnx.load(f"{path}.onnx")
    [pixels] = graph.graph.input
    np.save(f"{path}-onnx", *onnx.reference.ReferenceEvaluator(graph).run(None, {pixels.name: cutouts}))
"""
ENVIRONMENTS = {
    "3.3": ("3.12", "keras==3.3.* tensorflow==2.16.*"),
    "3.8": ("3.12", "keras==3.8.* tensorflow==2.18.*"),
    "newest": (sys.executable, "keras tensorflow numpy<2.6 tf2onnx onnx ai-edge-litert"),
}


@pytest.mark.parametrize("version", ENVIRONMENTS)
def test_every_architecture_loads_and_agrees(version, trained, tmp_path):
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "environment/bin/python"
    interpreter, packages = ENVIRONMENTS[version]
    subprocess.run([uv, "venv", "--quiet", "--python", interpreter, tmp_path / "environment"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *packages.split()], check=True)

    expected = {}
    for name, path in {"shipped": checkpoint.SHIPPED, **{name: trained(name).checkpoint for name in TINY}}.items():
        (tmp_path / f"{name}.h5").write_bytes(path.read_bytes())
        stock = checkpoint.load_network(path)
        cutouts = np.float32([geometry.resize(picture, stock.input_shape[1]) for picture in galaxies(3, seed=0)[0]])
        np.save(tmp_path / name, cutouts)
        expected[name] = np.array(stock(cutouts))

    exports = version == "newest"
    subprocess.run([python, "-c", LOAD + EXPORT * exports, *expected], check=True, cwd=tmp_path)
    for form in ["keras", "savedmodel", "litert", "onnx"] if exports else ["keras"]:
        for name, answers in expected.items():
            np.testing.assert_allclose(np.load(tmp_path / f"{name}-{form}.npy"), answers, atol=1e-5, err_msg=form)
