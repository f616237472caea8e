"""Classes from the names of the folders that hold the pictures."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from galaxyvote.datasets import galaxy_zoo_2, kaggle
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.labels import parts
from galaxyvote.sources import Cutout, Source
from galaxyvote.sources.catalogues import Catalogue
from galaxyvote.tasks import Task
from galaxyvote.tasks.class_labels import misspelt

LEVEL = re.compile(r"folder(\d+)")  # how --label-column names a level of folders, counting from 1


def _telling_folders(cutout: Cutout, outermost: list[str]) -> tuple[str, ...]:
    """Its folders, less those that name a split, and with x.zip/x/ as one."""
    folders = [normalize("NFC", name) for name in (*outermost, *cutout.folders)]
    telling = [name for name in folders if not parts.named_by_folder(name)]
    return tuple(name for index, name in enumerate(telling) if telling[index - 1 : index] != [name])


def candidates(source: Source, model_task: Task | None) -> tuple[list[Cutout], list[tuple[str, ...]]]:
    """The cutouts that folders could label, and the folders of each. Nothing, if there is nothing to tell apart."""
    cutouts = [
        cutout
        for cutout in source.cutouts
        if not (
            isinstance(cutout.store, Catalogue) or kaggle.is_its_picture(cutout) or galaxy_zoo_2.is_its_picture(cutout)
        )
    ]
    named = _named_folders(source, model_task)
    known: dict[object, tuple[str, ...]] = {}
    paths = []
    for cutout in cutouts:
        place = cutout.origin.rpartition("/")[0]
        if place not in known:
            known[place] = _telling_folders(cutout, [name for root, name in named if f"{place}/".startswith(root)][-1:])
        paths.append(known[place])
    return (cutouts, paths) if _possible_levels(_levels(paths), model_task) else ([], [])


def _levels(paths: list[tuple[str, ...]]) -> list[list[str]]:
    """The folders' names at each depth."""
    distinct = set(paths)
    depth = max(map(len, distinct), default=0)
    return [sorted({path[level] for path in distinct if len(path) > level}) for level in range(depth)]


def _possible_levels(levels: list[list[str]], model_task: Task | None) -> list[int]:
    known = set(model_task.columns) if model_task else set()
    if fitting := [level for level, names in enumerate(levels) if set(names) <= known]:
        return fitting
    telling = [level for level, names in enumerate(levels) if not all(map(parts.says_nothing, names))]
    varied = [level for level in telling if len(levels[level]) > 1]
    # One folder that wraps all the others is no class. One name repeated under each of them may be.
    return [level for level in telling if level in varied or (varied and level > varied[0])]


def _named_folders(source: Source, model_task: Task | None) -> list[tuple[str, str]]:
    """Each path that the user gave and the class that it may be: one of several, or one that the model knows."""
    named = []
    for path in source.paths:
        folder = path if path.is_dir() else path.parent
        name = folder.resolve().name
        if len(source.paths) > 1 or (model_task and name in model_task.columns):
            named.append((f"{folder}/".removeprefix("./"), name))
    return sorted(named)


def class_names(
    cutouts: Sequence[Cutout], paths: list[tuple[str, ...]], chosen: str | None, model_task: Task | None, stated: bool
) -> tuple[list[str], str]:
    """Each cutout's class, and where the classes were found. `chosen` names a level, as in folder2."""
    levels = _levels(paths)
    level = _chosen_level(levels, chosen) if chosen else _only_level(levels, model_task)
    if stray := [cutout.origin for cutout, path in zip(cutouts, paths, strict=True) if len(path) <= level]:
        raise GalaxyVoteError(f"{abbreviate(stray)} is in no class folder. Move it, or give a table with --labels.")
    if not stated and (clash := misspelt(levels[level])):
        raise GalaxyVoteError(
            f"The class folders {clash[0]!r} and {clash[1]!r} look like one class. Use one spelling, or pass "
            "--task classes to keep both."
        )
    return [path[level] for path in paths], f"folder{level + 1}" if len(levels) > 1 else "their folders"


def _chosen_level(levels: list[list[str]], chosen: str) -> int:
    match = LEVEL.fullmatch(chosen)
    if not match or not 1 <= int(match[1]) <= len(levels):
        raise GalaxyVoteError(f"There is no {chosen}: the pictures are {len(levels)} folders deep.")
    return int(match[1]) - 1


def _only_level(levels: list[list[str]], model_task: Task | None) -> int:
    fitting = _possible_levels(levels, model_task)
    if len(fitting) > 1:
        readings = " or ".join(f"{abbreviate(levels[level])} (--label-column folder{level + 1})" for level in fitting)
        raise GalaxyVoteError(f"The classes could be {readings}. Choose one, or give a table with --labels.")
    return fitting[0]
