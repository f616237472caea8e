"""The environment variables that TensorFlow, Keras and matplotlib read when they are imported."""

import os
from importlib.util import find_spec

DEFAULTS = {
    "KERAS_BACKEND": "tensorflow",
    "TF_ENABLE_ONEDNN_OPTS": "1",  # off by default on AMD processors, where it also helps
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}


def prepare_for_matplotlib() -> None:
    """A notebook names its own plotting backend for every `!` command, though this Python may lack it."""
    if "inline" in os.environ.get("MPLBACKEND", "") and not find_spec("matplotlib_inline"):
        del os.environ["MPLBACKEND"]


def prepare_for_keras() -> None:
    prepare_for_matplotlib()  # Keras imports it
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
