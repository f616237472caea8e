"""The same real galaxies in every kind of source and at any count, with the least code that decodes each kind.

A count above 1,000 is made of links to the first thousand, so the files are in the system's cache.
"""

import io
import zipfile
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
import pandas as pd
import simplejpeg
from astropy.io import fits
from pyarrow import parquet

from galaxyvote import labels, tables
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.images.survey_colours import LEGACY_SURVEYS
from galaxyvote.training import image_array

SIDE = 128  # small cutouts leave the most room for overhead to show
DISTINCT = 1000
SOURCES = {
    "JPEG folder": "jpg",
    "PNG folder": "png",
    "TIFF folder": "tif",
    "FITS folder": "fits",
    "Zip of JPEGs": "zip",
    "HDF5": "h5",
    "Parquet": "parquet",
    "Catalogue of JPEGs": "jpg/solutions.csv",
}


def _encoded(image: np.ndarray, suffix: str) -> bytes:
    if suffix != "fits":
        return cv2.imencode(f".{suffix}", image[..., ::-1])[1].tobytes()
    file, fluxes = io.BytesIO(), (image[::-1].transpose(2, 0, 1) / np.float32(255)) ** 2 + 1e-3  # made up from colours
    fits.PrimaryHDU(fluxes, fits.Header({"BANDS": "zrg"})).writeto(file)
    return file.getvalue()


def _pack(path: Path, images: np.ndarray) -> None:
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("images", data=images, chunks=(1, SIDE, SIDE, 3), compression="gzip")
    elif path.suffix == ".parquet":
        pd.DataFrame({"image": [_encoded(image, "jpg") for image in images]}).to_parquet(path, row_group_size=100)
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for row, image in enumerate(images):
                archive.writestr(f"{row}.jpg", _encoded(image, "jpg"))


def write(data: Path, count: int, folder: Path) -> None:
    """`folder` gets each of SOURCES. The JPEG folder has the labels too."""
    table_path = folder / SOURCES["Catalogue of JPEGs"]
    if table_path.exists():
        return
    found = labels.find(data).take(np.arange(min(count, DISTINCT)))
    images = image_array.load(found.cutouts, Preprocessing(SIDE)).images
    for suffix in (it for it in SOURCES.values() if "/" not in it):
        packed = suffix in ("zip", "h5", "parquet")
        paths = [folder / suffix / f"{it}.{suffix}" for it in range(count // len(images) if packed else count)]
        (folder / suffix).mkdir(parents=True)
        originals = paths[: 1 if packed else len(images)]
        for path, image in zip(originals, images, strict=False):
            _pack(path, images) if packed else path.write_bytes(_encoded(image, suffix))
        for path, original in zip(paths[len(originals) :], cycle(originals)):
            path.symlink_to(original.name)
    table = pd.DataFrame(np.resize(found.targets, (count, len(found.task.columns))), columns=found.task.columns)
    tables.write(table_path, table.reset_index(names="GalaxyID").assign(path=[f"{row}.jpg" for row in range(count)]))


def _bare(source: Path, suffix: str) -> tuple[Iterator[Any], Callable[..., Any]]:
    """What the source holds, in order, and what makes pixels of one item."""
    paths = iter(source.glob(f"*.{suffix}"))
    if suffix == "zip":
        return (it.read(name) for it in map(zipfile.ZipFile, paths) for name in it.namelist()), simplejpeg.decode_jpeg
    if suffix == "parquet":
        return (it for path in paths for it in parquet.read_table(path)[0].to_pylist()), simplejpeg.decode_jpeg
    if suffix == "h5":
        return (it for path in paths for it in h5py.File(path)["images"][:]), np.asarray
    if suffix == "fits":
        return paths, lambda path: LEGACY_SURVEYS.colours(np.dstack(fits.getdata(path)))
    if suffix == "jpg":
        return map(Path.read_bytes, paths), simplejpeg.decode_jpeg
    return paths, cv2.imread


def decode(folder: Path, name: str, side: int, count: int) -> None:
    """Decode `count` pictures of a source and resize them, with no check and on one thread."""
    suffix = SOURCES[name].partition("/")[0]
    items, pixels_of = _bare(folder / suffix, suffix)
    for item in islice(items, count):
        cv2.resize(pixels_of(item), (side, side), interpolation=cv2.INTER_AREA)
