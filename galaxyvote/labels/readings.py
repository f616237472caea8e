"""Which table holds the labels, and in which columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from galaxyvote import filenames, tables
from galaxyvote.datasets import galaxy10, galaxy_zoo_2
from galaxyvote.errors import GalaxyVoteError, abbreviate, counted
from galaxyvote.labels import parts
from galaxyvote.labels.dataset import LabelOptions, NoLabels
from galaxyvote.sources import Cutout, Source
from galaxyvote.sources.catalogues import Catalogue
from galaxyvote.sources.source import TableFile
from galaxyvote.sources.stacks import Stack
from galaxyvote.tables import Table, cells, positions
from galaxyvote.tables.writing import joined
from galaxyvote.tasks import KINDS, LabelColumns, LabelRequest, Task
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.numbers import Numbers
from galaxyvote.tasks.task import Fit


@dataclass(frozen=True)
class Reading:
    columns: LabelColumns
    cutouts: list[Cutout] | None = None  # one for each row, if the table is the source's own


def only_reading(
    source: Source, options: LabelOptions, kinds: list[type[Task]], wanted: str | None, model_task: Task | None
) -> Reading | None:
    """Among these `kinds`, which are all of them unless one is `wanted`."""

    def read(table: Table, cutouts: list[Cutout] | None = None, stacks: Sequence[Stack] = ()) -> list[Reading]:
        request = LabelRequest(
            _free_columns(table, options.id_column, own=cutouts is not None),
            options.label_columns,
            options.tree,
            model_task,
            wanted,
            kind_stated=options.task is not None,
            class_names=(lambda column: _class_names(stacks, column)) if stacks else None,
        )
        found = list(filter(None, (kind.find_labels(table, request) for kind in kinds)))
        best = max(((columns.fit, columns.by_values) for columns in found), default=None)
        return [Reading(columns, cutouts) for columns in found if (columns.fit, columns.by_values) == best]

    if options.labels is not None:
        given = options.labels
        table = tables.from_memory(given) if tables.is_in_memory(given) else tables.read(Path(given))
        readings, unexplained = read(table), [table]
    else:
        own, beside = _own_tables(source), _tables_beside(source, options)
        readings = [reading for it in own for reading in read(*it)] + [it for table in beside for it in read(table)]
        # A source's one spare column counts only if nothing says that it holds labels.
        readings = [it for it in readings if it.columns.fit > Fit.BY_ELIMINATION or not it.cutouts] or readings
        # A table of another kind of labels is no obstacle, but one that cannot be understood is.
        other_kinds = [kind for kind in KINDS.values() if kind not in kinds]
        unexplained = [it for it in beside if not any(kind.find_labels(it, LabelRequest([])) for kind in other_kinds)]
        if options.label_column or options.tree or any(isinstance(it, Catalogue) for it in source.listings):
            unexplained += [table for table, *_ in own]
    if len(readings) > 1:
        _ask(readings)
    if not readings and unexplained:
        _refuse(unexplained[0], options, kinds)
    return next(iter(readings), None)


def _own_tables(source: Source) -> list[tuple[Table, list[Cutout], list[Stack]]]:
    """The catalogues' and stacks' columns, with a cutout for each row. Shards with the same columns are one table."""
    alike: dict[object, list] = {}
    for store in source.listings:
        if store.table and store.table.headings:
            alike.setdefault((type(store), *sorted(store.table.headings)), []).append(store)
    found = []
    for stores in alike.values():
        members = set(stores)
        cutouts = [cutout for cutout in source.cutouts if cutout.store in members]
        found.append(
            (
                _as_one([store.table for store in stores]),
                cutouts,
                [store for store in stores if isinstance(store, Stack)],
            )
        )
    return found


def _as_one(alike: list[Table]) -> Table:
    first, *others = alike
    if not others:
        return first
    return replace(
        first,
        origin=f"{first.origin} and {counted(len(others), 'more file')}",
        data=joined([table.data for table in alike]),
        row_numbers=np.concatenate([table.row_numbers for table in alike]),
    )


def _class_names(stacks: Sequence[Stack], column: str) -> Sequence[str]:
    if len(named := {tuple(stack.class_names(column)) for stack in stacks}) > 1:
        raise GalaxyVoteError(f"{abbreviate(stack.name for stack in stacks)} number their classes differently.")
    return named.pop() or galaxy10.class_names(stacks, column)


def _tables_beside(source: Source, options: LabelOptions) -> list[Table]:
    """Those whose names say that they are labels. If the user names the columns, any table may have them."""
    found: list[Table] = []
    for file in source.table_files:
        named_so = filenames.names_labels(file.name) or galaxy_zoo_2.is_its_table(file.name)
        table = file.read() if named_so else _with_named_columns(file, options)
        if table and not any(table.data == other.data for other in found):
            found.append(table)
    sides = [parts.named_by_folder(Path(table.origin).parent.name) for table in found]
    layouts = {(*table.headings, table.untyped, table.decimal_commas) for table in found}
    one_for_each_side = all(sides) and len(set(sides)) == len(found) and len(layouts) == 1  # train/ and test/
    return [_as_one(found)] if one_for_each_side else found


def _with_named_columns(file: TableFile, options: LabelOptions) -> Table | None:
    column = next(iter(options.label_columns), options.id_column)
    if not (column or options.tree):
        return None
    try:
        table = file.read()
    except GalaxyVoteError:  # such as a README
        return None
    predicted = "model_sha256" in table.headings or Classes.of_predictions(table) or Numbers.of_predictions(table)
    return table if not predicted and (not column or table.find(column)) else None


def _free_columns(table: Table, id_column: str | None, own: bool) -> list[str]:
    sample = table.head(100)
    paths = [it for it in table.headings if sample.text(it).str.contains(filenames.PICTURE_ENDING).any()]
    ids = [table.find(name) for name in (id_column or "", *cells.ID_HEADINGS)]
    taken = {*ids, *paths, *positions.columns(table), *parts.split_columns(table)}
    if not own and not any(ids) and not paths:  # the ids have a name of the user's own
        taken.add(table.headings[0])
    return [heading for heading in table.headings if heading not in taken]


def _ask(readings: list[Reading]) -> None:
    places = [f"{it.columns.kind} in {it.columns.table.origin}" for it in readings]
    kinds = [reading.columns.kind for reading in readings]
    option = " or ".join(f"--task {kind}" for kind in kinds) if len(set(kinds)) == len(kinds) else "--labels"
    raise GalaxyVoteError(f"The labels could be {' or '.join(places[:4])}. Choose with {option}.")


def _refuse(table: Table, options: LabelOptions, kinds: list[type[Task]]) -> None:
    if options.label_column:
        table.require(*options.label_columns)
        raise GalaxyVoteError(f"--label-column names classes or numbers, but {kinds[0].kind} are wanted here.")
    if options.tree:
        raise GalaxyVoteError(
            f"{table.origin} has none of the columns of {options.tree}. It has {abbreviate(table.headings, 6)}."
        )
    as_classes = Classes.find_labels(table, LabelRequest(_free_columns(table, options.id_column, own=False)))
    if as_classes and Classes not in kinds:
        raise GalaxyVoteError(
            f"The labels in {table.origin} are classes, but {kinds[0].kind} are wanted here. "
            "Give a classifier's --model, or to train one, --task classes."
        )
    raise (NoLabels if options.labels is None else GalaxyVoteError)(
        f"{table.origin} has no known vote columns, such as Class1.1. For classes or numbers, name a column "
        f"({abbreviate(table.headings, 6)}) with --label-column; for your own questions, give --tree."
    )
