"""Simulated galaxies: Sérsic bulges, discs, bars and arms, with votes that follow from the drawing."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from galaxyvote import files, tables
from galaxyvote.tasks.votes import GALAXY_ZOO

FIRST_ID = 9_000_000  # above any of Kaggle's


def _sersic(radius: np.ndarray, index: float) -> np.ndarray:
    """Surface brightness, relative to that at the half-light radius, 1."""
    return np.exp((1 / 3 - 2 * index) * ((radius + 0.05) ** (1 / index) - 1))


def _poll(value: float, typical: list[float], spread: float) -> np.ndarray:
    """Votes among answers that each suit a `typical` value."""
    liking = np.exp(-0.5 * ((value - np.array(typical)) / spread) ** 2) + 0.01
    return liking / liking.sum()


def galaxy(rng: np.random.Generator, side: int) -> tuple[np.ndarray, np.ndarray]:
    """A (side, side, 3) uint8 RGB cutout, and its (answers,) per-question fractions."""
    disc = rng.random() < 0.55
    flat = rng.uniform(0.12, 1) if disc else rng.uniform(0.35, 1)
    bulge, bar, contrast, ring = rng.random(), rng.random() * disc, rng.random() * disc, rng.random() < 0.1
    arms, winding, angle = int(rng.integers(1, 6)), rng.uniform(1.5, 5), rng.uniform(0, np.pi)

    y, x = (np.indices((side, side)) - (side - 1) / 2) / (0.05 * side)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    radius, azimuth = np.hypot(along, across / flat), np.arctan2(across / flat, along)
    old = 0.5 * bulge * _sersic(np.hypot(x, y) / 0.45, 2) if disc else 0.7 * _sersic(radius, 3)
    old += 5 * bar**2 * np.exp(-((along / 1.1) ** 4) - (across / flat / 0.25) ** 2)
    young = disc * _sersic(radius / 1.2, 1) * (1 + contrast * np.cos(arms * (azimuth - winding * np.log(radius + 0.3))))
    young += ring * np.exp(-(((radius - 2.2) / 0.2) ** 2))
    light = cv2.GaussianBlur(old[..., None] * [1.0, 0.8, 0.5] + young[..., None] * [0.7, 0.75, 0.9], (0, 0), side / 200)
    picture = 70 * np.arcsinh(light) + rng.normal(5, 2, light.shape)

    votes = {
        "shape": _poll(disc * (0.6 + 0.4 * max(bar, contrast, 1 - flat)), [0, 1, 9], 0.4),
        "edge_on": _poll(flat, [0.1, 0.45], 0.15) if flat < 0.45 else [0.01, 0.99],
        "bar": _poll(bar, [1, 0.2], 0.3),
        "spiral": _poll(contrast, [0.8, 0], 0.35),
        "bulge": _poll(bulge, [0, 0.35, 0.7, 1.1], 0.2),
        "odd": _poll(ring, [1, 0], 0.5),
        "roundness": _poll(flat, [1, 0.6, 0.25], 0.15),
        "oddity": _poll(ring, [1, 0.4, 0, 0, 0, 0, 0], 0.3),
        "bulge_shape": _poll(bulge, [0.8, 9, 0], 0.3),
        "winding": _poll(winding, [5, 3, 1.5], 0.9),
        "arms": _poll(arms, [1, 2, 3, 4, 5, 6], 0.6),
    }
    return picture.clip(0, 255).astype(np.uint8), np.concatenate([votes[it.name] for it in GALAXY_ZOO.questions])


def write_sample(folder: Path, count: int, side: int = 128, seed: int = 0, first_id: int = FIRST_ID) -> None:
    """Write jpegs and their table, laid out as Kaggle's are."""
    rng, ids, fractions = np.random.default_rng(seed), range(first_id, first_id + count), []
    for name in ids:
        picture, votes = galaxy(rng, side)
        files.write(folder / "images" / f"{name}.jpg", cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes())
        fractions.append(votes)
    table = pd.DataFrame(GALAXY_ZOO.scale(np.array(fractions, np.float32)), ids, GALAXY_ZOO.columns)
    tables.write(folder / "solutions.csv", table.astype(float).round(7).reset_index(names="GalaxyID"))
