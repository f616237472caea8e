"""Finding the cutouts in whatever the user gives. Nothing is decoded."""

import io
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL.Image import Image

from galaxyvote import filenames, limits, tables
from galaxyvote.errors import GalaxyVoteError, Unreadable, abbreviate
from galaxyvote.images import arrays
from galaxyvote.sources import listing, stacks
from galaxyvote.sources.bands import join_bands
from galaxyvote.sources.catalogues import Catalogue, Paths
from galaxyvote.sources.folders import Files, Folder
from galaxyvote.sources.positions import Positions, names_tiles
from galaxyvote.sources.source import Cutout, Source, TableFile
from galaxyvote.sources.stores import InMemory

# A path, a picture, a catalogue in a table of pandas or astropy, or several paths or pictures.
type Images = str | os.PathLike[str] | ArrayLike | Image | pd.DataFrame | Iterable[Any]

type Tiles = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_ANYWHERE = Folder(Path())
_FITS_HEADERS = 20 * 2880  # bytes in which an image nearly always shows itself


def find(
    images: Images, id_column: str | None = None, path_column: str | None = None, tiles: Tiles | None = None
) -> Source:
    """Every cutout in `images`, in a fixed order and with ids that differ."""
    if tiles is not None:
        return _on_tiles(images, id_column, path_column, tiles)
    if tables.is_in_memory(images):
        source = Source("the table")
        _add_catalogue(source, Paths(tables.from_memory(images), Path(), id_column, path_column))
        return source
    items = _items(images)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        if any(isinstance(item, str | os.PathLike) for item in items):
            raise GalaxyVoteError("Give paths or pictures, but not a list of both.")
        store = InMemory(items)
        return Source("memory", cutouts=[Cutout(str(row), store, row) for row in range(len(items))])

    paths = list(dict.fromkeys(map(Path, items)))
    source = Source(abbreviate(path if path.name else path.resolve() for path in paths) or "the input", paths)
    for path in paths:
        _add_path(source, path, id_column, path_column)
    if path_column and not any(isinstance(store, Catalogue) for store in source.listings):
        raise GalaxyVoteError(f"--path-column is for a catalogue, and {source.name} is not one.")
    only_catalogue = len(paths) == len(source.listings) == 1 and isinstance(source.listings[0], Catalogue)
    if not only_catalogue:
        source.cutouts = join_bands(source.cutouts, source.passed_over)
        _separate_ids(source.cutouts, several_paths=len(paths) > 1)
    return source


def require(
    images: Images, id_column: str | None = None, path_column: str | None = None, tiles: Tiles | None = None
) -> Source:
    """As `find`, but there must be a cutout."""
    source = find(images, id_column, path_column, tiles)
    if not source.cutouts:
        others = f" Its other files are {abbreviate(source.passed_over)}." if source.passed_over else ""
        raise GalaxyVoteError(f"No pictures, such as JPEG, PNG, TIFF or FITS, in {source.name}.{others}")
    return source


def _on_tiles(images: Any, id_column: str | None, path_column: str | None, tiles: Tiles) -> Source:
    if path_column:
        raise GalaxyVoteError("--tiles cuts each row by its position, so --path-column has no use. Give one of them.")
    if not is_table(images):
        raise GalaxyVoteError("With --tiles, the galaxies must be one table that exists, with columns of RA and Dec.")
    table = table_of(images)
    source = Source(table.origin, [] if tables.is_in_memory(images) else paths_in(images))
    found = find(tiles)
    images = [cutout for cutout in found.cutouts if cutout.store.is_fits(cutout.key)]
    if not images:
        raise GalaxyVoteError(f"No FITS images in {found.name} to take for tiles.")
    source.paths += found.paths
    source.passed_over = found.passed_over + Counter({"not FITS": len(found.cutouts) - len(images)})
    _add_catalogue(source, Positions(table, id_column, images))
    return source


def is_table(images: Images) -> bool:
    """Whether it is one table, in memory or in a file."""
    if tables.is_in_memory(images):
        return True
    items = _items(images)
    is_file = len(items) == 1 and isinstance(items[0], str | os.PathLike) and Path(items[0]).is_file()
    return is_file and _is_table(_ANYWHERE, str(items[0]))


def table_of(images: Any) -> tables.Table:
    return tables.from_memory(images) if tables.is_in_memory(images) else tables.read(*paths_in(images))


def paths_in(given: Tiles) -> list[Path]:
    return list(map(Path, _items(given)))


def _items(images: Any) -> Any:
    """A sequence of paths or of pictures."""
    if isinstance(images, str | os.PathLike | Image):
        return [images]
    if hasattr(images, "__array__") and (array := np.asarray(images)).dtype.kind not in "OUS":
        return array if arrays.is_stack(array.shape) else [array]
    if not isinstance(images, Iterable) or isinstance(images, bytes | dict):
        raise GalaxyVoteError(f"A {type(images).__name__} is not a source. Give paths, pictures or a catalogue.")
    return list(images)


