"""Choosing the hardware and its precision."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from galaxyvote.backend.start import TENSORFLOW, building, keras, quiet, tf
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.parallel import cores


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
        return 2**23 if self.gpu else 2**21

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
    with quiet():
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
