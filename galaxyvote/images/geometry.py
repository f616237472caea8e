"""Cropping and resizing square pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

CENTRE = 0.03  # the share of a picture's side in which the galaxy must be


def central_square(pixels: np.ndarray, side: int | None = None) -> np.ndarray:
    height, width = pixels.shape[:2]
    side = side or min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    return pixels[top : top + side, left : left + side]


def central_share(pixels: np.ndarray, share: float) -> np.ndarray:
    """The middle of a picture: a pixel at least, with equal margins."""
    side = min(pixels.shape[:2])
    margin = min(round(side * (1 - share) / 2), (side - 1) // 2)
    return central_square(pixels, side - 2 * margin)


def centre(pixels: np.ndarray) -> np.ndarray:
    return central_share(pixels, CENTRE)


@dataclass(frozen=True)
class Pose:
    """One of the eight symmetries of the square: a transposition, and then two flips."""

    transposed: bool
    flip: int | None  # as for cv2.flip: 0 reverses the rows, 1 the columns, and -1 both

    def view(self, square: np.ndarray) -> np.ndarray:
        rows, columns = (-1 if self.flip in (axis, -1) else 1 for axis in (0, 1))
        return (square.swapaxes(0, 1) if self.transposed else square)[::rows, ::columns]

    def apply(self, square: np.ndarray) -> np.ndarray:
        """As `view`, but contiguous."""
        return self._flipped(cv2.transpose(square) if self.transposed else square)

    def undo(self, square: np.ndarray) -> np.ndarray:
        return cv2.transpose(self._flipped(square)) if self.transposed else self._flipped(square)

    def _flipped(self, square: np.ndarray) -> np.ndarray:
        return square if self.flip is None else cv2.flip(square, self.flip)


POSES = [Pose(transposed, flip) for transposed in (False, True) for flip in (None, 0, 1, -1)]


def poses(square: np.ndarray) -> Iterator[np.ndarray]:
    return (pose.apply(square) for pose in POSES)


def resize(square: np.ndarray, side: int, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    """`cv2.resize`, with the same result whichever way up the picture is.

    OpenCV rounds differently along each axis. So the picture is resized in the pose that puts one of its own rows
    first in alphabetical order, and then turned back.
    """
    if len(square) % side == 0:  # whole blocks, which are summed exactly
        return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
    row = int(0.45 * len(square))
    pose = min(POSES, key=lambda pose: pose.view(square)[row].tobytes())
    return pose.undo(cv2.resize(pose.apply(square), (side, side), interpolation=interpolation))
