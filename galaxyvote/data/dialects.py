"""CSV as spreadsheets and people write it: any delimiter, titles, comments, empty rows and index columns."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd

from galaxyvote.errors import GalaxyVoteError, some

GUARD = r"^'([-+=@])"  # the apostrophe that keeps a spreadsheet from running text


def parse(origin: str, text: str) -> tuple[pd.DataFrame, str]:
    """The rows as text, indexed as a spreadsheet numbers them, and the delimiter."""
    lines = list(islice(io.StringIO(text[: 2**20], newline=None), 60))
    _, delimiter, skipped, headings = max((_layout(lines, d) for d in "\t;,"), key=lambda layout: layout[0])
    if not headings:
        raise GalaxyVoteError(f"{origin} has no rows.")
    rows = pd.read_csv(
        io.StringIO(text, newline=None),
        sep=delimiter,
        header=None,
        skiprows=skipped,
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).iloc[1:]
    headings = [re.sub(GUARD, r"\1", heading.strip().removeprefix("#").strip()) for heading in headings]
    if twice := [heading for heading, count in Counter(headings).items() if heading and count > 1]:
        raise GalaxyVoteError(f"{origin} has two columns called {some(twice)}. Remove one.")
    rows = rows.set_axis(headings, axis=1).set_axis(rows.index + skipped + 1)
    named = [bool(heading) and not heading.startswith("Unnamed: ") for heading in headings]  # not an index
    rows = rows.loc[:, named]
    filled = np.any([rows[column].str.strip() != "" for column in rows], axis=0)
    return rows[filled], delimiter


def _layout(lines: list[str], delimiter: str) -> tuple[tuple[bool, int], str, int, list[str]]:
    """How well `delimiter` fits, and with it, the number of lines above the header and the header."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, start = [], 0
    for cells in reader:
        if filled := sum(bool(cell.strip()) for cell in cells):
            records.append((start, cells, filled))
        start = reader.line_num
    widths = Counter(len(cells) for _, cells, _ in records)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    fullest = max((filled for _, _, filled in records), default=0)
    for start, cells, filled in records:  # a title has fewer cells than a header, or empty ones
        comment = cells[0].startswith("#") and len(cells) != width
        if len(cells) >= width and 2 * filled > fullest and not comment:
            return (width > 1, -start), delimiter, start, cells
    return (False, -len(lines)), delimiter, 0, []
