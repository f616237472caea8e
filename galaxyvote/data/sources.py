"""Finding the cutouts in whatever the user names: files, folders, zips, HDF5, Parquet or a catalogue."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote.data import packed, pictures, stores, tables
from galaxyvote.data.listing import list_files
from galaxyvote.errors import GalaxyVoteError, some

Images = str | os.PathLike[str] | np.ndarray | Sequence[str | os.PathLike[str]] | Sequence[np.ndarray]

_BAND_FILE = re.compile(r"(.+)[-_.]([ugriz])", re.IGNORECASE)
_ANYWHERE = stores.Folder(Path())


@dataclass(slots=True)
class Cutout:
    id: str
    store: stores.Store
    key: Any
    label: str | None = None  # its class, if its file says

    @property
    def origin(self) -> str:
        return self.store.origin(self.key)


@dataclass
class Source:
    cutouts: list[Cutout] = field(default_factory=list)
    table_files: list[tuple[stores.Folder | stores.Archive, str]] = field(default_factory=list)  # found beside them
    catalogue: tables.Table | None = None  # the table that listed the cutouts, if one did


def find(images: Images) -> Source:
    """Every cutout in `images`, in a fixed order and with ids that differ. Nothing is decoded."""
    items: Any = [images] if isinstance(images, str | os.PathLike) else images
    if isinstance(items, np.ndarray) and items.dtype.kind not in "OU":
        items = items[None] if items.ndim == 2 or (items.ndim == 3 and items.shape[2] <= 4) else items
    else:
        items = list(items)
    if len(items) and isinstance(items[0], np.ndarray):
        arrays = stores.Arrays(items)
        return Source([Cutout(str(row), arrays, row) for row in range(len(items))])
    source = Source()
    for path in dict.fromkeys(map(Path, items)):
        _add(source, path)
    source.cutouts = _join_bands(source.cutouts)
    _separate_ids(source.cutouts, several_paths=len(items) > 1)
    for cutout in source.cutouts:  # a file's name may hold bytes that are not UTF-8, which no table can
        cutout.id = cutout.id.encode(errors="backslashreplace").decode()
    return source


def require(images: Images) -> Source:
    """As `find`, but there must be a cutout."""
    source = find(images)
    if not source.cutouts:
        place = images if isinstance(images, str | os.PathLike) else ", ".join(map(str, images)) or "the input"
        raise GalaxyVoteError(f"No JPEG, PNG, TIFF or FITS pictures in {place}.")
    return source


def _add(source: Source, path: Path) -> None:
    if not path.exists():
        raise GalaxyVoteError(f"{path} does not exist.")
    name = path.name.lower()
    if path.is_file() and not name.endswith(".zip"):
        if name.endswith(packed.SUFFIXES) and (store := packed.opened(path)):
            source.cutouts += _packed_cutouts(store)
        elif name.endswith((".h5", ".hdf5")):
            raise GalaxyVoteError(f"{path} has no dataset called images. A checkpoint goes after --model.")
        elif name.endswith((*tables.TEXT_SUFFIXES, ".parquet")) or _is_fits_table(path):
            source.catalogue = tables.read(path)
            source.cutouts += _catalogue_cutouts(source.catalogue, path.parent)
        else:
            source.cutouts.append(Cutout(pictures.stem(path.name), _ANYWHERE, str(path)))
        return
    for files, keys in list_files(path):
        for key in keys:
            lower = key.lower()
            if lower.endswith(pictures.SUFFIXES):
                source.cutouts.append(Cutout(pictures.stem(key.rpartition("/")[2]), files, key))
            elif lower.endswith(tables.TEXT_SUFFIXES):
                source.table_files.append((files, key))
            elif lower.endswith(packed.SUFFIXES) and isinstance(files, stores.Folder):
                if store := packed.opened(Path(files.origin(key))):
                    source.cutouts += _packed_cutouts(store)
                elif lower.endswith(".parquet"):
                    source.table_files.append((files, key))


def _is_fits_table(path: Path) -> bool:
    if not path.name.lower().endswith(pictures.FITS_SUFFIXES):
        return False
    from galaxyvote.data import fits  # astropy is slow to import

    return fits.is_table(path)


def _catalogue_cutouts(table: tables.Table, folder: Path) -> list[Cutout]:
    if (column := table.path_column) is None:
        raise GalaxyVoteError(f"{table.origin} has no column of paths to pictures.")
    paths = table.text(column).str.replace("\\", "/").tolist()
    first = [path for path in paths[:100] if path]
    if not any((folder / path).exists() for path in first) and any(Path(path).exists() for path in first):
        folder = Path()
    store = stores.Catalogue(folder, paths, table)
    return [Cutout(name, store, row) for row, name in enumerate(table.ids())]


def _packed_cutouts(store: packed.Packed) -> list[Cutout]:
    rows = enumerate(zip(store.ids(), store.labels(), strict=True))
    return [Cutout(name, store, row, label) for row, (name, label) in rows]


def _join_bands(cutouts: list[Cutout]) -> list[Cutout]:
    """Make one cutout of name_g.fits, name_r.fits and name_z.fits."""
    joined: list[Cutout] = []
    bands: dict[stores.Store, stores.Bands] = {}
    for cutout in cutouts:
        files, key = cutout.store, cutout.key
        is_fits = isinstance(key, str) and key.lower().endswith(pictures.FITS_SUFFIXES)
        if not is_fits or not (match := _BAND_FILE.fullmatch(pictures.stem(key))):
            joined.append(cutout)
            continue
        assert isinstance(files, stores.Folder | stores.Archive)
        store, name = bands.setdefault(files, stores.Bands(files, {})), f"{match[1]}.fits"
        if name not in store.members:
            joined.append(Cutout(cutout.id[:-2], store, name))
        store.members.setdefault(name, {})[match[2].lower()] = key
    return joined


def _separate_ids(cutouts: list[Cutout], several_paths: bool) -> None:
    """Where stems collide, use relative paths; where those do too, whole ones."""
    for relative in (not several_paths, False):
        counts = Counter(cutout.id for cutout in cutouts)
        if len(counts) == len(cutouts):
            return
        for cutout in cutouts:
            if counts[cutout.id] > 1:
                cutout.id = cutout.key if relative and isinstance(cutout.key, str) else cutout.origin
    if twice := [name for name, count in Counter(cutout.id for cutout in cutouts).items() if count > 1]:
        raise GalaxyVoteError(f"{some(twice)} is given twice. Name each picture once.")


def columns(cutouts: Sequence[Cutout]) -> pd.DataFrame:
    """What the cutouts' files say about them, such as RA and Dec: one row for each."""
    groups = groupby(cutouts, lambda cutout: cutout.store)
    return pd.concat([store.known([it.key for it in group]) for store, group in groups], ignore_index=True)
