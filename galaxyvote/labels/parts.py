"""Which galaxies their owner set aside to validate or to test, by a folder, a shard's name or a column."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from galaxyvote import filenames
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.sources import Cutout
from galaxyvote.sources.stacks import Stack
from galaxyvote.tables import Table, cells

_PARTS = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "valset", "validationset"), "validation"),
    **dict.fromkeys(("test", "tests", "testing", "testset", "holdout", "heldout"), "test"),
}
_SPLIT_HEADINGS = ("split", "partition")

# Words in a folder's name that say nothing about its galaxies.
_EMPTY_WORDS = """all batch chunk cutout cutouts data dataset files fits galaxies image images img imgs jpeg jpg part
pics pictures png rev set shard split tif tiff"""


def says_nothing(name: str) -> bool:
    """Such as images, or part_3."""
    words = [word for word in filenames.words(name) if not word.isdecimal()]
    return bool(words) and set(words) <= set(_EMPTY_WORDS.split())


@lru_cache(maxsize=4096)
def named_by_folder(name: str) -> str | None:
    """The part that a name such as test, Testing or images_test stands for. test_tube stands for none."""
    words = [word for word in filenames.words(name) if not (says_nothing(word) or word.isdecimal())]
    return _PARTS.get("".join(words))


def _named_by_place(cutout: Cutout) -> str:
    named = [named_by_folder(folder) for folder in cutout.folders]
    if isinstance(cutout.store, Stack):
        named += _named_by_file(cutout.store.stem)
    return next(filter(None, reversed(named)), "")


@lru_cache(maxsize=4096)
def _named_by_file(stem: str) -> list[str | None]:
    return [_PARTS.get(word) for word in filenames.words(stem)]


def split_columns(table: Table) -> list[str]:
    """Those that are called so, or that hold only words such as train and test, or are flags such as is_test."""
    sample = table.head(200)

    def is_split(heading: str) -> bool:
        values = set(sample.text(heading).str.lower()) - {""}
        if heading.lower() in _SPLIT_HEADINGS:
            return True
        if _flagged_part(heading) and values <= {*cells.TRUE, *cells.FALSE}:
            # Most rows are "valid" in a flag of quality, and few in a flag of validation.
            return (
                "valid" not in filenames.words(heading) or table.text(heading).str.lower().isin(cells.TRUE).mean() < 0.5
            )
        return values <= set(_PARTS) and bool(values - {"valid"})

    return list(filter(is_split, table.headings))


def _flagged_part(heading: str) -> str | None:
    return _PARTS.get("".join(word for word in filenames.words(heading) if word not in ("is", "in")))


def _named_by_column(table: Table, column: str) -> np.ndarray:
    values = table.text(column).str.lower()
    if (part := _flagged_part(column)) and values.isin([*cells.TRUE, *cells.FALSE, ""]).all():
        return np.where(values.isin(cells.TRUE), part, "test" if part == "train" else "")
    table.reject(
        ~values.isin([*_PARTS, ""]), [column], "not train, validation or test. Correct it, or rename the column"
    )
    return values.map(_PARTS).fillna("").to_numpy(str)


def of(cutouts: Sequence[Cutout], table: Table | None) -> np.ndarray:
    """(n,) "train", "validation" or "test". `table` has a row for each cutout."""
    parts = np.array([_named_by_place(cutout) for cutout in cutouts], "U10")
    columns = split_columns(table) if table else []
    held_out_flags = [column for column in columns if _flagged_part(column) in ("validation", "test")]
    for column in [it for it in columns if not (held_out_flags and _flagged_part(it) == "train")]:
        assert table
        stated = _named_by_column(table, column)
        clashing = (stated != parts) & (stated != "") & np.isin(parts, ["validation", "test"])
        if clashing.any():  # a column may well divide a train/ folder further
            clash = abbreviate(cutouts[row].origin for row in np.flatnonzero(clashing).tolist())
            raise GalaxyVoteError(f"The column {column} of {table.origin} contradicts the split given for {clash}.")
        parts = np.where(stated == "", parts, stated)
    return np.where(parts == "", "train", parts)
