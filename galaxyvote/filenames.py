"""What a file's name says about its kind."""

import re

FITS = tuple(f".{name}{packing}" for name in ("fits", "fit", "fts") for packing in ("", ".gz", ".bz2", ".xz", ".fz"))
_RASTERS = "jpg jpeg jpe jfif png tif tiff bmp webp gif jp2 avif ppm pgm pnm"
PICTURES = (*(f".{name}" for name in _RASTERS.split()), ".npy", *FITS)
STACKS = (".h5", ".hdf5", ".hdf", ".parquet", ".pq", ".npy")  # files that may hold many pictures
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_TABLES = "csv tsv tab txt dat tbl ecsv vot votable xml"
TEXT_TABLES = tuple(f".{name}{packing}" for name in _TABLES.split() for packing in ("", ".gz", ".bz2", ".xz"))
SAVED_INPUT = ".seen.png"  # what --save-inputs writes

PICTURE_ENDING = f"(?i)(?:{'|'.join(map(re.escape, PICTURES))})$"
_PICTURE_SET = frozenset(PICTURES)


def stem(name: str) -> str:
    """A file's name or path without its picture suffix."""
    rest, dot, suffix = name.rpartition(".")
    if dot + suffix.lower() in _PICTURE_SET:
        return rest
    return rest.rpartition(".")[0] if name.lower().endswith(FITS) else name


def words(name: str) -> list[str]:
    """The words of a file's, folder's or column's name, in lower case."""
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_labels(name: str) -> bool:
    """Whether a table of this name is taken for the labels of the pictures that it lies with."""
    return bool({"labels", "solutions"} & set(words(name)))
