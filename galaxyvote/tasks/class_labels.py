"""A column of classes, told from numbers, from marks for "unknown" and from slips of the keyboard."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.tables import Table, cells

MOST_NUMBERED = 20  # more distinct whole numbers than this may be a measurement
_KEEP = "or pass --task classes to keep it as a class"


def names_in(table: Table, column: str, stated: bool, among_pictures: bool) -> pd.Series:
    """Each row's class; "" for a galaxy that has no label.

    If the user has `stated` that they are classes, whatever could be one is. In a file that holds the pictures
    too, -1 is the usual mark for no label.
    """
    names = table.text(column).str.normalize("NFC")  # macOS stores an accent apart from its letter
    empty = names.str.lower().isin(cells.EMPTY) | names.str.fullmatch(r"-9{2,}([.,]9+)?")
    numeric = names.str.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
    if among_pictures or not (numeric | empty).all():
        empty |= names == "-1"
    names = names.mask(empty, "")
    table.reject(names.str.fullmatch(r"b'.*'|b\".*\""), [column], "Python's notation for bytes; decode it to text")
    if stated:
        return names

    whole = names.str.fullmatch(r"[-+]?\d+")
    cause = f"a number rather than a class. Pass --task numbers to learn measurements, {_KEEP}"
    table.reject(numeric & ~whole & ~empty, [column], cause)
    distinct = set(names) - {""}
    if (whole | empty).all():
        scale = {int(name) for name in distinct}
        marks = [mark for mark in (-1, -9, 99, 999, 9999) if mark - 1 not in scale]  # unlike -1 in -3, -2, -1, 0
        table.reject(names.isin(map(str, marks)), [column], f"which may mean unknown. Empty such cells, {_KEEP}")
    else:
        table.reject(names.str.fullmatch(r"-9|9{2,}|None"), [column], f"which may mean unknown. Empty it, {_KEEP}")
    if len(distinct) > MOST_NUMBERED and ((whole | empty).all() or 2 * len(distinct) > (~empty).sum()):
        raise GalaxyVoteError(
            f"{table.origin}: {column} has {len(distinct):,} different values in {(~empty).sum():,} rows, like a "
            "measurement or a name. Pass --task numbers or --task classes, or choose another --label-column."
        )
    if clash := misspelt(names.unique()):
        table.reject(
            names == clash[1], [column], f"which an earlier row spells {clash[0]!r}. Use one spelling, {_KEEP}"
        )
    return names


def misspelt(names: Iterable[str]) -> tuple[str, str] | None:
    """The first two names that differ only in case, spacing or stray punctuation."""
    first: dict[str, str] = {}
    for name in names:
        letters = re.sub(r"""[\s_*'"]|(?<=\D)-(?=.)|[.,;:!]+$""", "", normalize("NFKC", name).casefold())
        if first.setdefault(letters, name) != name:
            return first[letters], name
    return None


def with_known_names(names: pd.Series, known: Iterable[str]) -> np.ndarray:
    """Numbered classes under the names that their file gives them."""
    return names.replace({str(number): name for number, name in enumerate(known)}).to_numpy()
