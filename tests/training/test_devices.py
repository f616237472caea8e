"""Several devices and mixed precision, on logical CPU devices."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, backend, checkpoint, scripts
from galaxyvote.training.examples import Examples, augmented, plain
from tests.tiny import TINY

LOGICAL = """
from galaxyvote.backend import tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, {} * [tf.config.LogicalDeviceConfiguration()])
"""
STOPPING = """
from galaxyvote.training import callbacks
begin = callbacks.Progress.on_epoch_begin
callbacks.Progress.on_epoch_begin = lambda self, epoch, logs: sys.exit() if epoch == {} else begin(self, epoch, logs)
"""


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def elsewhere(preamble, recipe, data, out, environment=(), **changes):
    """Trains in another process. Gives its validation score, if it ends, and its messages."""
    settings = {"data": str(data), "out": str(out), "name": recipe, **TINY[recipe], **changes}
    program = (
        f"import sys, galaxyvote\n{preamble}\nprint(galaxyvote.train({recipe!r}, **{settings}).scores['validation'])"
    )
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | dict(environment)
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment, check=False)
    assert ran.returncode == 0, ran.stderr
    return float(ran.stdout or "nan"), ran.stderr


@pytest.mark.parametrize("recipe", ["equivariant", slow("convnet"), "densenet"])
def test_a_recipe_trains_under_jax_without_tensorflow(recipe, trained, votes, tmp_path):
    score, messages = elsewhere("sys.modules['tensorflow'] = None", recipe, votes, tmp_path, {"KERAS_BACKEND": "jax"})
    assert "JAX" in messages
    assert score == pytest.approx(trained(recipe).scores["validation"], abs=0.025)
    assert galaxyvote.load(tmp_path / f"checkpoints/{recipe}.h5").predict(votes).iloc[:, 1:].notna().all(axis=None)


def test_every_device_is_used_and_the_result_is_that_of_one(trained, votes, tmp_path):
    score, messages = elsewhere(LOGICAL.format(2), "equivariant", votes, tmp_path)
    assert "2 logical devices" in messages
    assert score == pytest.approx(trained("equivariant").scores["validation"], abs=0.01)


@pytest.mark.parametrize(("recipe", "devices"), [("densenet", 2), slow("densenet", 8), slow("galaxy10", 3)])
def test_a_batch_and_a_validation_set_need_not_divide_among_the_devices(recipe, devices, votes, classes, tmp_path):
    data = classes if recipe == "galaxy10" else votes
    changes = {"epochs": 2, "batch_size": 25, "validation_split": 0.04, "learning_rate": 1e-3}
    changes |= {"dropout": 0.0} if recipe == "galaxy10" else {}  # each device would draw its own
    score, _ = elsewhere(LOGICAL.format(devices), recipe, data, tmp_path, **changes)
    alone = galaxyvote.train(recipe, data=data, out=tmp_path / "alone", **TINY[recipe] | changes)
    several, one = (pd.read_csv(logs / "history.csv") for logs in (tmp_path / "logs" / recipe, alone.logs))
    assert np.isfinite(score)
    np.testing.assert_allclose(several[["loss", "val_loss"]], one[["loss", "val_loss"]], rtol=0.03)


@pytest.mark.parametrize("replicas", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("name", scripts.NAMES)
def test_every_default_batch_is_shared_equally_and_weighs_the_same(name, replicas):
    recipe = scripts.recipe(name).changed(size=16)
    images = np.random.default_rng(0).integers(0, 256, (130, recipe.side, recipe.side, 3), np.uint8)
    examples = Examples(images, np.arange(130.0)[:, None], np.ones(130, np.float32), np.arange(130))
    [alone], [alone_targets], _ = next(augmented(examples, recipe))
    pixels, targets, weights = (array[0] for array in next(augmented(examples, recipe, most=2, replicas=replicas)))
    assert len(pixels) % replicas == 0 and weights.mean() == pytest.approx(1)
    np.testing.assert_array_equal(pixels[weights > 0], alone)
    np.testing.assert_array_equal(targets[np.isfinite(targets[:, 0])], alone_targets)
    assert len(plain(examples, recipe, slice(5), replicas)[0]) % replicas == 0


@pytest.mark.parametrize(
    "stages",
    [
        [("mixed_bfloat16", 1), ("mixed_float16", 2), ("float32", 1)],
        slow([("mixed_float16", 1), ("mixed_bfloat16", 3), ("mixed_float16", 2), ("float32", 1)]),
    ],
)
def test_a_run_continues_in_another_precision_and_on_other_devices(stages, votes, tmp_path):
    changes = {"epochs": len(stages), "batch_size": 24}
    for done, (precision, devices) in enumerate(stages):
        preamble = LOGICAL.format(devices) + STOPPING.format(done + 1)
        score, messages = elsewhere(
            preamble, "densenet", votes, tmp_path, {"GALAXYVOTE_PRECISION": precision}, **changes
        )
        assert f"Continuing after epoch {done}." in messages or not done
    whole = galaxyvote.train("densenet", data=votes, out=tmp_path / "whole", **TINY["densenet"] | changes)
    assert score == pytest.approx(whole.scores["validation"], abs=2e-3)
    kernels = (
        checkpoint.read_weights(path)["output"][0] for path in (tmp_path / "checkpoints/densenet.h5", whole.checkpoint)
    )
    np.testing.assert_allclose(*kernels, atol=2e-3)


def test_several_steps_at_once_under_xla_train_as_one_at_a_time(trained, votes, tmp_path):
    as_a_gpu = """
