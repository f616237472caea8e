"""Which galaxies there are: in folders, archives, HDF5, Parquet and catalogues, or in memory."""

from galaxyvote.sources.finding import Images, find, require
from galaxyvote.sources.source import Cutout, Source

__all__ = ["Cutout", "Images", "Source", "find", "require"]
