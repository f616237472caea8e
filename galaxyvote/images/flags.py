"""Reasons to doubt an answer. docs/predicting.md says what each means."""

from collections import Counter
from enum import IntFlag, auto

import cv2
import numpy as np

from galaxyvote import progress
from galaxyvote.images.centring import Centre
from galaxyvote.images.geometry import central_share

OFF_CENTRE = 0.035  # of the cutout's side,
OFF_CENTRE_RADII = 0.3  # and of the source's radius
SMALLEST_RADIUS = 7  # of the file's own pixels. Telescopes spread a star over two to five
BRIGHTEST_SKY = 110  # in 8-bit levels, as in a negative
CORE = 0.06  # the share of the side in which saturation counts
WHITE = 250  # in 8-bit levels
CLIPPED = 0.45  # the share of a picture's core that is white
FLAT_TOP = 6  # pixels of a band's core that have its highest flux
GALAXY = 0.24  # the share of the side that a well-framed galaxy spans,
MISSING = 0.1  # and of that which may have no data


class Flag(IntFlag):
    NO_SOURCE = auto()
    UNRESOLVED = auto()
    OFF_CENTRE = auto()
    SATURATED = auto()
    INCOMPLETE = auto()
    UNLIKE_TRAINING = auto()


NONE = Flag(0)
# By their bits, such as "unresolved saturated".
WORDS = np.array([" ".join(str(flag.name).lower() for flag in Flag(bits)) for bits in range(2 ** len(Flag))], object)


def counts(flags: np.ndarray) -> Counter[str]:
    return Counter({WORDS[flag]: np.count_nonzero(flags & flag.value) for flag in Flag})


def note(flagged: Counter[str]) -> None:
    if listed := [f"{name} {count:,}" for name, count in flagged.items() if count]:
        progress.note(f"Flagged: {', '.join(listed)}. A catalogue's flags column says which galaxies.")


def of_the_source(centre: Centre, radius: float, side: int) -> Flag:
    """`radius` holds 90 % of its light, as a share of the `side`, which is in the file's own pixels."""
    flags = Flag.UNLIKE_TRAINING if centre.sky > BRIGHTEST_SKY else NONE
    if centre.distance > max(OFF_CENTRE, OFF_CENTRE_RADII * radius * centre.movable):
        flags |= Flag.OFF_CENTRE
    if not centre.has_source:
        return flags | Flag.NO_SOURCE
    return flags | Flag.UNRESOLVED if radius * side < SMALLEST_RADIUS else flags


def of_colours(square: np.ndarray) -> Flag:
    """For a picture that someone else stretched."""
    core = central_share(square, CORE)
    grey = cv2.cvtColor(core, cv2.COLOR_RGB2GRAY)  # surveys' stretches clip one colour in any bright nucleus
    return Flag.SATURATED if np.count_nonzero(grey >= WHITE) > CLIPPED * grey.size else NONE


def of_fluxes(values: np.ndarray, ceiling: object) -> Flag:
    """For one band of a FITS file, whose header may name the `ceiling` at which it saturates."""
    core = central_share(values, 2 * CORE)
    peak = np.fmax.reduce(core, axis=None)
    flat_top = FLAT_TOP <= np.count_nonzero(core == peak) < core.size / 2
    flags = Flag.SATURATED if flat_top or (isinstance(ceiling, int | float) and peak >= ceiling > 0) else NONE
    galaxy = central_share(values, GALAXY)
    observed = np.count_nonzero(abs(galaxy) > 0) if galaxy.dtype.kind == "f" else galaxy.size
    return flags | Flag.INCOMPLETE if observed < (1 - MISSING) * galaxy.size else flags
