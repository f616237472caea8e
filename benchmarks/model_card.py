"""The model card's figures: scores, calibration, sample cuts, and other pictures of galaxies, and pictures of none."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_auc_score

import galaxyvote
from galaxyvote import labels
from galaxyvote.images import decoding, geometry
from galaxyvote.tasks import scores
from galaxyvote.tasks.votes import GALAXY_ZOO

RNG = np.random.default_rng(0)
PURITY = 0.7
PATCH, FAINT = 128, 12  # pixels a side of a patch of sky, and levels by which nothing in it may stand out
SAMPLES = {
    "edge-on": ["shape_featured", "edge_on_yes"],
    "spiral": ["shape_featured", "edge_on_no", "spiral_yes"],
    "bar": ["shape_featured", "edge_on_no", "bar_yes"],
}


def noisy(picture: np.ndarray, levels: float) -> np.ndarray:
    return (picture + levels * RNG.standard_normal(picture.shape, np.float32)).clip(0, 255).astype(np.uint8)


def padded(picture: np.ndarray, times: float) -> np.ndarray:
    """With sky of the level and the scatter of the cutout's own edge."""
    margin, edge = round(len(picture) * (times - 1) / 2), np.concatenate([picture[0], picture[-1]])
    level = np.median(edge, axis=0)
    sky = noisy(np.full((len(picture) + 2 * margin,) * 2 + (3,), level, np.float32), 1.5 * np.median(abs(edge - level)))
    sky[margin:-margin, margin:-margin] = picture
    return sky


def off_centre(picture: np.ndarray, pixels: float) -> np.ndarray:
    angle = RNG.uniform(0, 2 * np.pi)
    return np.roll(picture, (round(pixels * np.sin(angle)), round(pixels * np.cos(angle))), (0, 1))


def empty_corners(pictures: list[np.ndarray]) -> list[np.ndarray]:
    corners = [np.rot90(picture, turns)[:PATCH, :PATCH].copy() for picture in pictures for turns in range(4)]
    smoothed = (cv2.GaussianBlur(corner.mean(axis=2), (0, 0), 2) for corner in corners)
    return [corner for corner, light in zip(corners, smoothed, strict=True) if light.max() < np.median(light) + FAINT]


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "untouched": lambda picture: picture,
    "grey": lambda picture: cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY),
    "half as bright": lambda picture: picture // 2,
    "twice as bright": lambda picture: cv2.add(picture, picture),
    "20 px off centre": lambda picture: off_centre(picture, 20),
    "central 60 %": lambda picture: geometry.central_square(picture, 254),
    "padded to 1.6 times": lambda picture: padded(picture, 1.6),
    "padded to 2.5 times": lambda picture: padded(picture, 2.5),
    "blur, 2 px": lambda picture: cv2.GaussianBlur(picture, (0, 0), 2),
    "blur, 4 px": lambda picture: cv2.GaussianBlur(picture, (0, 0), 4),
    "noise, 10 levels": lambda picture: noisy(picture, 10),
    "noise, 25 levels": lambda picture: noisy(picture, 25),
}


def calibration_and_samples(table: pd.DataFrame, targets: np.ndarray) -> None:
    names = list(GALAXY_ZOO.names)
    true, asked = pd.DataFrame(GALAXY_ZOO.fractions(targets), columns=names), GALAXY_ZOO.reach(targets) >= 0.5
    said, low, high = (table[[name + end for name in names]].to_numpy()[asked] for end in ("", "_low", "_high"))
    votes = true.to_numpy()[asked]
    rows = pd.DataFrame({"predicted": said, "true": votes, "width": high - low, "error": abs(said - votes)})
    rows = rows.assign(covered=(low <= votes) & (votes <= high), to_0=low == 0, to_1=high == 1)
    print(rows.mean().round(3).to_dict())
    for bins in (pd.cut(said, np.linspace(0, 1, 6)), pd.qcut(rows["width"], 4)):
        print(rows.groupby(bins).mean().round(3).to_string())
    for name, answers in SAMPLES.items():
        chosen, real = ((fractions[answers] > 0.5).all(axis=1).to_numpy() for fractions in (table, true))
        purity, completeness = scores.share_score(real[chosen]), scores.share_score(chosen[real])
        print(f"{name}: {real.sum()} galaxies, purity {purity}, completeness {completeness}")
        purities, found, _ = precision_recall_curve(real, table[answers].min(axis=1))
        print(f"  with the cut that gives purity {PURITY}: completeness {found[purities >= PURITY].max():.2f}")


def no_galaxy(name: str, table: pd.DataFrame) -> None:
    artifacts, flagged = (table["shape_artifact"] > 0.5).mean(), (table["flags"] != "").mean()
    print(f"{name}, {len(table)}: shape_artifact is over 0.5 for {artifacts:.1%}; {flagged:.1%} are flagged")


def another_survey(model: galaxyvote.Model, folder: Path) -> None:
    found = labels.find(folder)
    kinds, table = (
        pd.Series(np.array(found.task.columns)[found.targets.argmax(1)]),
        model.predict(folder, catalogue=True),
    )
    spirals = kinds.str.contains("Spiral")
    for form in ("per question", "scaled"):
        edge_on, bar = (
            table[f"{q}_yes"] * (table[f"{q}_asked"] if form == "scaled" else 1) for q in ("edge_on", "bar")
        )
        edge_on_auc = roc_auc_score(kinds.str.startswith("Edge_On"), edge_on)
        bar_auc = roc_auc_score(kinds[spirals].str.startswith("Barred"), bar[spirals])
        print(f"Galaxy10, {len(kinds)} galaxies, {form}: edge-on AUC {edge_on_auc:.3f}, bar AUC {bar_auc:.3f}")


def main(test: Path, galaxy10: Path, fields: Path, checkpoint: list[Path]) -> None:
    model, found = galaxyvote.load(*checkpoint), labels.find(test)
    print(model.evaluate(test))
    catalogue = model.predict([it.origin for it in found.cutouts], catalogue=True)
    calibration_and_samples(catalogue, found.targets)
    another_survey(model, galaxy10)
    originals = [decoding.decode(Path(cutout.origin).read_bytes())[0] for cutout in found.cutouts]
    no_galaxy("Galaxies", catalogue)
    no_galaxy("Stars and glare", model.predict(fields, catalogue=True))
    no_galaxy("Empty sky", model.predict(empty_corners(originals), catalogue=True))
    for name, change in CHANGES.items():
        changed = list(map(change, originals))
        tables = (model.predict(changed, framing=framing) for framing in ("auto", "none"))
        auto, none = (scores.rmse(found.targets, table[list(GALAXY_ZOO.columns)].to_numpy()) for table in tables)
        print(f"{name}: RMSE {auto:.4f}; with --framing none, {none:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("galaxy10", type=Path)
    parser.add_argument("fields", type=Path, help="pictures of stars and glare")
    parser.add_argument("checkpoint", type=Path, nargs="*", help="(default: the shipped model)")
    main(**vars(parser.parse_args()))
