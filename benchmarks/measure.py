"""Timing whole processes. Nothing is carried over from an earlier benchmark, which other code may have run."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from galaxyvote import progress

SAMPLING_SECONDS = 0.25


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float  # resident memory, with that of its children
    printed: str

    def rate_beyond(self, smaller: Measurement, more_galaxies: int) -> float:
        """Galaxies a second between a `smaller` run and this one, which leaves start-up out."""
        return more_galaxies / (self.seconds - smaller.seconds)


def new_folder(out: Path) -> Path:
    """For this benchmark's runs. In an old one, a run would have finished already, or be half done."""
    out.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M-"), dir=out))


@cache
def python(name: str, *arguments: object) -> Measurement:
    """Run `python -m arguments...`, once in this benchmark."""
    progress.note(f"Measuring {name}.")
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                printed, _ = process.communicate(timeout=SAMPLING_SECONDS)
                break
            except subprocess.TimeoutExpired:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, sum(it.memory_info().rss for it in [process, *process.children()]))
    if process.returncode:
        sys.exit(f"{name} failed.")
    return Measurement(time.perf_counter() - began, peak / 2**20, printed)
