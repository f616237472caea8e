"""Timing whole processes. Measurements are kept, so a benchmark that is run again continues."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from galaxyvote import files, progress


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float  # resident memory
    printed: str


def python(out: Path, name: str, *arguments: object) -> Measurement:
    """Run `python -m arguments...`, unless `out` already holds a measurement of that name."""
    kept = out / "measurements" / f"{name}.json"
    if not kept.exists():
        progress.note(f"Measuring {name}.")
        began = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True
        ) as process:
            printed = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        files.write(kept, json.dumps(asdict(Measurement(time.perf_counter() - began, usage.ru_maxrss / 1024, printed))))
    return Measurement(**json.loads(kept.read_text()))
