"""Whether the evidence map is right: an answer's fall when its marked part is covered, against a random part.

The random part is the marked one turned about the centre, so it has the same size and distance.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import galaxyvote
from galaxyvote import sources
from galaxyvote.tasks.votes import GALAXY_ZOO

GALAXIES = 50
MARKED = 0.05  # of the picture
TURNS = 4


def covers(picture: np.ndarray) -> dict[str, np.ndarray]:
    """Neither is the blur that the map is made with."""
    rings = np.hypot(*(np.indices(picture.shape[:2]) - (len(picture) - 1) / 2)).astype(int)
    medians = pd.DataFrame(picture.reshape(-1, 3)).groupby(rings.ravel()).median().to_numpy()
    return {"the median at that radius": medians[rings], "sky": np.broadcast_to(medians[-5], picture.shape)}


def main(images: Path) -> None:
    model, rng, rows = galaxyvote.load(), np.random.default_rng(0), []
    table, cutouts = model.predict(images, catalogue=True), sources.require(images).cutouts
    for question in ("bar", "spiral"):
        answer = f"{question}_yes"
        for row in table.index[(table[f"{question}_asked"] > 0.5) & (table[answer] > 0.5)][:GALAXIES]:
            found = model.evidence(cutouts[row].origin, answer)
            marked, size = (found.values > np.quantile(found.values, 1 - MARKED)).astype(np.float32), len(found.values)
            turns = [cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, angle, 1) for angle in rng.uniform(0, 360, TURNS)]
            masks = np.array([0 * marked, marked, *(cv2.warpAffine(marked, turn, (size, size)) for turn in turns)])
            for name, cover in covers(found.picture).items():
                covered = (found.picture + masks[..., None] * (cover - found.picture)).astype(np.float32)
                said = GALAXY_ZOO.fractions(model.ensemble.predictors[0].answer(covered[:, None]))
                whole, by_the_map, *at_random = said[:, GALAXY_ZOO.names.index(answer)]
                rows.append((answer, name, whole - by_the_map, whole - np.mean(at_random)))
    falls = pd.DataFrame(rows, columns=["answer", "covered with", "marked", "random"])
    falls["marked falls more"] = falls["marked"] > falls["random"]
    print(falls.groupby(["answer", "covered with"]).mean().round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of galaxies")
    main(**vars(parser.parse_args()))
