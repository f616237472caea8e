"""Everything that depends on the Keras backend or the hardware. Import Keras from here."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from galaxyvote import environment, progress
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.parallel import cores

environment.prepare_for_keras()


@contextmanager
def _quiet() -> Iterator[None]:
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


if "keras" not in sys.modules:
    progress.note("Starting Keras.")  # it takes seconds
with _quiet():
    import keras

    TENSORFLOW = keras.backend.backend() == "tensorflow"
    if TENSORFLOW:
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        with suppress(RuntimeError):  # the user's program has already started TensorFlow
            tf.config.threading.set_intra_op_parallelism_threads(cores())
            tf.config.threading.set_inter_op_parallelism_threads(min(cores(), 4))


Stack = tuple[np.ndarray, ...]
_STEPPERS: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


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


@dataclass(frozen=True)
class Device:
    description: str
    precision: str  # the Keras policy to train under
    gpu: bool = False
    strategy: Any = None

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync if self.strategy else 1

    @property
    def pixels_at_once(self) -> int:
        """How much work one call should carry: enough to hide Python, and little enough to answer a signal soon."""
        return 2**23 * self.replicas if self.gpu else 2**21

    @contextmanager
    def training(self) -> Iterator[None]:
        """Layers made here compute in the device's precision, with their variables mirrored if there are several."""
        with building(self.precision), self.strategy.scope() if self.strategy else nullcontext():
            yield


def choose_device(wanted: str = "auto") -> Device:
    """Every GPU that the job was given, or else the CPU. A GPU that cannot be used is an error."""
    if wanted not in ("auto", "cpu"):
        raise GalaxyVoteError(f"The device is {wanted!r}; choose from auto, cpu.")
    if wanted == "auto" and _job_has_no_gpu():
        wanted = "cpu"
    with _quiet():
        device = _tensorflow_device(wanted) if TENSORFLOW else _jax_device(wanted)
    if wanted == "auto" and not device.gpu and (present := _gpu_present()):
        package = "'tensorflow[and-cuda]'" if TENSORFLOW else "'jax[cuda12]'"
        raise GalaxyVoteError(
            f"This machine has a GPU ({present}), but {keras.backend.backend()} cannot use it: {_why_no_gpu()}\n"
            f"`pip install {package}` brings the CUDA libraries. Or pass --device cpu to use the CPU on purpose."
        )
    return device


def _job_has_no_gpu() -> bool:
    """Unless a site hides them, a SLURM job sees the node's GPUs even if they were given to others."""
    given = ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
    return "SLURM_JOB_ID" in os.environ and not any(map(os.environ.get, given))


def _why_no_gpu() -> str:
    """The backend's own words. It logs them only as it starts, so it is started again."""
    program = "import jax; jax.devices('gpu')"
    if TENSORFLOW:
        if not tf.test.is_built_with_cuda():
            return "this build of TensorFlow has no CUDA support."
        program = "import tensorflow; tensorflow.config.list_physical_devices('GPU')"
    talkative = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"}
    log = subprocess.run([sys.executable, "-c", program], env=talkative, capture_output=True, text=True, check=False)
    reasons = re.findall(
        r"(?:Could not load dynamic library '.+?'|failed call to cuInit.*|Ignoring visible gpu.*|\w+Error: .*)",
        log.stderr,
    )
    return f"{abbreviate(dict.fromkeys(reasons))}." if reasons else "it gives no reason."


def _tensorflow_device(wanted: str) -> Device:
    if wanted == "cpu" and tf.config.get_visible_devices("GPU"):
        try:
            tf.config.set_visible_devices([], "GPU")
        except RuntimeError:
            raise GalaxyVoteError("TensorFlow already uses the GPU in this process; start another.") from None
    gpus = tf.config.list_logical_devices("GPU")
    devices = gpus or tf.config.list_logical_devices("CPU")
    strategy = tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else None
    if not gpus:
        split = f" as {len(devices)} logical devices" if strategy else ""
        precision = "mixed_bfloat16" if _cpu_has_bfloat16() else "float32"
        return Device(f"the CPU (cores: {cores()}){split}", _precision(precision), strategy=strategy)
    details = [tf.config.experimental.get_device_details(gpu) for gpu in tf.config.get_visible_devices("GPU")]
    ampere = all(detail.get("compute_capability", (0, 0)) >= (8, 0) for detail in details)
    description = f"{len(gpus)} x {details[0].get('device_name', 'GPU')}"
    return Device(description, _precision("mixed_bfloat16" if ampere else "mixed_float16"), True, strategy)


def _jax_device(wanted: str) -> Device:
    import jax

    first = jax.devices("cpu" if wanted == "cpu" else None)[0]
    jax.config.update("jax_default_device", first)
    if first.platform == "cpu":
        return Device(f"the CPU (cores: {cores()}) under JAX", _precision("float32"))
    return Device(f"{first.device_kind} under JAX", _precision("mixed_bfloat16"), gpu=True)


def _precision(default: str) -> str:
    return os.environ.get("GALAXYVOTE_PRECISION", default)


