"""Which galaxies there are: in folders, archives, HDF5, Parquet and catalogues, or in memory."""

from galaxyvote.sources.finding import Images, Tiles, find, is_table, paths_in, require, table_of
from galaxyvote.sources.source import Cutout, Source

__all__ = ["Cutout", "Images", "Source", "Tiles", "find", "is_table", "paths_in", "require", "table_of"]
