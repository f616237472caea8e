"""Holding a folder for one process, in a way that its being killed undoes."""

import errno
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
import psutil

from galaxyvote import files
from galaxyvote.errors import GalaxyVoteError

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(folder: Path, refusal: str, wait: bool = False) -> Iterator[None]:
    """Make `folder` and hold it. If another process does, `wait`, or else raise the `refusal`."""
    files.require_writable(folder)
    if not _has_flock(folder):
        with _owned(folder / ".owner", refusal, wait):
            yield
        return
    try:
        lock = filelock.FileLock(folder / ".lock", blocking=wait).acquire()
    except filelock.Timeout:
        raise GalaxyVoteError(refusal) from None
    with lock:
        yield


def _has_flock(folder: Path) -> bool:
    """Lustre and NFS can be mounted without it."""
    try:
        import fcntl

        with (folder / ".lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:
        return getattr(error, "errno", None) not in _NO_FLOCK
    return True


@contextmanager
def _owned(path: Path, refusal: str, wait: bool) -> Iterator[None]:
    """A file that names its owner stands in for the system's lock."""
    me = {
        "host": socket.gethostname(),
        "process": os.getpid(),
        "job": os.environ.get("SLURM_JOB_ID"),
        "restart": os.environ.get("SLURM_RESTART_COUNT"),
    }
    while True:
        with suppress(FileExistsError), path.open("x") as file:
            json.dump(me, file)
            break
        if _is_gone(path, me):
            path.unlink(missing_ok=True)
        elif wait:
            time.sleep(1)
        else:
            raise GalaxyVoteError(f"{refusal}\nIf that process has ended, delete {path}.")
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _is_gone(path: Path, me: dict[str, Any]) -> bool:
    try:
        owner = json.loads(path.read_bytes())
    except OSError, ValueError:  # it is being written or removed
        return False
    if owner["job"] and owner["job"] == me["job"] and owner["restart"] != me["restart"]:  # this job, before a requeue
        return True
    if owner["host"] == me["host"]:
        return not psutil.pid_exists(owner["process"])
    if owner["job"] and shutil.which("squeue"):
        running = subprocess.run(
            ["squeue", "--noheader", "--all", "--format=%A"], capture_output=True, text=True, check=False
        )
        return running.returncode == 0 and owner["job"] not in running.stdout.split()
    return False