def _cpu_has_bfloat16() -> bool:
    described = Path("/proc/cpuinfo")
    onednn = os.environ["TF_ENABLE_ONEDNN_OPTS"] == "1"
    return onednn and described.exists() and "avx512_bf16" in described.read_text()


def _gpu_present() -> str | None:
    """The first NVIDIA GPU that the driver shows to this job."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1", "NoDevFiles") or not shutil.which("nvidia-smi"):
        return None
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return listed.stdout.split(" (UUID")[0].strip() if listed.stdout.startswith("GPU") else None


def normalise_batch(x: Any, scale: Any, offset: Any, epsilon: float) -> tuple[Any, Any, Any]:
    """Batch normalisation in training: the output, and the float32 mean and variance of the whole batch."""
    mirrored = TENSORFLOW and tf.distribute.get_strategy().num_replicas_in_sync > 1
    if TENSORFLOW and not mirrored and len(x.shape) == 4:  # one kernel in place of Keras's dozen
        return tf.compat.v1.nn.fused_batch_norm(x, scale, offset, epsilon=epsilon)
    exact = keras.ops.cast(x, "float32")
    mean, variance = keras.ops.moments(exact, list(range(len(x.shape) - 1)), synchronized=mirrored)
    output = keras.ops.batch_normalization(exact, mean, variance, -1, offset, scale, epsilon)
    return keras.ops.cast(output, x.dtype), mean, variance


def silu(x: Any) -> Any:
    """With its gradient through tanh, which TensorFlow computes several times faster than a sigmoid on a CPU."""
    if not TENSORFLOW:
        return keras.ops.silu(x)

    @tf.custom_gradient
    def activated(x: Any) -> tuple[Any, Callable[[Any], Any]]:
        y = tf.nn.silu(x)

        def gradient(upstream: Any) -> Any:
            with tf.control_dependencies([upstream]):  # so that it is not held in memory from the forward pass
                sigmoid = 0.5 + 0.5 * tf.tanh(0.5 * x)
            return upstream * (sigmoid + y * (1 - sigmoid))

        return y, gradient

    return activated(x)


def feed(model: keras.Model, stacks: Callable[[], Iterator[Stack]], like: Stack, counts: list[int]) -> tuple[Any, int]:
    """What `model.fit` should take as its data and as its steps in an epoch.

    Each call of `stacks` gives every epoch's batches from the start, in stacks of `counts` batches, shaped `like`
    one batch. TensorFlow then runs a whole stack without returning to Python, which keeps a GPU busy.
    """
    if not TENSORFLOW:
        return (batch for stack in stacks() for batch in zip(*stack, strict=True)), sum(counts)
    shapes = tuple(tf.TensorSpec((None, *array.shape), array.dtype) for array in like)
    options = tf.data.Options()
    options.autotune.enabled = False  # stopping its thread can stall for a minute when `fit` returns
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.OFF
    batches = tf.data.Dataset.from_generator(stacks, output_signature=shapes).prefetch(2).unbatch()
    if model not in _STEPPERS:  # tracing takes seconds, and cross-validation fits one model many times
        _STEPPERS[model] = _stepper(weakref.proxy(model))
    steps, sizes = _STEPPERS[model], cycle(map(tf.constant, counts))
    model.train_function = lambda iterator: steps(iterator, next(sizes))
    return batches.with_options(options), len(counts)


def _stepper(model: keras.Model) -> Callable[[Any, Any], dict[str, Any]]:
    """Keras's steps_per_execution would run past an epoch's end, and so spoil exact resuming."""

    def step(batch: Any) -> None:
        model.train_step(batch)

    one = tf.function(step, jit_compile=True, autograph=False) if model.jit_compile else step

    @tf.function(autograph=False)
    def several(iterator: Any, count: Any) -> dict[str, Any]:
        def body(done: Any) -> list[Any]:
            model.distribute_strategy.run(one, args=(next(iterator),))
            return [done + 1]

        tf.while_loop(lambda done: done < count, body, [0], parallel_iterations=1)
        return dict(model.get_metrics_result())

    return several


@contextmanager
def naming_memory_errors() -> Iterator[None]:
    """Raise the backend's as Python's own."""
    try:
        yield
    except Exception as error:
        if "ResourceExhausted" in type(error).__name__ or "RESOURCE_EXHAUSTED" in str(error):
            raise MemoryError from error
        raise


def inference_function(model: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    """`model` as a function of a float32 batch of any length, without the overhead of `predict`."""
    if not TENSORFLOW:
        return model.predict_on_batch
    function = tf.function(lambda x: model(x, training=False), autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec(model.input_shape))
    return lambda batch: traced(tf.constant(batch)).numpy()


def versions() -> dict[str, str]:
    from importlib.metadata import version

    import cv2

    backend = keras.backend.backend()
    found = {name: sys.modules[name].__version__ for name in ("keras", backend, "numpy")}
    return {"galaxyvote": version("galaxyvote"), **found, "opencv": cv2.__version__}
