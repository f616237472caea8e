"""The Python interface. The commands are thin wrappers around it."""

import os
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from galaxyvote import checkpoint, recipes
from galaxyvote.data import dataset, sources
from galaxyvote.data.sources import Images
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.experiments import definitions, findings, trials
from galaxyvote.inference.ensemble import Ensemble, Looking
from galaxyvote.inference.evaluation import Evaluation, evaluate
from galaxyvote.inference.job import Form, Job, Radii
from galaxyvote.inference.shards import Shard
from galaxyvote.inference.similarity import most_similar
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import Classes
from galaxyvote.training import finetune as finetuning
from galaxyvote.training.options import Options
from galaxyvote.training.run import Result, Run
from galaxyvote.training.train import from_scratch

__all__ = ["Model", "Result", "experiment", "finetune", "load", "train"]

Place = str | os.PathLike[str]
Framing = Literal["auto", "none"]


class Model:
    """One checkpoint, or several that are averaged. Get one from `load`.

    `images` is a path, a list of paths, or pictures as (height, width, 3) RGB arrays of the whole cutout.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble

    def job(
        self,
        images: Images,
        form: Form,
        radius_column: str | None = None,
        pixel_scale: float | None = None,
        **looking: Any,
    ) -> Job:
        if pixel_scale is not None and not radius_column:
            raise GalaxyVoteError("A pixel scale converts a radius column. Name that column too.")
        radii = Radii(radius_column, pixel_scale) if radius_column else None
        return Job(self.ensemble, sources.require(images), Looking(**looking), form, radii)

    def predict(
        self,
        images: Images,
        *,
        catalogue: bool = False,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
        radius_column: str | None = None,
        pixel_scale: float | None = None,
    ) -> pd.DataFrame:
        """One row for each galaxy. One that cannot be judged has NaN, and its reason in a `problem` column."""
        form: Form = "catalogue" if catalogue else "plain"
        return self.job(
            images, form, radius_column, pixel_scale, views=views, framing=framing, bands=bands
        ).whole_table()

    def embed(
        self, images: Images, *, views: int | None = None, framing: Framing = "auto", bands: str | None = None
    ) -> pd.DataFrame:
        """Each galaxy's features: what the network knows about it just before it answers."""
        return self.job(images, "features", views=views, framing=framing, bands=bands).whole_table()

    def similar(self, images: Images, like: str, count: int = 10, **looking: Any) -> pd.DataFrame:
        """The galaxies in `images` that look most like the one whose id is `like`."""
        job, like = self.job(images, "features", **looking), str(like)
        if like not in (cutout.id for cutout in job.cutouts):
            raise GalaxyVoteError(f"No galaxy has the id {like}. The first is {job.cutouts[0].id}.")
        embedded = job.whole_table()
        if "problem" in embedded and (problem := embedded["problem"][embedded["GalaxyID"] == like].item()):
            raise GalaxyVoteError(f"{like} cannot be compared: {problem}.")
        return most_similar(embedded, like, count)

    def evaluate(
        self,
        images: Images,
        labels: Place | None = None,
        *,
        label_column: str | None = None,
        tree: Place | None = None,
        by: str | None = None,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
    ) -> Evaluation:
        """Scores with their intervals. Print the result, or read its fields."""
        task = self.ensemble.task
        labelling = dataset.Labelling(Path(labels) if labels else None, label_column, Path(tree) if tree else None)
        found = dataset.find(images, labelling, "classes" if isinstance(task, Classes) else "either", task)
        return evaluate(self.ensemble, found, Looking(views, framing, bands), by)


def load(*checkpoints: Place, device: str = "auto") -> Model:
    """The model in a run's .h5, the average of several, or with none, the one that ships in the package."""
    return Model(Ensemble([Path(path) for path in checkpoints] or [checkpoint.SHIPPED], device))


def train(recipe: str | Recipe = "equivariant", *, preset: str = "default", **settings: Any) -> Result:
    """Train from scratch, or continue the unfinished run that has these settings.

    `settings` are the command's options, such as `data`, `epochs` and `name`, or any field of `Recipe`.
    """
    chosen = recipes.named(recipe, preset) if isinstance(recipe, str) else recipe
    options = Options.take_from(settings)
    return _illustrated(from_scratch(chosen, settings, options), options)


def finetune(
    data: Place,
    *,
    model: Place | None = None,
    head_only: bool = False,
    folds: int | None = None,
    **settings: Any,
) -> Result:
    """Train on `data`, starting from `model` or the shipped one. `settings` are as for `train`."""
    split_given, settings["data"] = "validation_split" in settings, data
    options = Options.take_from(settings)
    base = Path(model) if model else checkpoint.SHIPPED
    return _illustrated(finetuning.finetune(base, settings, options, head_only, folds, split_given), options)


def experiment(name: Place, *, seeds: int = 3, shard: str | None = None, **settings: Any) -> findings.Findings | None:
    """Train a named experiment's variations, or those in a TOML file, and compare them over `seeds`.

    `settings` are as for `train`. A `shard`, "I/N", trains its share of the runs and compares nothing.
    """
    defined = definitions.find(name)
    folder = Path(settings.get("out", "")) / "logs" / defined.name
    outcomes = trials.conduct(defined, settings, seeds, Shard.parse(shard) if shard else Shard(1, 1), folder)
    return None if shard else findings.write(defined, outcomes, folder)


def _illustrated(result: Result, options: Options) -> Result:
    classifier = isinstance(checkpoint.read_card(result.checkpoint).task, Classes)
    if classifier and result.scores and not (result.logs / "confusion.png").exists():
        from galaxyvote.report.classifier import illustrate  # matplotlib is slow to import

        illustrate(Run(options.out, result.logs.name), options.data, options.bands)
    return result
