"""What the shipped model must meet besides Galaxy Zoo's cutouts: stars, glare, empty sky, tight cuts and FITS.

Each is framed as `predict` would frame it.
"""

from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

from galaxyvote.errors import Unusable
from galaxyvote.images import centring, geometry, stretch
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.tasks.votes import GALAXY_ZOO

CUTS_OF_EACH_FIELD = 4
SKIES = 600
SIMULATED = 900
TIGHT = 600
COARSE = 1000
NO_GALAXY = np.isin(GALAXY_ZOO.names, ["shape_artifact", "odd_no"]).astype(np.float32)


def make(
    fields: np.ndarray, galaxies: np.ndarray, votes: np.ndarray, preprocessing: Preprocessing
) -> tuple[np.ndarray, np.ndarray]:
    """(n, side, side, 3) pictures and their targets. `fields` are real pictures that hold no galaxy."""
    rng = np.random.default_rng(0)

    def pictures() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for field in fields:
            yield field, NO_GALAXY
            for _ in range(CUTS_OF_EACH_FIELD - 1):
                yield _cut_elsewhere(field, rng), NO_GALAXY
        for row in rng.integers(len(galaxies), size=SKIES):
            yield _sky_beside(galaxies[row], rng), NO_GALAXY
        for _ in range(SIMULATED):
            yield _simulated_fits(rng), NO_GALAXY
        for row in rng.integers(len(galaxies), size=TIGHT):  # or the padding around them would mean "no galaxy"
            yield geometry.central_share(galaxies[row], rng.uniform(0.22, 0.4)), votes[row]
        for row in rng.integers(len(galaxies), size=COARSE):  # and so would large pixels
            yield _as_coarse_fits(galaxies[row], rng), votes[row]

    framed, targets = [], []
    for picture, target in pictures():
        with suppress(Unusable):
            made = preprocessing.picture(np.ascontiguousarray(picture))
            framed.append(made.unframed if target is NO_GALAXY and rng.random() < 0.2 else made.pixels)
            targets.append(target)
    return np.array(framed), np.array(targets)


def _cut_elsewhere(field: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About one of its stars, or about any point."""
    side = len(field)
    offset = rng.uniform(-0.3, 0.3, 2)
    if rng.random() < 0.7:
        light = cv2.GaussianBlur(field.mean(axis=2), (0, 0), side / 100)
        down, right = ((offset + 0.5) * side).astype(int) - side // 8
        window = light[down : down + side // 4, right : right + side // 4]
        offset = (np.unravel_index(window.argmax(), window.shape) + np.array([down, right])) / side - 0.5
    return geometry.central_share(centring.moved(field, offset), rng.uniform(0.6, 1))


def _sky_beside(cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A corner, which may be mirrored outward, so that its noise is as fine as in a whole cutout."""
    kept = round(len(cutout) * rng.uniform(0.25, 0.35))
    margin = round(kept * max(rng.uniform(-1, 1), 0))
    corner = np.rot90(cutout, int(rng.integers(4)))[:kept, :kept]
    return np.pad(corner, ((margin, margin), (margin, margin), (0, 0)), "symmetric")


def _as_coarse_fits(cutout: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A real galaxy, with its stretch roughly undone, on few pixels and in the stretch that FITS files get."""
    share, across = rng.uniform(0.3, 1), 60 * 3 ** rng.random()
    colours = geometry.central_share(cutout, share) / 255 + 1e-3
    intensity = colours.mean(axis=2, keepdims=True)
    light = (colours + intensity) * np.sinh(rng.uniform(2, 5) * intensity) / intensity
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.9) * len(cutout) / across)
    light = cv2.resize(light, (round(share * across),) * 2, interpolation=cv2.INTER_AREA)
    planes = light.mean(axis=2)[None] if rng.random() < 0.35 else light.transpose(2, 0, 1)[::-1]
    noises = geometry.centre(light).max() / (25 * 20 ** rng.random()) * np.exp(rng.normal(0, 0.4, (len(planes), 1, 1)))
    return stretch.picture(list(planes + noises * rng.standard_normal(planes.shape)))[0]


def _simulated_fits(rng: np.random.Generator) -> np.ndarray:
    """Moffat stars and noise, in the stretch that FITS files get. A quarter have no star at the centre."""
    side, bands, wings = round(32 * 8 ** rng.random()), rng.choice([1, 3, 3]), rng.uniform(2.2, 4.5)
    width = min(rng.uniform(1.1, 5.5), side / 12) / (2 * np.sqrt(2 ** (1 / wings) - 1))
    places = [rng.normal(side / 2 - 0.5, 0.4, 2)] * int(rng.random() < 0.75)
    places += list(rng.uniform(0, side, (rng.integers(8), 2)))
    rows, columns = np.indices((side, side))
    planes = rng.standard_normal((bands, side, side))
    if rng.random() < 0.5:  # as in a resampled image
        planes = np.array([cv2.GaussianBlur(plane, (0, 0), 0.7) for plane in planes]) * 2.4
    seeing, stretched = width * np.exp(rng.normal(0, 0.08, bands)), np.exp(rng.normal(0, 0.03))
    for row, column in places:
        peak = 8 * 3000 ** rng.random()
        for plane, spread in zip(planes, seeing, strict=True):
            down, across = rows - row + rng.normal(0, 0.1), columns - column + rng.normal(0, 0.1)
            radius = np.hypot(down * stretched, across / stretched) / spread
            plane += np.minimum(peak * np.exp(rng.normal(0, 0.3)) * (1 + radius**2) ** -wings, 8000)
    return stretch.picture(list(planes))[0]
