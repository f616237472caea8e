"""Writing files so that they appear whole or not at all."""

import glob
import hashlib
import os
import re
import shutil
import socket
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from galaxyvote.errors import GalaxyVoteError

ABANDONED_AFTER = 24 * 3600  # seconds; the writer of a draft may be on another machine, where it cannot be asked
_HOST = socket.gethostname().encode().hex()[-16:]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message about `path`."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise GalaxyVoteError(f"Cannot write {path}: {cause}. Free some space or choose another place.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which takes its place if the block ends without an error."""
    draft = path.with_name(f".{path.name}.{_HOST}-{os.getpid()}-{os.urandom(4).hex()}.draft")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # there is none to replace, or the disk has no such modes
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content`, atomically."""
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def remove_drafts(path: Path) -> None:
    """Delete what a killed writer of `path` left. Only for a caller that holds a lock on `path`."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        draft.unlink()


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete the drafts in `folder` whose writers were killed."""
    for draft in folder.glob(".*.draft"):
        if writer := re.fullmatch(r"\..+\.(?:(\w*)-(\d+)-)?[0-9a-f]{8}\.draft", draft.name):
            host, process = writer.groups()
            with suppress(OSError):  # it was finished meanwhile, or is another user's
                dead = host == _HOST and not psutil.pid_exists(int(process))
                if dead or time.time() - draft.stat().st_mtime > ABANDONED_AFTER:
                    draft.unlink()


def require_writable(folder: Path) -> None:
    """Make `folder`, clear it of abandoned drafts, and fail now rather than after the work if it takes no data."""
    with naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(4096))
    remove_abandoned_drafts(folder)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise GalaxyVoteError(f"{path} cannot be read as TOML in UTF-8: {error}.") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: str | bytes) -> str:
    """A short name for a sequence of values."""
    hashed = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashed)).hexdigest()[:16]
