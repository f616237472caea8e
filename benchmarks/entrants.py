"""Training and scoring each side of the race, every time as a whole process."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from benchmarks.measure import Measurement, python
from galaxyvote import files, labels, sources
from galaxyvote.tasks import scores
from galaxyvote.tasks.votes import GALAXY_ZOO
from shipped_model.galaxies import is_fair

RESNET_SEARCH = (1e-3, 3e-3, 8e-3)  # its rate


@dataclass(frozen=True)
class Trained:
    name: str
    measured: Measurement
    predict: list[object]  # the arguments that predict with it, less the pictures


class Entrants:
    def __init__(self, data: Path, test: Path, out: Path) -> None:
        self.data, self.test, self.out, self.fair_ids = data, test, out, out / "fair_ids.txt"
        self.labelled, self.ids = labels.find(test), labels.find(data).ids
        files.write(self.fair_ids, "\n".join(filter(is_fair, self.ids)))

    def ours(self, settings: str, seed: int) -> Trained:
        name = "-".join([*settings.replace("--", "").split(), f"seed{seed}"])
        options = ["--data", self.data, "--fair-ids", self.fair_ids, "--out", self.out, "--name", name, "--seed", seed]
        measured = python(name, "galaxyvote", "train", "equivariant", "--preset", *settings.split(), *options)
        return Trained(name, measured, ["galaxyvote", "predict", "--model", self.out / "checkpoints" / f"{name}.h5"])

    def resnet(self, settings: str, seed: int, rate: float | None = None) -> Trained:
        rate = rate or self.resnet_rate
        name = "-".join(["resnet", *settings.replace("--", "").split(), f"rate{rate}", f"seed{seed}"])
        common = [*settings.split(), "--weights", self.out / f"{name}.pt"]
        options = ["--fair-ids", self.fair_ids, "--rate", rate, "--seed", seed, self.data]
        measured = python(name, "benchmarks.resnet", "train", *common, *options)
        return Trained(name, measured, ["benchmarks.resnet", "predict", *common])

    @cached_property
    def resnet_rate(self) -> float:
        """The best on validation galaxies after two epochs."""
        tried = {rate: self.resnet("--size 64 --epochs 2", 0, rate).measured.printed for rate in RESNET_SEARCH}
        return min(tried, key=lambda rate: json.loads(tried[rate])["validation"])

    def _predict(self, model: Trained, images: Path, views: int | None) -> tuple[Measurement, Path]:
        name = f"{model.name} on {images.name}, {views or 'default'} views"
        table, options = self.out / "tables" / f"{name}.csv", ["--views", views] if views else []
        return python(name, *model.predict, *options, "--output", table, images), table

    def rmse(self, model: Trained, views: int | None = None) -> float:
        table = pd.read_csv(self._predict(model, self.test, views)[1], dtype={"GalaxyID": str}, index_col=0)
        return scores.rmse(self.labelled.targets, table.loc[self.labelled.ids, list(GALAXY_ZOO.columns)].to_numpy())

    @cached_property
    def more_than_test(self) -> int:
        """How many more pictures the data has, with or without labels."""
        return len(sources.find(self.data).cutouts) - len(sources.find(self.test).cutouts)

    def speed(self, model: Trained, views: int | None) -> dict[str, object]:
        small, large = (self._predict(model, images, views)[0] for images in (self.test, self.data))
        return {
            "model": model.name,
            "views": views or "default",
            "RMSE": round(self.rmse(model, views), 4),
            "galaxies/s": round(large.rate_beyond(small, self.more_than_test)),
            "peak MB": round(large.peak_mb),
        }
