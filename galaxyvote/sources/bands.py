"""FITS files of one band each, joined into one cutout."""

import re
from collections import Counter, defaultdict
from functools import partial

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images import filters
from galaxyvote.images.preprocessing import Raw
from galaxyvote.sources.folders import Files, Folder
from galaxyvote.sources.source import Cutout
from galaxyvote.sources.stores import Reader, Store

# Words that mark a file beside an image as something else.
_NOT_SCIENCE = re.compile(
    r"(?i)[-_.](wht|wgt|wt|weight|invvar|ivar|var|variance|err|rms|sigma|mask|maskbits|psf)(?=$|[-_.])"
)
_LETTERED = re.compile(r"(?i)(.*[-_.])[acdef]")  # galaxy_a to galaxy_i are nine galaxies


class Bands(Store):
    """Keys are the names that the files share."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.members: dict[str, dict[str, str]] = {}

    def read(self, key: str) -> Raw:
        return _read(self.files, self.members[key])

    def reader(self, key: str) -> Reader | None:
        return partial(_read, self.files, self.members[key]) if isinstance(self.files, Folder) else None

    def origin(self, key: str) -> str:
        return self.files.origin(min(self.members[key].values()))

    def stamp(self, key: str) -> str:
        return " ".join(band + self.files.stamp(name) for band, name in self.members[key].items())

    def folders(self, key: str) -> list[str]:
        return self.files.folders(key)


def _read(files: Files, members: dict[str, str]) -> Raw:
    return {band: files.read(name) for band, name in members.items()}


def join_bands(cutouts: list[Cutout], passed_over: Counter[str]) -> list[Cutout]:
    """Make one cutout of files whose names differ only in a band, such as name_g.fits and name_r.fits."""
    is_fits = [isinstance(it.key, str) and it.key.lower().endswith(filenames.FITS) for it in cutouts]
    if not any(is_fits):
        return cutouts
    stems = [filenames.stem(cutout.key) for cutout, fits in zip(cutouts, is_fits, strict=True) if fits]
    lettered = {match[1] for match in map(_LETTERED.fullmatch, stems) if match}
    sharing: dict[str, set[str]] = defaultdict(set)
    for stem in stems:
        for name, band in _readings(stem):
            sharing[name].add(band)
    images = not all(_NOT_SCIENCE.search(stem.rpartition("/")[2]) for stem in stems)

    joined: list[Cutout] = []
    stores: dict[Store, Bands] = {}
    for cutout, fits in zip(cutouts, is_fits, strict=True):
        stem = filenames.stem(cutout.key) if fits else ""
        if fits and images and _NOT_SCIENCE.search(stem.rpartition("/")[2]):
            passed_over["weights and masks"] += 1
            continue
        name, band = max(_readings(stem), key=lambda it: len(sharing[it[0]]), default=("", ""))
        # A file by itself keeps its whole name, unless that ends in the band.
        if not band or stem[:-1] in lettered or (len(sharing[name]) == 1 and not stem.startswith(name)):
            joined.append(cutout)
            continue
        files, key = cutout.store, cutout.key
        assert isinstance(files, Files)
        store, shared_key = stores.setdefault(files, Bands(files)), f"{name}.fits"
        if shared_key not in store.members:
            folder, _, shared = files.origin(name).rpartition("/")
            joined.append(Cutout(shared or folder.rpartition("/")[2] or "galaxy", store, shared_key))
        if (other := store.members.setdefault(shared_key, {}).setdefault(band, key)) != key:
            raise GalaxyVoteError(f"{files.origin(other)} and {files.origin(key)} are the same band. Remove one.")
    return joined


def _readings(stem: str) -> list[tuple[str, str]]:
    """For each band in a file's name, from the last: its path without that band, and the band."""
    folder, slash, name = stem.rpartition("/")
    found = []
    for match in filters.IN_A_NAME.finditer(name):
        rest = (name[: match.start()] + name[match.end() :]).lstrip("-_.")
        found.append((folder + slash + rest, filters.band(match[1]) or match[1]))
    return found[::-1]
