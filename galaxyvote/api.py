"""The Python interface. The commands are thin wrappers around it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

from galaxyvote import checkpoint, scripts, sources
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.experiments import definitions, findings, trials
from galaxyvote.images.preprocessing import Stretch
from galaxyvote.inference import search
from galaxyvote.inference.ensemble import Ensemble, PredictOptions
from galaxyvote.inference.evaluation import Evaluation, evaluate
from galaxyvote.inference.evidence import EvidenceMap, evidence
from galaxyvote.inference.job import Form, Job, Radii
from galaxyvote.inference.shards import Shard
from galaxyvote.inference.similarity import Neighbourhood
from galaxyvote.inference.survey import Survey
from galaxyvote.labels import LabelOptions
from galaxyvote.labels import find as find_labels
from galaxyvote.recipe import Changes, Recipe
from galaxyvote.sources import Images, Tiles
from galaxyvote.training import finetune as finetuning
from galaxyvote.training.options import TrainOptions
from galaxyvote.training.run import Result
from galaxyvote.training.train import from_scratch

__all__ = ["Model", "Result", "experiment", "finetune", "load", "train"]

Place = str | os.PathLike[str]
type Labels = Place | pd.DataFrame  # or an astropy Table
Framing = Literal["auto", "none"]


type Example = int | Images  # a galaxy's id, or a picture


class Reading(TypedDict, total=False):
    """How a source is read and shown to the network, as in `predict`."""

    views: int | None
    framing: Framing
    bands: str | None
    stretch: Stretch | None
    id_column: str | None
    path_column: str | None
    tiles: Tiles | None


class Model:
    """One checkpoint, or several that are averaged. Get one from `load`.

    `images` is a path or a list of paths; pictures of the whole cutout, as RGB arrays, tensors or Pillow's images;
    or a catalogue with a column of paths, as a DataFrame or an astropy Table. With `tiles`, it is a catalogue of
    RA and Dec.
    """

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble

    def job(
        self,
        images: Images,
        form: Form,
        *,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
        stretch: Stretch | None = None,
        id_column: str | None = None,
        path_column: str | None = None,
        tiles: Tiles | None = None,
        radius_column: str | None = None,
        pixel_scale: float | None = None,
        save_inputs: Place | None = None,
        as_written: bool = False,
    ) -> Job:
        if pixel_scale is not None and not radius_column:
            raise GalaxyVoteError("A pixel scale converts a radius column. Name that column too.")
        source = sources.require(images, id_column, path_column, tiles)
        if id_column and not any(store.id_column for store in source.listings):
            raise GalaxyVoteError(f"{source.name} has no column {id_column} to take the ids from.")
        options = PredictOptions(views, framing, bands, stretch, Path(save_inputs) if save_inputs else None)
        radii = Radii(radius_column, pixel_scale) if radius_column else None
        return Job(self.ensemble, source, options, form, radii, as_written)

    def predict(
        self,
        images: Images,
        *,
        catalogue: bool = False,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
        stretch: Stretch | None = None,
        id_column: str | None = None,
        path_column: str | None = None,
        tiles: Tiles | None = None,
        radius_column: str | None = None,
        pixel_scale: float | None = None,
        save_inputs: Place | None = None,
    ) -> pd.DataFrame:
        """One row for each galaxy. One that cannot be judged has NaN, and its reason in a `problem` column."""
        job = self.job(
            images,
            "catalogue" if catalogue else "plain",
            views=views,
            framing=framing,
            bands=bands,
            stretch=stretch,
            id_column=id_column,
            path_column=path_column,
            tiles=tiles,
            radius_column=radius_column,
            pixel_scale=pixel_scale,
            save_inputs=save_inputs,
        )
        return job.whole_table()

    def embed(
        self,
        images: Images,
        *,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
        stretch: Stretch | None = None,
        id_column: str | None = None,
        path_column: str | None = None,
        tiles: Tiles | None = None,
    ) -> pd.DataFrame:
        """Each galaxy's features: what the network knows about it just before it answers."""
        job = self.job(
            images,
            "features",
            views=views,
            framing=framing,
            bands=bands,
            stretch=stretch,
            id_column=id_column,
            path_column=path_column,
            tiles=tiles,
        )
        return job.whole_table()

    def _neighbourhood(self, images: Images, count: int, cache_dir: Place | None, reading: Reading) -> Neighbourhood:
        if count < 1:
            raise GalaxyVoteError("The count must be 1 or more.")
        saved = sources.is_table(images) and Neighbourhood.saved_in(sources.table_of(images))
        return saved or Survey.of(self.job(images, "catalogue", **reading), cache_dir).neighbourhood

    def similar(
        self,
        images: Images,
        like: Example | Sequence[Example],
        count: int = 10,
        *,
        cache_dir: Place | None = None,
        **reading: Unpack[Reading],
    ) -> pd.DataFrame:
        """The galaxies in `images` that look most like one example or several: ids among them, or other pictures.

        `images` may also be the table that `embed` gave.
        """
        is_one = not pd.api.types.is_list_like(like) or getattr(like, "ndim", 1) > 1
        examples: Any = [like] if is_one else like
        shown: Any = {name: value for name, value in reading.items() if name in PredictOptions().values()}
        return search.most_similar(
            self._neighbourhood(images, count, cache_dir, reading),
            list(examples),
            count,
            lambda picture: self.job(picture, "features", **shown).all_answers(),
        )

    def unusual(
        self, images: Images, count: int = 10, *, cache_dir: Place | None = None, **reading: Unpack[Reading]
    ) -> pd.DataFrame:
        """The galaxies in `images` that are least like the others."""
        return search.most_unusual(self._neighbourhood(images, count, cache_dir, reading), count)

    def evidence(self, image: Images, answer: str, **reading: Unpack[Reading]) -> EvidenceMap:
        """Where in one galaxy's picture the evidence lies for an `answer`, such as "bar_yes" or a class."""
        job = self.job(image, "plain", **reading)
        if len(job.cutouts) > 1:
            raise GalaxyVoteError(f"An evidence map is of one galaxy, and {job.source.name} has {len(job.cutouts):,}.")
        return evidence(self.ensemble, job.cutouts[0], job.options, answer)

    def evaluate(
        self,
        images: Images,
        labels: Labels | None = None,
        *,
        label_column: str | list[str] | None = None,
        id_column: str | None = None,
        path_column: str | None = None,
        tiles: Tiles | None = None,
        tree: Place | None = None,
        task: str | None = None,
        skip_missing: bool = False,
        by: str | None = None,
        views: int | None = None,
        framing: Framing = "auto",
        bands: str | None = None,
        stretch: Stretch | None = None,
    ) -> Evaluation:
        """Scores, with their intervals, on the galaxies that the model never saw. Print it, or read its fields."""
        options = LabelOptions(
            labels, label_column, id_column, path_column, Path(tree) if tree else None, task, skip_missing, tiles
        )
        dataset = find_labels(images, options, model_task=self.ensemble.task)
        return evaluate(self.ensemble, dataset, PredictOptions(views, framing, bands, stretch), by)


