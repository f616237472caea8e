"""Random variations of a picture. One OpenCV warp turns, mirrors, zooms, shifts and crops it."""

import math
import os

import cv2
import numpy as np

from galaxyvote.images import stretch
from galaxyvote.images.geometry import central_share
from galaxyvote.recipe import Augmentation, ImageDataGenerator

SURVEY_ZOOM = 0.8  # the largest change of log(size) in a picture that imitates another survey
EXPOSURES = (1.4, 2.4)  # the least and the most by which a picture in another stretch is brightened or dimmed
# Shares of the pictures in another stretch. The last two overlap a little.
AS_FROM_FITS, IN_GREY, EXPOSED_ANEW = 0.23, 0.29, 0.53
_GREY = np.full((3, 3), 1 / 3)
_COLOURFUL = np.eye(3) - _GREY
_LUMINANCE = np.tile([0.299, 0.587, 0.114], (3, 1))
_LEVELS = np.arange(256, dtype=np.float32) / 255


def matrices(
    side: int,
    size: int,
    degrees: np.ndarray,
    mirrored: np.ndarray,
    zooms: np.ndarray | float = 1.0,
    shifts: np.ndarray | float = 0.0,
) -> np.ndarray:
    """(n, 2, 3) maps from a pixel (x, y) of the `size` px output to its place in the `side` px cutout."""
    cos, sin = np.cos(np.radians(degrees)).round(12) / zooms, np.sin(np.radians(degrees)).round(12) / zooms
    sign = np.where(mirrored, -1, 1)
    linear = np.array([[cos * sign, -sin], [sin * sign, cos]]).transpose(2, 0, 1)
    offsets = (side - 1) / 2 + shifts - linear.sum(axis=2) * (size - 1) / 2
    return np.concatenate([linear, offsets[..., None]], axis=2)


def warp(image: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, (size, size, 3) uint8. Past its edge the cutout repeats its last pixel, as in Keras."""
    cv2.warpAffine(image, matrix, out.shape[:2], out, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)


def generator_turns(settings: ImageDataGenerator, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Angles and mirrors drawn by Keras's ImageDataGenerator, whose own warp is too slow to use."""
    tensorflow = os.environ.get("KERAS_BACKEND", "tensorflow") == "tensorflow"
    theta, horizontal, vertical = (generator_draws if tensorflow else generator_draws_without_it)(settings, count, seed)
    return theta + 180 * vertical, horizontal != vertical  # a vertical flip is a mirror and a half turn


def generator_draws(settings: ImageDataGenerator, count: int, seed: int) -> np.ndarray:
    """(3, count): the angle, and whether each flip is made."""
    from tensorflow.keras.preprocessing import image

    generator = image.ImageDataGenerator(**settings.values(), data_format="channels_last")
    outside = np.random.get_state()  # the generator draws from numpy's global state
    np.random.seed(seed)
    drawn = [generator.get_random_transform((1, 1, 3)) for _ in range(count)]
    np.random.set_state(outside)
    return np.array(
        [[transform[name] for transform in drawn] for name in ("theta", "flip_horizontal", "flip_vertical")]
    )


def generator_draws_without_it(settings: ImageDataGenerator, count: int, seed: int) -> np.ndarray:
    """The very same numbers. The class is public only in TensorFlow, which another backend's user may not have."""
    *angle, horizontal, vertical = (
        np.random.RandomState(seed).random_sample((count, 3 if settings.rotation_range else 2)).T
    )
    theta = (2 * angle[0] - 1) * settings.rotation_range if angle else np.zeros(count)
    return np.array([theta, (horizontal < 0.5) & settings.horizontal_flip, (vertical < 0.5) & settings.vertical_flip])


def draw(
    augmentation: Augmentation, count: int, side: int, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """An epoch's (count, 2, 3) warps, and (count,) bool for the pictures that imitate another survey."""
    if isinstance(augmentation.turns, ImageDataGenerator):
        degrees, mirrored = generator_turns(augmentation.turns, count, int(rng.integers(2**32)))
    else:
        degrees, mirrored = rng.uniform(0, 360, count), rng.random(count) < 0.5
    shifts = rng.uniform(-1, 1, (count, 2)) * augmentation.shift * side
    if augmentation.turns == "d4":  # whole pixels, so that nothing is interpolated
        degrees, shifts = degrees // 90 * 90, shifts.round()
    elif augmentation.turns == "none":
        degrees, mirrored = np.zeros(count), np.zeros(count, bool)
    rescaled, restyled = rng.random((2, count)) < augmentation.other_surveys
    zooms = np.exp(rng.uniform(-1, 1, count) * np.where(rescaled, SURVEY_ZOOM, augmentation.zoom))
    return matrices(side, size, degrees, mirrored, zooms, shifts), restyled


def recolour(images: np.ndarray, spread: float, rng: np.random.Generator) -> None:
    """Change each picture's brightness and tint, in place."""
    gains = np.exp(rng.normal(0, spread, (len(images), 1)) + rng.normal(0, spread / 3, (len(images), 3)))
    for image, matrix in zip(images, gains[..., None] * np.eye(3), strict=True):
        cv2.transform(image, matrix, image)


def restyle(image: np.ndarray, rng: np.random.Generator) -> None:
    """Give a picture another survey's stretch, colours, sky, seeing and depth, in place."""
    pixels = cv2.LUT(image, _LEVELS ** np.float32(math.exp(rng.uniform(-0.4, 0.2))))
    saturation = max(rng.uniform(-0.2, 1.4), 0)
    colours = np.exp(rng.normal(0, 0.08, (3, 1))) * (_GREY + saturation * _COLOURFUL)
    pixels = cv2.transform(pixels, 255 * rng.uniform(0.7, 1.2) * colours)
    sky = rng.uniform(-10, 40)
    if rng.random() < 0.4:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1.2) * len(image) / 64)
    depth = rng.uniform(0, 8) if rng.random() < 0.5 else 0
    noise = rng.standard_normal(image.shape, np.float32) if depth else pixels
    cv2.addWeighted(pixels, 1, noise, depth, sky, image, cv2.CV_8U)  # rounded and clipped


