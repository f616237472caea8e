"""Labelled galaxies: cutouts joined to their labels by id, never by position."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self
from unicodedata import normalize

import numpy as np

from galaxyvote.data import labels, packed, pictures, sources, tables
from galaxyvote.data.sources import Cutout, Source
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.progress import note
from galaxyvote.tasks import GALAXY_ZOO, Classes, Task, VoteTree

KAGGLE_COMMAND = "kaggle competitions download -c galaxy-zoo-the-galaxy-challenge"
GZ2_MAPPING = "gz2_filename_mapping.csv"

_VOTE_TABLE = re.compile(r"solutions|gz2_hart16", re.IGNORECASE)
_PARTS = {
    "train": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}


class NoGalaxies(GalaxyVoteError):
    """A data folder holds nothing to train on."""


@dataclass(frozen=True)
class Labelling:
    """Where the labels are, when they are not found beside the pictures."""

    labels: Path | None = None
    label_column: str | None = None
    tree: Path | None = None


@dataclass(frozen=True)
class Dataset:
    task: Task
    cutouts: list[Cutout]
    targets: np.ndarray  # (n, answers) float32: scaled fractions, or one-hot classes; NaN is unknown
    table: tables.Table | None = None  # the label table, with one row for each cutout

    @property
    def ids(self) -> list[str]:
        return [cutout.id for cutout in self.cutouts]

    @property
    def parts(self) -> np.ndarray:
        """(n,) "train", "validation" or "test", as the folders or the shards' names say."""
        return np.array([_part(cutout) for cutout in self.cutouts])

    def take(self, rows: np.ndarray) -> Self:
        table = self.table and self.table.take(rows)
        return type(self)(self.task, [self.cutouts[row] for row in rows], self.targets[rows], table)


def find(
    images: sources.Images,
    labelling: Labelling = Labelling(),
    kind: str = "either",
    task: Task | None = None,
) -> Dataset:
    """The labelled galaxies in `images`. `kind` chooses between "votes" and "classes" if both are there.

    To score a model, give its `task`: the labels must then fit it, and may cover more than `images`.
    """
    absent = isinstance(images, Path) and not images.exists()
    source = Source() if absent and not task else sources.find(images)
    if not source.cutouts:
        remedy = (
            f"Get Kaggle's with `{KAGGLE_COMMAND} -p data`"
            if kind != "classes"
            else "Run `galaxyvote download galaxy10`"
        )
        place = some(images) if isinstance(images, list) else images
        raise NoGalaxies(f"No galaxies in {place}. {remedy}, or name the folder that has them.")
    return label(source, labelling, kind, task)


def label(source: Source, labelling: Labelling, kind: str, task: Task | None) -> Dataset:
    """As `find`, for cutouts that are already listed."""
    table = tables.read(labelling.labels) if labelling.labels else _table_beside(source, kind, labelling)
    dataset = _from_table(source, table, labelling, task) if table else _from_classes(source, kind, task)
    if task and dataset.task != task:
        raise GalaxyVoteError(f"These labels do not answer the model's questions ({some(task.columns)}).")
    return dataset


def _table_beside(source: Source, kind: str, labelling: Labelling) -> tables.Table | None:
    if source.catalogue:
        return source.catalogue
    found = [(files, key) for files, key in source.table_files if _VOTE_TABLE.search(PurePosixPath(key).name)]
    if kind == "classes" or not found:
        named = labelling.tree or labelling.label_column
        found = [it for it in source.table_files if named or PurePosixPath(it[1]).name.lower().startswith("labels.")]
    contents = {files.read(key): files.origin(key) for files, key in found}
    if len(contents) > 1:
        raise GalaxyVoteError(f"There are several label tables: {some(contents.values())}. Choose with --labels.")
    return next((tables.parse(origin, content) for content, origin in contents.items()), None)


def _from_table(source: Source, table: tables.Table, labelling: Labelling, task: Task | None) -> Dataset:
    layout = None
    if labelling.tree:
        layout = labels.read_tree(labelling.tree)
    elif not labelling.label_column:
        layout = labels.vote_columns(table, task if isinstance(task, VoteTree) else GALAXY_ZOO)
    ids = table.ids()
    if layout:
        votes = labels.read_votes(table, layout)
        labelled = np.isfinite(votes).any(axis=1)
    else:
        names = np.array(labels.read_classes(table, labelling.label_column))
        labelled = names != ""

    mapping = _gz2_mapping(source, table)
    by_id = _by_id(source.cutouts, set(ids), mapping)
    missing = [name for name, known in zip(ids, labelled, strict=True) if known and name not in by_id]
    rows = np.flatnonzero(labelled & np.array([name in by_id for name in ids]))
    if missing and not (len(rows) and (task or mapping)):  # Galaxy Zoo 2 itself lacks some pictures
        raise GalaxyVoteError(f"{table.origin} lists galaxies whose image is missing: {some(missing)}.")
    if not len(rows):
        raise GalaxyVoteError(f"{table.origin} labels no galaxy.")
    if missing:
        note(f"Left out {len(missing):,} rows of {table.origin} that have no image.")
    if unlabelled := len(source.cutouts) - len(rows):
        note(f"Left out {unlabelled:,} pictures that have no label.")

    cutouts = [by_id[ids[row]] for row in rows]
    table = table.take(rows)
    if layout:
        dataset = Dataset(layout.tree, cutouts, votes[rows], table)
    else:
        dataset = _classified(cutouts, names[rows].tolist(), task, table)
    place = {id(cutout): position for position, cutout in enumerate(source.cutouts)}
    return dataset.take(np.argsort([place[id(cutout)] for cutout in cutouts]))  # the table's order has no say


