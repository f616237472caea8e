"""FITS files of one band each, joined into one cutout."""

import re

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images.preprocessing import Raw
from galaxyvote.sources.folders import Files
from galaxyvote.sources.source import Cutout
from galaxyvote.sources.stores import Store

_BAND_FILE = re.compile(r"(.+)[-_.]([ugriz])", re.IGNORECASE)


class Bands(Store):
    """Keys are the names that the files share."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.members: dict[str, dict[str, str]] = {}

    def read(self, key: str) -> Raw:
        return {band: self.files.read(name) for band, name in self.members[key].items()}

    def origin(self, key: str) -> str:
        return self.files.origin(min(self.members[key].values()))

    def stamp(self, key: str) -> str:
        return " ".join(band + self.files.stamp(name) for band, name in self.members[key].items())

    def folders(self, key: str) -> list[str]:
        return self.files.folders(key)


def join_bands(cutouts: list[Cutout]) -> list[Cutout]:
    """Make one cutout of name_g.fits, name_r.fits and name_z.fits."""
    joined: list[Cutout] = []
    stores: dict[Store, Bands] = {}
    for cutout in cutouts:
        files, key = cutout.store, cutout.key
        is_fits = isinstance(key, str) and key.lower().endswith(filenames.FITS)
        if not is_fits or not (match := _BAND_FILE.fullmatch(filenames.stem(key))):
            joined.append(cutout)
            continue
        assert isinstance(files, Files)
        store, name, band = stores.setdefault(files, Bands(files)), f"{match[1]}.fits", match[2].lower()
        if name not in store.members:
            joined.append(Cutout(cutout.id[:-2], store, name))
        if (other := store.members.setdefault(name, {}).setdefault(band, key)) != key:
            raise GalaxyVoteError(f"{files.origin(other)} and {files.origin(key)} are the same band. Remove one.")
    return joined