def _add_path(source: Source, path: Path, id_column: str | None, path_column: str | None) -> None:
    name, key = path.name.lower(), str(path)
    archive = next((it for it in (path, *path.parents) if listing.is_archive(it.name) and it.is_file()), None)
    if archive:
        within = "/".join(path.relative_to(archive).parts)
        _add_listing(source, listing.list_archive(archive, within), id_column)
    elif path.is_dir():
        _add_listing(source, listing.list_folder(path, source.passed_over), id_column)
    elif not path.exists():
        raise GalaxyVoteError(f"{path} does not exist.")
    elif name.endswith(filenames.STACKS) and (stack := stacks.opened(Folder(path.parent), path.name)):
        _add_stack(source, stack, id_column)
    elif _is_table(_ANYWHERE, key):
        _add_catalogue(source, Paths(tables.read(path), path.parent, id_column, path_column))
    elif name.endswith(filenames.STACKS) and not name.endswith(".npy"):
        raise GalaxyVoteError(f"{path} has no dataset of images. A checkpoint goes after --model.")
    else:
        source.cutouts.append(Cutout(_printable(filenames.stem(path.name)), _ANYWHERE, key))


def _add_listing(source: Source, found: listing.Listing, id_column: str | None) -> None:
    saved_inputs = []
    count_before = len(source.cutouts)
    for files, keys in found:
        for key in keys:
            name = key.rpartition("/")[2]
            lower = name.lower()
            if lower.endswith(filenames.SAVED_INPUT):
                saved_inputs.append(Cutout(_printable(filenames.stem(name)), files, key))
            elif lower.endswith(filenames.STACKS) and (stack := stacks.opened(files, key)):
                _add_stack(source, stack, id_column)
            elif _is_table(files, key):
                source.table_files.append(TableFile(files, key))
            elif (stem := filenames.stem(name)) != name and not (lower.endswith(".npy") and _is_column(files, key)):
                source.cutouts.append(Cutout(_printable(stem), files, key))
            else:
                source.passed_over[Path(lower).suffix or "no suffix"] += 1
    if len(source.cutouts) == count_before:  # they are all that there is, so they are what was meant
        source.cutouts += saved_inputs
    elif saved_inputs:
        source.passed_over["from --save-inputs"] += len(saved_inputs)


def _add_stack(source: Source, stack: stacks.Stack, id_column: str | None) -> None:
    source.listings.append(stack)
    source.cutouts += [Cutout(_printable(name), stack, row) for row, name in enumerate(stack.ids(id_column))]


def _add_catalogue(source: Source, catalogue: Catalogue) -> None:
    if isinstance(catalogue, Paths) and names_tiles(catalogue):
        catalogue = Positions.named_by(catalogue)
    source.listings.append(catalogue)
    source.cutouts += [Cutout(name, catalogue, row) for row, name in enumerate(catalogue.ids())]


def _is_table(files: Files, key: str) -> bool:
    lower = key.lower()
    if lower.endswith((".jpg", ".png")):  # the usual case, a million times over
        return False
    if not lower.endswith(filenames.FITS):
        return lower.endswith((*filenames.TEXT_TABLES, ".parquet", ".pq"))
    try:
        start = files.start(key, 2880 if lower.endswith((".fits", ".fit", ".fts")) else 0)
        if start[160:190].split()[-1:] not in ([], [b"0"], [b"1"]):  # the third card is NAXIS
            return False
        with files.open(key) as file:
            headers = limits.inflating(file).read(_FITS_HEADERS)
            if b"NAXIS2" in headers and (b"TABLE" not in headers or b"ZIMAGE" in headers):
                return False
        from galaxyvote.images import fits  # astropy is slow to import

        return fits.holds_only_tables(io.BytesIO(limits.inflated(files.read(key))))
    except (*limits.DAMAGED_STREAM, Unreadable):
        return False  # it will be reported with the other unreadable pictures


def _is_column(files: Files, key: str) -> bool:
    """Whether a .npy file holds values, such as labels, rather than a picture."""
    shape = stacks.npy_shape(files, key)
    return shape is not None and (len(shape) < 2 or sorted(shape)[-2] < stacks.SMALLEST_PICTURE)


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which no table can."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def _separate_ids(cutouts: list[Cutout], several_paths: bool) -> None:
    """Where stems collide, use relative paths; where those do too, whole ones."""
    for relative in (not several_paths, False):
        counts = Counter(cutout.id for cutout in cutouts)
        if len(counts) == len(cutouts):
            return
        for cutout in cutouts:
            if counts[cutout.id] > 1:
                cutout.id = _printable(cutout.key if relative and isinstance(cutout.key, str) else cutout.origin)
    if twice := [name for name, count in Counter(cutout.id for cutout in cutouts).items() if count > 1]:
        raise GalaxyVoteError(f"{abbreviate(twice)} is given twice. Name each picture once.")