from dataclasses import replace
from galaxyvote import backend
cpu = backend.choose_device()
backend.choose_device = lambda _: replace(cpu, gpu=True)
backend.keras.Model._resolve_auto_jit_compile = lambda _: True  # Keras would not on a CPU
"""
    score, _ = elsewhere(as_a_gpu, "densenet", votes, tmp_path)
    assert score == pytest.approx(trained("densenet").scores["validation"], abs=1e-3)


@pytest.fixture
def broken_gpu(tmp_path, monkeypatch):
    if backend.choose_device().gpu:
        pytest.skip("this machine's GPU works")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Tesla K80 (UUID: GPU-1)'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")


def test_a_gpu_that_cannot_be_used_stops_the_run_with_tensorflows_reason(broken_gpu):
    with pytest.raises(GalaxyVoteError, match=r"(?s)Tesla K80.*(libcu|cuInit|no CUDA support).*--device cpu"):
        backend.choose_device()
    assert not backend.choose_device("cpu").gpu


@pytest.mark.parametrize(("given", "wanted"), [({}, "cpu"), ({"SLURM_JOB_GPUS": "0"}, "auto")])
def test_a_job_that_was_given_no_gpu_takes_none(given, wanted, monkeypatch):
    monkeypatch.setattr(os, "environ", {"SLURM_JOB_ID": "7", "TF_CPP_MIN_LOG_LEVEL": "0", **given})
    monkeypatch.setattr(
        backend.devices, "_tensorflow_device", lambda wanted: backend.Device(wanted, "float32", gpu=True)
    )
    assert backend.choose_device().description == wanted


def test_check_passes_here_and_fails_on_a_wrong_answer(command, monkeypatch):
    monkeypatch.setattr(scripts, "NAMES", ("galaxy10",))
    status, printed, _ = command("check")
    assert status == 0 and printed.endswith("PASS\n") and "ok    galaxy10" in printed and "galaxies/s" in printed
    monkeypatch.setattr(scripts, "NAMES", ())
    monkeypatch.setattr(backend, "inference_function", lambda _: lambda batch: np.zeros((len(batch), 37)))
    status, printed, _ = command("check")
    assert status == 1 and "FAIL  shipped model" in printed and printed.endswith("FAIL\n")
