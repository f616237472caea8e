"""A source's labelled galaxies, from a table or else from its folders."""

import os
from pathlib import Path

import numpy as np

from galaxyvote import sources
from galaxyvote.datasets import galaxy_zoo_2, kaggle
from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.labels import folders, join, parts
from galaxyvote.labels.dataset import Dataset, LabelOptions, NoLabels
from galaxyvote.labels.readings import Reading, only_reading
from galaxyvote.sources import Images, Source
from galaxyvote.tables import cells
from galaxyvote.tasks import KINDS, LabelColumns, Task
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.task import Fit, kinds_called

_BY_ITSELF = LabelOptions()  # no hint from the user


def find(
    images: Images, options: LabelOptions = _BY_ITSELF, kind: str | None = None, model_task: Task | None = None
) -> Dataset:
    """The labelled galaxies in `images`. `kind`, such as "votes", is the only one that will do.

    To score a model, give its task: the labels must then fit it, and may cover more than `images`.
    """
    source = Source(str(images)) if _is_absent(images) and not model_task else source_of(images, options)
    if not source.cutouts:
        remedy = (
            "Run `galaxyvote download galaxy10`"
            if kind == Classes.kind
            else f"Get Kaggle's with `{kaggle.COMMAND} -p data`"
        )
        raise NoLabels(f"No galaxies in {source.name}. {remedy}, or name the folder that has them.")
    return label(source, options, kind, model_task)


def _is_absent(images: Images) -> bool:
    """Whether it is a path that leads neither to a file or folder, nor into an archive."""
    if not isinstance(images, str | os.PathLike):
        return False
    return not Path(images).exists() and not any(parent.is_file() for parent in Path(images).parents)


def source_of(images: Images, options: LabelOptions) -> Source:
    """Beside --labels, --id-column is of that table."""
    return sources.find(
        images, options.id_column if options.labels is None else None, options.path_column, options.tiles
    )


def label(source: Source, options: LabelOptions, kind: str | None = None, model_task: Task | None = None) -> Dataset:
    """As `find`, for cutouts that are already listed."""
    if options.label_column and options.tree:
        raise GalaxyVoteError("--label-column names classes or numbers, and --tree votes. Give one of them.")
    if model_task and options.task not in (None, model_task.kind, model_task.family):
        raise GalaxyVoteError(f"The model predicts {model_task.kind}, not {options.task}.")
    if len(set(map(cells.plain, options.label_columns))) < len(options.label_columns):
        raise GalaxyVoteError("--label-column names a column twice.")
    kind = model_task.kind if model_task else options.task or kind
    kinds = kinds_called(kind) if kind else list(KINDS.values())
    by_folder = bool(_folder_level(options)) and options.labels is None
    reading = None if by_folder else only_reading(source, options, kinds, kind, model_task)
    if (
        reading
        and reading.cutouts
        and reading.columns.fit == Fit.BY_ELIMINATION
        and folders.candidates(source, model_task)[0]
    ):
        [column] = reading.columns.headings
        raise GalaxyVoteError(
            f"The labels could be the folders or {column}. Choose with --label-column folder1 or {column}."
        )
    if reading:
        dataset = _from_table(source, reading, options, model_task)
    else:
        dataset = _from_folders(source, options, kinds, model_task)
    if model_task and dataset.task != model_task:
        raise GalaxyVoteError(f"These labels do not answer the model's questions ({abbreviate(model_task.columns)}).")
    return dataset


def _folder_level(options: LabelOptions) -> str | None:
    columns = options.label_columns
    return columns[0] if len(columns) == 1 and folders.LEVEL.fullmatch(columns[0]) else None


def _from_table(source: Source, reading: Reading, options: LabelOptions, model_task: Task | None) -> Dataset:
    columns, table = reading.columns, reading.columns.table
    labelled = columns.labelled()
    cutouts, partial = reading.cutouts or source.cutouts, options.skip_missing or model_task is not None
    id_column: str | None
    if reading.cutouts:
        id_column, pictures = None, np.arange(table.count)
        if options.id_column:
            table.require(options.id_column)
        if options.skip_missing:
            pictures[[cutout.store.stamp(cutout.key) == "missing" for cutout in cutouts]] = join.NO_PICTURE
    elif not options.id_column and (names := galaxy_zoo_2.picture_names(table, source)) is not None:
        id_column, pictures, partial = galaxy_zoo_2.ID_COLUMN, join.Pictures(cutouts).rows(names), True  # it lacks some
    else:
        id_column, pictures = join.join(table, cutouts, options.id_column, table.require(*columns.headings))

    missing = labelled & (pictures < 0)
    if missing.any() and not partial and id_column:
        cause = f"whose picture is missing ({missing.sum():,} in all). To use those that are there, pass --skip-missing"
        table.reject(missing, [id_column], cause)
    rows = np.flatnonzero(labelled & (pictures >= 0))
    if not len(rows):
        raise GalaxyVoteError(f"{table.origin} labels none of the galaxies in {source.name}.")
    rows = rows[np.argsort(pictures[rows])]  # the table's order has no say
    task, targets = columns.read(rows)
    chosen, table = [cutouts[row] for row in pictures[rows]], table.take(rows)

    account = _account(source, _describe(columns, id_column), len(chosen), int(missing.sum()))
    return Dataset(task, chosen, targets, parts.of(chosen, table), table, account, id_column, columns.confidence(rows))


def _describe(columns: LabelColumns, id_column: str | None) -> str:
    table, split_columns = columns.table, parts.split_columns(columns.table)
    first, *others = used = table.require(*columns.headings)
    line = f"Labels: {first}{f' to {others[-1]}' if others else ''} of {table.origin}"
    if id_column:
        line += f", joined by {id_column}"
    if split_columns:
        line += f", split by {abbreviate(split_columns)}"
    if unused := [heading for heading in table.headings if heading not in {id_column, *split_columns, *used}]:
        line += f". Other columns: {abbreviate(unused)}"
    return f"{line}."


def _from_folders(source: Source, options: LabelOptions, kinds: list[type[Task]], model_task: Task | None) -> Dataset:
    level = _folder_level(options)
    if options.tree or options.id_column or (options.label_column and not level):
        raise GalaxyVoteError(f"No table in {source.name} has the columns that were named. Give it with --labels.")
    cutouts, paths = folders.candidates(source, model_task) if Classes in kinds else ([], [])
    if not cutouts:
        wanted = "class folders or label table" if Classes in kinds else f"table of {kinds[0].kind}"
        if kinds[0].kind == "votes" and Classes not in kinds:
            wanted += ", such as training_solutions_rev1.csv"
        others = f" ({abbreviate(file.name for file in source.table_files)}?)" if source.table_files else ""
        raise NoLabels(
            f"Found pictures such as {source.cutouts[0].origin}, but no {wanted}. Give the table with --labels{others}."
        )
    names, place = folders.class_names(cutouts, paths, level, model_task, stated=options.task is not None)
    task, targets = Classes.labelling(names, model_task)
    return Dataset(
        task, cutouts, targets, parts.of(cutouts, None), None, _account(source, f"Labels: {place}.", len(cutouts))
    )


def _account(source: Source, labels: str, labelled: int, missing: int = 0) -> tuple[str, ...]:
    left_out = []
    if unlabelled := len(source.cutouts) - labelled:
        left_out.append(f"{counted(unlabelled, 'picture')} without a label")
    if missing:
        left_out.append(f"{counted(missing, 'label')} without a picture")
    return (source.describe(), labels, *([f"Left out: {' and '.join(left_out)}."] if left_out else []))