def load(*checkpoints: Place, device: str = "auto") -> Model:
    """The model in a run's .h5, the average of several, or with none, the one that ships in the package."""
    return Model(Ensemble([Path(path) for path in checkpoints] or [checkpoint.SHIPPED], device))


class RunKeywords(Changes, total=False):
    """The commands' options, and the settings of a recipe, as keywords."""

    labels: Labels | None
    label_column: str | list[str] | None
    id_column: str | None
    path_column: str | None
    tiles: Tiles | None
    tree: Place | None
    skip_missing: bool
    bands: str | None
    stretch: Stretch | None
    limit: int | None
    validation_ids: Place | None
    fair_ids: Place | None
    unlabelled: Images | None
    teacher: Place | Sequence[Place] | None
    name: str | None
    out: Place
    cache_dir: Place | None
    device: str


def train(
    recipe: str | Recipe = "equivariant",
    *,
    preset: str = "default",
    data: Images = "data",
    **keywords: Unpack[RunKeywords],
) -> Result:
    """Train from scratch, or continue the unfinished run that has these settings.

    `network` may be a function from scaled pixels, (size, size, 3), to features.
    """
    if not isinstance(recipe, str) and preset != "default":
        raise GalaxyVoteError("A preset belongs to a named recipe.")
    chosen = scripts.recipe(recipe, preset) if isinstance(recipe, str) else recipe
    options, changes = TrainOptions.separate({**keywords, "data": data})
    return from_scratch(chosen, changes, options)


def finetune(
    data: Images,
    *,
    model: Place | None = None,
    head_only: bool = False,
    folds: int | None = None,
    **keywords: Unpack[RunKeywords],
) -> Result:
    """Train on `data`, starting from `model` or the shipped one. The keywords are those of `train`."""
    options, changes = TrainOptions.separate({**keywords, "data": data})
    return finetuning.finetune(Path(model) if model else checkpoint.SHIPPED, changes, options, head_only, folds)


def experiment(name: Place, *, seeds: int = 3, shard: str | None = None, **keywords: Any) -> findings.Findings | None:
    """Train a named experiment's variations, or those in a TOML file, and compare them over `seeds`.

    The keywords are those of `train`. A `shard`, "I/N", trains its share of the runs and compares nothing.
    """
    defined = definitions.find(name)
    folder = Path(keywords.get("out", "")) / "logs" / defined.name
    outcomes = trials.conduct(defined, keywords, seeds, Shard.parse(shard) if shard else Shard(1, 1), folder)
    return None if shard else findings.write(defined, outcomes, folder)
