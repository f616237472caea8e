"""Error against time, and galaxies a second: galaxyvote beside the study's networks and an ImageNet ResNet-18.

Every point of ours or the ResNet's is a whole process, from start to saved and validated model, with a schedule
that fits its length. The ResNet's rate is chosen on validation galaxies, and that search is not timed.
"""

import argparse
import json
import time
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.measure import Measurement, new_folder, python
from galaxyvote import files, labels, plots, sources
from galaxyvote.tasks import scores
from galaxyvote.tasks.votes import GALAXY_ZOO
from shipped_model.galaxies import is_fair

OURS = {
    "quick, 32 px, 3 epochs": "--preset quick --size 32 --crop 0.302 --epochs 3",
    "quick, 8 epochs": "--preset quick --epochs 8",
    "quick": "--preset quick",
    "default": "--preset default",
    "best": "--preset best",
}
RESNET_SEARCH = [(64, 1e-3), (64, 3e-3), (64, 8e-3), (96, 3e-3)]  # size and rate
RESNET_SEARCH_EPOCHS = 2
RESNET_RUNS = [(64, 3), (64, 10), (96, 14), (96, 50)]  # size and epochs
RESNET_TIMED = (96, 14)  # the run whose predicting is timed; it trains as long as our default
STUDY_RMSE = 0.108
PLOTTED_RMSE = 0.165  # anything above is worse than predicting the mean


class Race:
    def __init__(self, data: Path, test: Path, out: Path) -> None:
        self.data, self.test, self.out, self.fair_ids = data, test, out, out / "fair_ids.txt"
        self.labelled = labels.find(test)
        ids = labels.find(data).ids
        files.write(self.fair_ids, "\n".join(filter(is_fair, ids)))

    def train_ours(self, name: str) -> tuple[Measurement, list[object]]:
        """The measurement, and the arguments that predict with the model, less the pictures."""
        run = name.replace(", ", "-").replace(" ", "-")
        options = ["--data", self.data, "--fair-ids", self.fair_ids, "--out", self.out, "--name", run]
        measured = python(run, "galaxyvote", "train", "equivariant", *OURS[name].split(), *options)
        return measured, ["galaxyvote", "predict", "--model", self.out / "checkpoints" / f"{run}.h5"]

    def train_resnet(self, size: int, rate: float, epochs: int) -> tuple[Measurement, list[object]]:
        run = f"resnet-{size}px-{rate}-{epochs}"
        common = ["--size", size, "--weights", self.out / f"{run}.pt"]
        options = ["--fair-ids", self.fair_ids, "--rate", rate, "--epochs", epochs, self.data]
        measured = python(run, "benchmarks.resnet", "train", *common, *options)
        return measured, ["benchmarks.resnet", "predict", *common]

    def predict(self, name: str, command: list[object], images: Path, views: int | None) -> tuple[Measurement, Path]:
        name = f"{name} on {images.name}, {views or 'default'} views"
        table, options = self.out / "tables" / f"{name}.csv", ["--views", views] if views else []
        return python(name, *command, *options, "--output", table, images), table

    def rmse(self, name: str, command: list[object], views: int | None = None) -> float:
        table = pd.read_csv(self.predict(name, command, self.test, views)[1], dtype={"GalaxyID": str}, index_col=0)
        return scores.rmse(self.labelled.targets, table.loc[self.labelled.ids, list(GALAXY_ZOO.columns)].to_numpy())

    def speed(self, name: str, command: list[object], views: int | None) -> dict[str, object]:
        small, large = (self.predict(name, command, images, views)[0] for images in (self.test, self.data))
        extra = len(sources.find(self.data).cutouts) - len(self.labelled.ids)
        return {
            "model": name,
            "views": views or "default",
            "RMSE": self.rmse(name, command, views),
            "galaxies/s": round(large.rate_beyond(small, extra)),
            "seconds, large folder": round(large.seconds, 1),
            "peak MB": round(large.peak_mb),
        }


def main(data: Path, test: Path, out: Path, patience: float) -> None:
    out = new_folder(out)
    race, points = Race(data, test, out), []
    speeds: list[dict[str, object]] = []

    def record(family: str, name: str, measured: Measurement, command: list[object], timed: bool) -> None:
        points.append((family, name, measured.seconds, race.rmse(name, command), measured.peak_mb))
        speeds.extend(race.speed(name, command, views) for views in (1, None) if timed)

    for name in OURS:
        record("galaxyvote", name, *race.train_ours(name), timed=name in ("quick", "default"))
    ours = min(seconds for _, _, seconds, rmse, _ in points if rmse <= STUDY_RMSE)

    searched = {it: race.train_resnet(*it, RESNET_SEARCH_EPOCHS) for it in RESNET_SEARCH}
    validation = {it: json.loads(measured.printed)["validation"] for it, (measured, _) in searched.items()}
    _, rate = min(validation, key=lambda it: validation[it])  # both sizes run, since the better depends on the budget
    print("The ResNet's search, as (size, rate): validation RMSE", {it: round(v, 4) for it, v in validation.items()})
    for size, epochs in RESNET_RUNS:
        timed = (size, epochs) == RESNET_TIMED
        record("ResNet-18", f"ResNet-18, {size} px, {epochs} epochs", *race.train_resnet(size, rate, epochs), timed)

    for name in ("convnet", "densenet"):
        measured = python(f"plain-{name}", "benchmarks.plain", name, data, test, patience * ours, time.time())
        for epoch, (seconds, rmse) in enumerate(json.loads(measured.printed), 1):
            points.append((f"plain {name}", f"plain {name}, epoch {epoch}", seconds, rmse, measured.peak_mb))

    table = pd.DataFrame(points, columns=["family", "model", "seconds", "RMSE", "peak MB"])
    print(table.drop(columns="family").round({"seconds": 1, "RMSE": 4, "peak MB": 0}).to_string(index=False))
    for target in (STUDY_RMSE, 0.095):
        reached = table["seconds"].where(table["RMSE"] <= target).groupby(table["family"]).min().round(1)
        print(f"Seconds to RMSE {target}:", reached.astype(object).fillna("not reached").to_dict())
    print(pd.DataFrame(speeds).round({"RMSE": 4}).to_string(index=False))
    files.write(out / "race.png", plots.png(plot(table)))
    print(out / "race.png")


def plot(table: pd.DataFrame) -> Figure:
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="seconds, whole process", ylabel="test RMSE (lower is better)")
    for family, rows in table[table["RMSE"] < PLOTTED_RMSE].groupby("family", sort=False):
        axes.plot(rows["seconds"], rows["RMSE"], marker="o", markersize=4, label=family)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("{x:,.0f}")
    axes.tick_params("x", which="both", labelsize=7)
    axes.grid(color="0.92", which="both")
    axes.legend()
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="labelled galaxies to train on")
    parser.add_argument("--test", type=Path, required=True, help="labelled galaxies to score on")
    parser.add_argument("--out", type=Path, default=Path("logs/race"))
    parser.add_argument(
        "--patience", type=float, default=40, help="stop the study's networks at this many times our seconds"
    )
    main(**vars(parser.parse_args()))