def restretch(image: np.ndarray, rng: np.random.Generator) -> None:
    """Show a picture as a FITS file would be, or in grey, or at another exposure, in place."""
    kind, choice = rng.random(2)
    if kind < AS_FROM_FITS:
        image[:] = _as_from_fits(image, rng, one_band=choice < 0.4)
        return
    colours, power = np.eye(3), 0
    if kind <= AS_FROM_FITS + IN_GREY:
        colours = _GREY if choice < 0.4 else _LUMINANCE
    if kind >= 1 - EXPOSED_ANEW:
        power = -1 if rng.random() < 1 / 3 else 1  # brighter is harder, since it clips the core
    cv2.transform(image, rng.uniform(*EXPOSURES) ** power * colours, image)


def _as_from_fits(image: np.ndarray, rng: np.random.Generator, one_band: bool) -> np.ndarray:
    """Roughly undo a picture's own stretch, and apply the one that fluxes get."""
    gains = np.sinh((_LEVELS + 1e-3) * np.float32(rng.uniform(2, 5))) / (_LEVELS + 1e-3) / 255
    gain = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), gains)
    light = cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_32F)
    sky = np.sort(light[::8, ::8, 1], axis=None)
    light -= sky[len(sky) // 4]
    bands = _GREY + (0 if one_band else rng.uniform(0.4, 1)) * _COLOURFUL
    core = central_share(light, rng.uniform(0.15, 0.5))
    core_light = np.maximum(bands @ cv2.mean(core)[:3], 0.05)
    peak = max(core[..., 1].max() / core_light[1], 1)
    knee = peak / rng.uniform(6, stretch.KNEE_BELOW_PEAK * 1.2)
    if rng.random() < 0.5:
        depths = knee / stretch.KNEE_ABOVE_NOISE * core_light * rng.uniform(0, 1.5, 3)
        light = cv2.add(light, cv2.transform(rng.standard_normal(image.shape, np.float32), np.diag(depths)))
    if rng.random() < 0.3:  # a galaxy of few pixels, enlarged
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.005, 0.03) * len(image))
    return stretch.compressed(cv2.transform(light, (stretch.TINT / core_light)[:, None] * bands), peak, knee)
