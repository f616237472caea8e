"""Large FITS images, and which of them covers each position best. Only their headers are read."""

import shutil
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_area
from scipy.spatial import KDTree

from galaxyvote import files, limits, progress
from galaxyvote.errors import GalaxyVoteError, Unreadable
from galaxyvote.images import coordinates, filters
from galaxyvote.images.fits import DAMAGE, Plane, Planes, science_planes
from galaxyvote.images.tiles import OnDisk, OnTiles, Placement
from galaxyvote.sources.bands import Bands
from galaxyvote.sources.folders import Files, Folder
from galaxyvote.sources.source import Cutout

MOST_TRIED = 4  # tiles for one position
_SCALING = ("BITPIX", "BSCALE", "BZERO", "BLANK", "BSOFTEN", "BOFFSET")


class Tile:
    """One piece of the sky, in one file or in a file for each band."""

    def __init__(self, cutout: Cutout) -> None:
        store = cutout.store
        self.name, self.stamp = cutout.origin, store.stamp(cutout.key)
        self.store = store.files if isinstance(store, Bands) else store
        self.keys = store.members[cutout.key] if isinstance(store, Bands) else {None: cutout.key}
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._packed: dict[str, str] = {}  # where each compressed file is to be unpacked, and its key
        self._unpacking = threading.Lock()
        found = {band: self._planes(key) for band, key in self.keys.items()}
        self.planes = [plane for planes, _ in found.values() for plane in planes]
        self.files: dict[str | None, Planes] = {
            band: (list(map(_portable, planes)), names) for band, (planes, names) in found.items()
        }
        self.grids = [self._grid(plane) for plane in self.planes]
        bands = [name for band, (planes, names) in found.items() for name in names or [band or ""] * len(planes)]
        by_wavelength = np.argsort([filters.wavelength(band) or 0 for band in bands[: len(self.planes)]], kind="stable")
        middle = int(by_wavelength[len(by_wavelength) // 2])
        self.reference = min([middle, *range(len(self.planes))], key=lambda index: round(self._scale(index), 3))
        self.pixel_scale = self._scale(self.reference)

    def _scale(self, index: int) -> float:
        """Arcseconds a pixel."""
        return 3600 * float(np.sqrt(proj_plane_pixel_area(self.grids[index])))

    def _grid(self, plane: Plane) -> WCS:
        if not (grid := coordinates.grid(plane)):
            raise GalaxyVoteError(f"The tile {self.name} has no WCS, so no position can be found on it.")
        return grid

    def _planes(self, key: str) -> Planes:
        assert isinstance(self.store, Files)
        try:
            with self.store.open(key) as file:
                stream, path = limits.inflating(file), self.store.origin(key)
                if stream is not file or not isinstance(self.store, Folder):
                    self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="galaxyvote-tile-")
                    path = str(Path(self._scratch.name, f"{len(self._packed)}.fits"))
                    self._packed[path] = key
                with fits.open(stream, memmap=False) as hdus:

                    def unread(hdu: fits.ImageHDU) -> list[OnDisk]:
                        scaling = {name: hdu.header[name] for name in _SCALING if name in hdu.header}
                        place = (str(Path(path).absolute()), self.stamp, hdus.index(hdu))
                        return [OnDisk(*place, layer, hdu.shape[-2:], scaling) for layer in np.ndindex(hdu.shape[:-2])]

                    return science_planes(hdus, unread)
        except (Unreadable, *DAMAGE, *limits.DAMAGED_STREAM) as error:
            raise GalaxyVoteError(f"The tile {self.store.origin(key)} cannot be read: {error}.") from None

    def unpack(self) -> None:
        """A compressed stream cannot be read in parts, so it is unpacked once, when it is first cut."""
        assert isinstance(self.store, Files)
        with self._unpacking:
            for path, key in list(self._packed.items()):
                with files.naming(Path(path)), self.store.open(key) as file, Path(path).open("wb") as copy:
                    try:
                        shutil.copyfileobj(limits.inflating(file), copy)
                    except EOFError:
                        raise Unreadable("its tile is truncated") from None
                del self._packed[path]

    def reach(self) -> tuple[np.ndarray, float]:
        """Its centre, as a unit vector, and the chord to its farthest corner."""
        height, width = self.planes[self.reference].values.shape
        x, y = np.array([[0.5, 0, 0, 1, 1], [0.5, 0, 1, 0, 1]]) * [[width], [height]]
        centre, *corners = self.grids[self.reference].pixel_to_world(x, y).icrs.cartesian.xyz.value.T
        return centre, 1.1 * np.nan_to_num(np.linalg.norm(np.array(corners) - centre, axis=1), nan=2).max()

    def cover(self, sky: SkyCoord) -> Cover:
        grid = self.grids[self.reference]
        middle = np.column_stack(grid.world_to_pixel(sky))
        height, width = self.planes[self.reference].values.shape
        margins = np.minimum(middle + 0.5, [width - 0.5, height - 0.5] - middle).min(axis=1) * self.pixel_scale
        middles = np.repeat(middle[:, None], len(self.planes), axis=1)
        steps = np.tile(np.eye(2), (*middles.shape[:2], 1, 1))
        for index, (plane, own) in enumerate(zip(self.planes, self.grids, strict=True)):
            if not coordinates.same_grid(plane, self.planes[self.reference]):
                points = (grid.pixel_to_world(*(middle + step).T) for step in ([0, 0], [1, 0], [0, 1]))
                here, across, up = (np.column_stack(own.world_to_pixel(point)) for point in points)
                middles[:, index], steps[:, index] = here, np.stack([across - here, up - here], axis=2)
        return Cover(self, margins, middles, steps)


def _portable(plane: Plane) -> Plane:
    """With headers that are quick to send to another process."""
    return Plane(plane.values, _keywords(plane.header), _keywords(plane.primary))


def _keywords(header: fits.Header) -> dict[str, object]:
    found: dict[str, object] = {}
    for card in header.cards:
        with suppress(fits.VerifyError):  # real headers have cards that cannot be parsed
            if card.keyword not in ("COMMENT", "HISTORY") and isinstance(card.value, str | int | float):
                found[card.keyword] = card.value
    return found


@dataclass(frozen=True)
class Cover:
    """Some positions on one tile."""

    tile: Tile
    margins: np.ndarray  # (n,) arcseconds to its nearest edge; negative outside it
    middles: np.ndarray  # (n, planes, 2), as in a `Placement`
    steps: np.ndarray  # (n, planes, 2, 2)

    def take(self, rows: np.ndarray) -> Cover:
        return replace(self, margins=self.margins[rows], middles=self.middles[rows], steps=self.steps[rows])


class Atlas:
    """For each of (n, 2) positions in degrees, its tiles. With `named` rows for each tile, only those are tried."""

    def __init__(self, found: Sequence[Cutout], degrees: np.ndarray, named: Sequence[np.ndarray] | None = None) -> None:
        known = np.flatnonzero(np.isfinite(degrees).all(axis=1))
        sky = SkyCoord(*np.nan_to_num(degrees).T, unit="deg")
        tree = KDTree(sky[known].cartesian.xyz.value.T)
        self.covers: list[Cover] = []
        entries = [np.empty((0, 3), int)]  # a position's row, a cover, and the row within that
        for number, cutout in enumerate(progress.each("Reading tiles", found, " tiles", len(found))):
            tile = Tile(cutout)
            rows = np.intersect1d(named[number], known) if named else known[tree.query_ball_point(*tile.reach())]
            if len(rows):
                cover = tile.cover(sky[rows])
                inside = np.flatnonzero(cover.margins >= 0)
                entries.append(
                    np.column_stack([rows[inside], np.full_like(inside, len(self.covers)), range(len(inside))])
                )
                self.covers.append(cover.take(inside))
        table = np.concatenate(entries).astype(int)
        margins = np.concatenate([[], *(cover.margins for cover in self.covers)])
        self.entries = table[np.lexsort([-margins, table[:, 0]])]
        self.starts = self.entries[:, 0].searchsorted(np.arange(len(degrees) + 1))

    def tiles(self, row: int) -> list[Tile]:
        """From the one that covers it best."""
        return [self.covers[cover].tile for _, cover, _ in self._entries(row)]

    def position(self, row: int) -> OnTiles:
        placements = []
        for _, number, index in self._entries(row):
            cover = self.covers[number]
            cover.tile.unpack()
            placements.append(
                Placement(cover.tile.files, cover.tile.reference, cover.middles[index], cover.steps[index])
            )
        return OnTiles(placements)

    def _entries(self, row: int) -> list[list[int]]:
        return self.entries[self.starts[row] : self.starts[row + 1]][:MOST_TRIED].tolist()
