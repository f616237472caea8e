"""Error against time and galaxies, and galaxies a second: galaxyvote beside its peers and the study's networks.

Every point of ours or the ResNet's is a whole process, from start to saved and validated model, with a schedule
that fits its length. The ResNet's rate is chosen on validation galaxies, and that search is not timed.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import figures, growth, rates
from benchmarks.entrants import Entrants
from benchmarks.measure import new_folder, python
from galaxyvote import files, plots

PARTS = ("sprint", "long", "longest", "study", "growth", "rates")
OURS = {
    "sprint": [
        "quick --size 32 --crop 0.302 --epochs 3",
        "quick --size 48 --crop 0.34 --epochs 8 --batch-size 64 --learning-rate 0.06",
        "quick --epochs 8",
        "quick",
    ],
    "long": ["default"],
    "longest": ["best"],
}
RESNET = {
    "sprint": ["--size 64 --epochs 3", "--size 64 --epochs 10"],
    "long": ["--size 96 --epochs 14"],
    "longest": ["--size 96 --epochs 50"],
}
TARGET_RMSE = 0.095
PATIENCE = 40  # the study's networks are stopped at this many times our shortest run


def runs(entrants: Entrants, parts: list[str], seeds: list[int]) -> pd.DataFrame:
    """The sides take turns, a seed at a time. Each side's points come back in order of time."""
    rows = []
    for seed in seeds:
        for side, lengths, train in (("galaxyvote", OURS, entrants.ours), ("ResNet-18", RESNET, entrants.resnet)):
            for settings in (settings for part in lengths if part in parts for settings in lengths[part]):
                model = train(settings, seed)
                rows.append((side, settings, model.measured.seconds, entrants.rmse(model), model.measured.peak_mb))
    table = pd.DataFrame(rows, columns=["side", "settings", "seconds", "RMSE", "MB"])
    points = table.groupby(["side", "settings"], as_index=False).agg(
        seconds=("seconds", "median"),
        RMSE=("RMSE", "mean"),
        lowest=("RMSE", "min"),
        highest=("RMSE", "max"),
        MB=("MB", "max"),
    )
    return points.sort_values(["side", "seconds"], ascending=[False, True])


def seconds_to(target: float, points: pd.DataFrame) -> float:
    """Between one side's runs, the error falls in a straight line against log(time). NaN if none reaches it."""
    errors, seconds = points["RMSE"].cummin().to_numpy(), points["seconds"].to_numpy()
    return float(np.exp(np.interp(target, errors[::-1], np.log(seconds[::-1]), left=np.nan)))


def plot(table: pd.DataFrame) -> Figure:
    figure, axes = figures.error_against("seconds, whole process")
    for side, rows in table.groupby("side", sort=False):
        spread = abs(rows[["lowest", "highest"]].to_numpy().T - rows["RMSE"].to_numpy())
        axes.errorbar(rows["seconds"], rows["RMSE"], spread, marker="o", markersize=4, label=side)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("{x:,.0f}")
    axes.tick_params("x", which="both", labelsize=7, length=3)
    axes.legend()
    return figure


def main(data: Path, test: Path, out: Path, parts: list[str], seeds: list[int], checkout: Path | None) -> None:
    out = new_folder(out)
    entrants = Entrants(data, test, out)
    if OURS.keys() & parts:
        table = runs(entrants, parts, seeds)
        print(table.round(4).round({"seconds": 1, "MB": 0}).to_string(index=False))
        for side, points in table.groupby("side", sort=False):
            seconds = seconds_to(TARGET_RMSE, points)
            needed = f"over {points['seconds'].max():.0f}" if np.isnan(seconds) else f"{seconds:.0f}"
            print(f"{side}: seconds to RMSE {TARGET_RMSE}: {needed}", flush=True)
        files.write(out / "race.png", plots.png(plot(table)))
    if "long" in parts:
        models = [entrants.ours(preset, seeds[0]) for preset in ("quick", "default")]
        models.append(entrants.resnet(RESNET["long"][0], seeds[0]))
        speeds = pd.DataFrame(entrants.speed(model, views) for model in models for views in (1, None))
        print(speeds.to_string(index=False), flush=True)
    if "study" in parts:
        allowed = PATIENCE * entrants.ours(OURS["sprint"][0], seeds[0]).measured.seconds
        for name in ("convnet", "densenet"):
            curve = json.loads(python(name, "benchmarks.plain", name, data, test, allowed, time.time()).printed)
            print(f"The plain {name}: RMSE {min(rmse for _, rmse in curve):.4f} at best in {allowed:.0f} s", flush=True)
    if "growth" in parts:
        errors = growth.measure(entrants, seeds)
        print(errors.assign(mean=errors.mean(axis=1)).round(4))
        print(f"Extrapolated to {growth.KAGGLE:,} galaxies: {growth.extrapolated(errors, growth.KAGGLE):.4f}")
        files.write(out / "growth.png", plots.png(growth.plot(errors)))
    if "rates" in parts:
        rates.main(data, out, checkout)
    print(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="labelled galaxies to train on")
    parser.add_argument("--test", type=Path, required=True, help="labelled galaxies to score on")
    parser.add_argument("--out", type=Path, default=Path("logs/race"))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--checkout", type=Path, help="of another version of galaxyvote, whose rate to measure too")
    main(**vars(parser.parse_args()))
