"""The public data sets that need no login."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import pooch

from galaxyvote import files
from galaxyvote.datasets import galaxy_zoo_2
from galaxyvote.errors import GalaxyVoteError


@dataclass(frozen=True)
class Remote:
    server: str
    name: str
    sha256: str | None = None

    def fault(self, path: Path) -> str | None:
        """Why `path` cannot be this file."""
        with path.open("rb") as file:
            start = file.read(256)
        if not start or start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"<", b"{")):
            return "is a web page or an error message" if start else "is empty"
        if self.name.endswith(".zip") and not zipfile.is_zipfile(path):
            return "is not a whole zip"
        if self.name.endswith(".gz") and not start.startswith(b"\x1f\x8b"):
            return "is not gzipped"
        if self.sha256 and files.sha256(path) != self.sha256:
            return "does not have the published checksum"
        return None


DATA_SETS = {
    "galaxy10": [
        Remote(
            "https://zenodo.org/records/10845026/files",
            "Galaxy10_DECals.h5",
            "19aefc477c41bb7f77ff07599a6b82a038dc042f889a111b0d4d98bb755c1571",
        )
    ],
    "gz2": [
        Remote("https://zenodo.org/records/3565489/files", galaxy_zoo_2.MAPPING),
        Remote("https://gz2hart.s3.amazonaws.com", galaxy_zoo_2.VOTES),
        Remote("https://zenodo.org/records/3565489/files", galaxy_zoo_2.PICTURES),
    ],
}


def fetch(remote: Remote, folder: Path, mirror: str | None = None) -> Path:
    """Download into `folder`, unless it is already there. The file gets its name only when it is whole."""
    path, url = folder / remote.name, f"{(mirror or remote.server).rstrip('/')}/{remote.name}"
    if path.exists():
        if fault := remote.fault(path):
            raise GalaxyVoteError(f"{path} exists, but it {fault}. Move it away first.")
        return path
    files.require_writable(folder)
    with files.atomic(path) as draft:
        try:
            pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=60)(url, str(draft), None)
        except OSError as error:
            raise GalaxyVoteError(f"Cannot download {url}: {error}") from None
        if fault := remote.fault(draft):
            raise GalaxyVoteError(f"What came from {url} {fault}. Try again later, or give a --mirror.")
    return path
