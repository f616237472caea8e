"""A table of RA and Dec, whose galaxies are cut out of tiles."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import NoReturn

import numpy as np

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, Unreadable, Unusable, abbreviate, counted
from galaxyvote.images.preprocessing import Raw
from galaxyvote.sources.catalogues import Catalogue, Paths
from galaxyvote.sources.source import Cutout
from galaxyvote.sources.stores import Reader
from galaxyvote.tables import Table, positions

SAMPLE = 8  # files whose WCS shows whether they are cutouts
CENTRED = 0.15  # of a cutout's side


class Positions(Catalogue):
    """With `named`, the rows that each of the `tiles` serves; otherwise each row takes the tile that covers it best."""

    def __init__(
        self, table: Table, id_column: str | None, tiles: Sequence[Cutout], named: Sequence[np.ndarray] | None = None
    ) -> None:
        super().__init__(table, id_column)
        self.columns, self.degrees, self.tile_count = positions.require(table), positions.read(table), len(tiles)
        from galaxyvote.sources.tiles import Atlas  # astropy is slow to import

        self.atlas = Atlas(tiles, self.degrees, named)

    @classmethod
    def named_by(cls, paths: Paths) -> Positions:
        rows = paths.table.text(paths.path_column).reset_index(drop=True).groupby(paths.paths).indices
        present = [path for path in rows if paths.files.stamp(path) != "missing" and path]
        if missing := [path for path in rows if path and path not in present]:
            raise GalaxyVoteError(f"{paths.table.origin} names tiles that do not exist: {abbreviate(missing)}.")
        tiles = [Cutout(path, paths.files, path) for path in present]
        return cls(paths.table, paths.id_column, tiles, [rows[path] for path in present])

    def ids(self) -> list[str]:
        return self.table.ids(self.id_column) if self.id_column else [f"row{row}" for row in self.table.row_numbers]

    def read(self, key: int) -> Raw:
        if np.isnan(self.degrees[key]).any():
            raise Unusable("the catalogue gives it no position")
        if not self.atlas.tiles(key):
            raise Unusable("its position is outside every tile")
        return self.atlas.position(key)

    def reader(self, key: int) -> Reader | None:
        try:
            return partial(copy, self.read(key))  # it holds no pixels yet
        except (Unreadable, Unusable) as problem:
            return partial(_fail, problem)

    def origin(self, key: int) -> str:
        return f"{self.table.origin}, row {self.table.row_numbers[key]}"

    def stamp(self, key: int) -> str:
        return " ".join([*map(str, self.degrees[key]), *(tile.stamp for tile in self.atlas.tiles(key))])

    def is_fits(self, key: int) -> bool:
        return True

    def pixel_scale(self, key: int) -> float:
        return next((tile.pixel_scale for tile in self.atlas.tiles(key)), np.nan)

    def describe(self) -> str:
        return f"cut at {' and '.join(self.columns)} from {counted(self.tile_count, 'tile')}"


def _fail(problem: GalaxyVoteError) -> NoReturn:
    raise problem


def names_tiles(paths: Paths) -> bool:
    """Whether a catalogue's files are tiles: they serve several positions, or those are not at their centres."""
    table = paths.table
    if not (found := positions.find(table)):
        return False
    files, ra = table.text(paths.path_column), table.text(found[0])
    shared = (files != "") & (ra != ra.groupby(files).transform("first"))
    is_fits = files.str.lower().str.endswith(filenames.FITS)
    cause = "which an earlier row gives for another position; only FITS files can be tiles"
    table.reject(shared & ~is_fits, [paths.path_column], cause)
    if shared.any() or (is_fits.any() and "tile" in filenames.words(paths.path_column)):
        return True
    rows = np.flatnonzero(is_fits)
    return any(_is_off_centre(paths, row) for row in rows[:: len(rows) // SAMPLE + 1])


def _is_off_centre(paths: Paths, row: int) -> bool:
    from astropy.coordinates import SkyCoord

    from galaxyvote.sources.tiles import Tile

    try:
        tile = Tile(Cutout("", paths.files, paths.paths[row]))
        cover = tile.cover(SkyCoord(*positions.read(paths.table.take(np.array([row]))).T, unit="deg"))
    except GalaxyVoteError, Unreadable:  # it has no WCS, or will be reported with the other unreadable pictures
        return False
    size = np.array(tile.planes[tile.reference].values.shape[::-1])
    return bool(cover.margins[0] >= 0 and abs(cover.middles[0, tile.reference] / size - 0.5).max() > CENTRED)
