"""The settings of what happens to a picture on its way into the network."""

from dataclasses import dataclass
from typing import Literal

from galaxyvote.recipe.settings import Rules, Settings


@dataclass(frozen=True)
class Lambda(Settings):
    """The network's first layer, which scales pixels of 0-255."""

    divide_by: float = 255.0
    standardise: bool = False  # then give each colour a mean of 0 and a variance of 1 over the training set

    def rules(self) -> Rules:
        return [
            (self.divide_by > 0, "divide_by must be above 0."),
            (self.divide_by == 255 or not self.standardise, "divide_by does nothing to pixels that are standardised."),
        ]


@dataclass(frozen=True)
class ImageDataGenerator(Settings):
    """Arguments for Keras's class of this name, which draws each picture's angle and flips."""

    rotation_range: float = 0
    horizontal_flip: bool = False
    vertical_flip: bool = False


STUDY_TURNS = ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True)


@dataclass(frozen=True)
class Augmentation(Settings):
    """How a training picture differs from the stored one. Lengths are shares of the cutout's side."""

    # "d4": the eight symmetries of the square. "rotate": any angle, and a mirror.
    turns: Literal["none", "d4", "rotate"] | ImageDataGenerator = "none"
    shift: float = 0.0
    zoom: float = 0.0  # the largest change of log(size)
    colour: float = 0.0  # the spread of log(brightness); each band also varies by a third of it
    other_surveys: float = 0.0  # the share of pictures given another survey's scale, seeing and depth
    other_stretches: float = 0.0  # the share shown in grey, at another exposure, or as a FITS file would be

    def rules(self) -> Rules:
        return [
            (min(self.shift, self.zoom, self.colour) >= 0, "The shift, zoom and colour must be at least 0."),
            (0 <= self.other_surveys <= 1, "other_surveys must be from 0 to 1."),
            (0 <= self.other_stretches <= 1, "other_stretches must be from 0 to 1."),
        ]
