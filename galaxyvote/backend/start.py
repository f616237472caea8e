"""Importing Keras: quietly, and with our settings."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from galaxyvote import environment, progress
from galaxyvote.parallel import cores

environment.prepare_for_keras()


@contextmanager
def quiet() -> Iterator[None]:
    """Hide what TensorFlow's C++ prints before it reads its log level. TF_CPP_MIN_LOG_LEVEL=0 shows it."""
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "3":
        yield
        return
    sys.stderr.flush()
    screen = os.dup(2)
    with tempfile.TemporaryFile() as hidden:
        os.dup2(hidden.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(screen, 2)
            os.close(screen)


tf: Any = None  # under another backend
if "keras" not in sys.modules:
    progress.note("Starting Keras.")  # it takes seconds
with quiet():
    import keras

    TENSORFLOW = keras.backend.backend() == "tensorflow"
    if TENSORFLOW:
        import tensorflow

        tf = tensorflow
        tf.get_logger().setLevel("ERROR")
        with suppress(RuntimeError):  # the user's program has already started TensorFlow
            tf.config.threading.set_intra_op_parallelism_threads(cores())
            tf.config.threading.set_inter_op_parallelism_threads(min(cores(), 4))


@contextmanager
def building(precision: str = "float32") -> Iterator[None]:
    """Layers made here have this precision and their channels last, whatever the user's keras.json says."""
    config = keras.config
    policy, data_format, floatx = config.dtype_policy(), config.image_data_format(), config.floatx()
    config.set_dtype_policy(precision)
    config.set_image_data_format("channels_last")
    config.set_floatx("float32")
    try:
        yield
    finally:
        config.set_dtype_policy(policy)
        config.set_image_data_format(data_format)
        config.set_floatx(floatx)


def versions() -> dict[str, str]:
    from importlib.metadata import version

    import cv2

    backend = keras.backend.backend()
    found = {name: sys.modules[name].__version__ for name in ("keras", backend, "numpy")}
    return {"galaxyvote": version("galaxyvote"), **found, "opencv": cv2.__version__}
