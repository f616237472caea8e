"""Finding the source nearest to a cutout's centre, and moving it there.

Sums are of whole numbers, so the result is the same whichever way up the picture is.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from galaxyvote.images.geometry import central_share

# Lengths are shares of the cutout's side.
SEARCHED = 0.5
SMOOTHING = 0.03
CENTRED = 0.018  # a source this near is left where it is
FARTHEST_MOVED = 0.12
NEAR = 0.12  # the region in which there must be a source
FAINTEST = 12  # levels by which a smoothed source stands above the sky,
DETECTION = 5  # and times the smoothed sky's scatter,
OBVIOUS = 50  # which this many levels outweigh: a galaxy that fills the cutout leaves no sky to measure


@dataclass(frozen=True)
class Centre:
    """What lies at the centre of a cutout."""

    sky: float  # in 8-bit levels
    has_source: bool  # whether one is near, and its light reaches the centre
    offset: np.ndarray  # (down, right) to the peak that lies uphill from the centre; 0 if there is none

    @property
    def distance(self) -> float:
        return float(np.hypot(*self.offset))

    @property
    def movable(self) -> bool:
        return self.has_source and CENTRED < self.distance <= FARTHEST_MOVED


def find(square: np.ndarray) -> Centre:
    """`square` is (side, side, 3) uint8."""
    side = len(square)
    box = 2 * round(SMOOTHING * side / 2) + 1
    grey = cv2.cvtColor(square, cv2.COLOR_RGB2GRAY)
    smoothed = cv2.boxFilter(grey, -1, (box, box))
    levels = cv2.calcHist([smoothed], [0], None, [256], [0, 256]).cumsum()
    darkest, sky = levels.searchsorted([0.03 * grey.size, 0.25 * grey.size])
    threshold = (sky + np.clip(DETECTION * (sky - darkest), FAINTEST, OBVIOUS)) * box**2
    sums = cv2.boxFilter(central_share(smoothed, SEARCHED), cv2.CV_32F, (box, box), normalize=False)
    middle = central_share(sums, 0)
    row, column = np.argwhere(middle == middle.max())[0] + (len(sums) - len(middle)) // 2
    row, column = _uphill(sums, row, column, reach=max(box // 2, 1))
    offset = (np.array([row, column]) - (len(sums) - 1) / 2) / side * (sums[row, column] > threshold)
    is_near = central_share(sums, NEAR / SEARCHED).max() > threshold
    return Centre(float(sky), bool(is_near and middle.max() > (sky + FAINTEST / 2) * box**2), offset)


def _uphill(heights: np.ndarray, row: int, column: int, reach: int) -> tuple[int, int]:
    while True:
        top, left = max(row - reach, 0), max(column - reach, 0)
        _, highest, _, (across, down) = cv2.minMaxLoc(heights[top : row + reach + 1, left : column + reach + 1])
        if highest <= heights[row, column]:
            return row, column
        row, column = top + down, left + across


def moved(square: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """With what was at `offset` in the centre, to the whole pixel. The edge that this uncovers is mirrored."""
    down, right = np.trunc(np.round(offset * len(square), 6))
    matrix, flags = np.array([[1, 0, right], [0, 1, down]]), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(square, matrix, square.shape[:2], flags=flags, borderMode=cv2.BORDER_REFLECT)