def _by_id(cutouts: list[Cutout], ids: set[str], mapping: dict[str, str] | None) -> dict[str, Cutout]:
    """Cutouts by each id that a table could use for them."""
    by_id: dict[str, Cutout] = {}
    spelt = {normalize("NFC", name): name for name in ids}  # macOS stores an accent apart from its letter
    for cutout in cutouts:
        stem = pictures.stem(cutout.id)
        names = {mapping.get(stem, "")} if mapping else {cutout.id, stem, stem.rpartition("/")[2]}
        for name in {spelt.get(normalize("NFC", name), "") for name in names} & ids:
            if name in by_id and not mapping:
                raise GalaxyVoteError(f"Duplicate id {name}: {by_id[name].origin} and {cutout.origin}. Remove one.")
            by_id[name] = cutout
    return by_id


def _gz2_mapping(source: Source, table: tables.Table) -> dict[str, str] | None:
    """Galaxy Zoo 2 names its pictures by asset_id and its votes by objid."""
    if table.id_column != table.find("dr7objid"):
        return None
    found = [tables.parse(key, files.read(key)) for files, key in source.table_files if key.endswith(GZ2_MAPPING)]
    beside = Path(table.origin).with_name(GZ2_MAPPING)
    if not found and not beside.exists():
        return None
    mapping = found[0] if found else tables.read(beside)
    assets, objects = mapping.require(["asset_id", "objid"])
    return dict(zip(mapping.ids(assets), mapping.ids(objects, unique=False), strict=True))


def _from_classes(source: Source, kind: str, task: Task | None) -> Dataset:
    cutouts = [cutout for cutout in source.cutouts if cutout.label is not None]
    names = [str(cutout.label) for cutout in cutouts]
    if not cutouts:
        cutouts, names = _class_folders(source.cutouts, task)
    if kind == "votes" or len(set(names)) < (1 if task else 2):
        wanted = "training_solutions_rev1.csv" if kind == "votes" else "class folders or label table"
        raise NoGalaxies(
            f"Found pictures such as {source.cutouts[0].origin}, but no {wanted}. Give the table with --labels"
            + (", or run `galaxyvote download galaxy10`." if kind == "classes" else ".")
        )
    return _classified(cutouts, names, task)


def _class_folders(cutouts: list[Cutout], task: Task | None) -> tuple[list[Cutout], list[str]]:
    """The class is the first folder in which the pictures' paths differ, leaving aside train/ and test/."""
    cutouts = [c for c in cutouts if isinstance(c.key, str) and "_rev1" not in c.origin]  # not Kaggle's
    paths = [[name for name in PurePosixPath(c.origin).parent.parts if name.lower() not in _PARTS] for c in cutouts]
    if not paths:
        return [], []
    levels = list(zip(*paths, strict=False))
    depth = next((depth for depth, names in enumerate(levels) if len(set(names)) > 1), len(levels))
    if depth and task and paths[0][depth - 1] in task.columns:  # a single class, named itself
        depth -= 1
    if depth == max(map(len, paths)):
        return [], []
    if stray := [cutout.origin for cutout, path in zip(cutouts, paths, strict=True) if len(path) <= depth]:
        raise GalaxyVoteError(f"{some(stray)} is in no class folder. Move it, or give a table with --labels.")
    return cutouts, [path[depth] for path in paths]


def _classified(
    cutouts: list[Cutout], names: list[str], task: Task | None, table: tables.Table | None = None
) -> Dataset:
    if isinstance(task, VoteTree):
        raise GalaxyVoteError("These labels are classes, but the model predicts votes. Give a classifier's --model.")
    classes = task or Classes(tuple(sorted(set(names))))
    return Dataset(classes, cutouts, classes.one_hot(names), table)


def _part(cutout: Cutout) -> str:
    if isinstance(cutout.store, packed.Packed):
        words = re.split(r"[-_.]", cutout.store.path.name)[:1]
    else:
        words = str(cutout.key).split("/")[:-1]
    return next((_PARTS[word.lower()] for word in words if word.lower() in _PARTS), "train")
