"""Timing whole processes. Nothing is carried over from an earlier benchmark, which other code may have run."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from galaxyvote import progress


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float  # resident memory
    printed: str


def new_folder(out: Path) -> Path:
    """For this benchmark's runs. In an old one, a run would have finished already, or be half done."""
    out.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=out))


@cache
def python(name: str, *arguments: object) -> Measurement:
    """Run `python -m arguments...`, once in this benchmark."""
    progress.note(f"Measuring {name}.")
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed.")
    return Measurement(time.perf_counter() - began, usage.ru_maxrss / 1024, printed)
