"""The public data sets that need no login."""

from dataclasses import dataclass
from pathlib import Path

import pooch

from galaxyvote import files
from galaxyvote.data.dataset import GZ2_MAPPING
from galaxyvote.errors import GalaxyVoteError


@dataclass(frozen=True)
class Remote:
    server: str
    name: str
    sha256: str | None = None

    def contradicts(self, path: Path) -> bool:
        """Whether a checksum is published and `path` has another. Without one, the file is not read."""
        return self.sha256 is not None and files.sha256(path) != self.sha256


DATA_SETS = {
    "galaxy10": [
        Remote(
            "https://zenodo.org/records/10845026/files",
            "Galaxy10_DECals.h5",
            "19aefc477c41bb7f77ff07599a6b82a038dc042f889a111b0d4d98bb755c1571",
        )
    ],
    "gz2": [
        Remote("https://zenodo.org/records/3565489/files", GZ2_MAPPING),
        Remote("https://gz2hart.s3.amazonaws.com", "gz2_hart16.csv.gz"),
        Remote("https://zenodo.org/records/3565489/files", "images_gz2.zip"),
    ],
}


def fetch(remote: Remote, folder: Path, mirror: str | None = None) -> Path:
    """Download into `folder`, unless it is already there. The file gets its name only when it is whole."""
    path, url = folder / remote.name, f"{(mirror or remote.server).rstrip('/')}/{remote.name}"
    if path.exists():
        if remote.contradicts(path):
            raise GalaxyVoteError(f"{path} exists, but its checksum is not the published one. Move it away first.")
        return path
    with files.atomic(path) as draft:
        try:
            pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=60)(url, str(draft), None)
        except OSError as error:
            raise GalaxyVoteError(f"Cannot download {url}: {error}") from None
        if remote.contradicts(draft):
            raise GalaxyVoteError(f"What came from {url} does not have the published checksum. Try again.")
    return path
