"""Delimited text as people and programs save it: spreadsheets, pandas, TOPCAT, VizieR and CasJobs."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from galaxyvote import progress
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.tables import cells
from galaxyvote.tables.table import Table

LINES = 60  # after the opening comments, the lines from which the layout is told
_RULE = re.compile(r"[-+=|;,:\s]*--[-+=|;,:\s]*")  # under the headings of VizieR's and TOPCAT's tables
_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|average|mean)\W*", re.IGNORECASE)
_KNOWN_HEADINGS = {
    cells.plain(heading) for heading in (*cells.ID_HEADINGS, "class", "label", "file", "filename", "path", "ra")
}


@dataclass(frozen=True)
class Layout:
    delimiter: str  # a space stands for any run of them
    header_line: int  # counting from 0
    headings: list[str]


def parse(origin: str, text: str) -> Table:
    lines = _opening_lines(text)
    layout = _layout(lines)
    if layout is None:
        raise GalaxyVoteError(f"{origin} has no rows.")
    spaced = layout.delimiter == " "
    if spaced:  # a comment's words would count as cells
        text = re.sub(r"(?m)^[ \t]*#.*$", "", text)
    first_line = layout.header_line + 1 + sum(heading.count("\n") for heading in layout.headings)
    rows = pd.read_csv(
        io.StringIO("\n" + text, newline=None),  # with a line above, so that row numbers count from 1
        sep=r"\s+" if spaced else layout.delimiter,
        names=range(len(layout.headings) + 1),  # one more, to see a row that is too long
        index_col=False,
        skiprows=first_line + 1,
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).fillna("")
    rows = _without_furniture(origin, rows.set_axis(np.arange(len(rows)) + layout.header_line + 2))
    if (overflow := rows.pop(len(layout.headings)).str.strip() != "").any():
        raise GalaxyVoteError(f"{origin}, row {overflow.idxmax()}: it has more cells than there are headings.")
    if spaced and len(layout.headings) > 1:
        _require_full_rows(origin, text, rows, len(layout.headings))
    rows, units = _without_rules(origin, rows, lines[first_line : first_line + 3])

    fields, columns = [], []
    for index, heading in enumerate(layout.headings):
        heading = re.sub(cells.GUARD, r"\1", heading.strip())
        if not heading or heading.startswith("Unnamed: "):
            if rows[index].str.fullmatch(r"\d*").all():  # an index, or nothing
                continue
            heading = f"column_{index + 1}"
        fields.append(pa.field(heading, pa.large_string(), metadata={"unit": units[index]} if units[index] else None))
        columns.append(pa.array(rows[index], pa.large_string()))
    data = pa.table(columns, pa.schema(fields))
    return Table(origin, data, rows.index.to_numpy(), untyped=True, decimal_commas=layout.delimiter in ";\t")


def _opening_lines(text: str) -> list[str]:
    lines = list(islice(io.StringIO(text[: 2**22], newline=None), 10_000))
    comments = next((number for number, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    return lines[: comments + LINES]


def _layout(lines: list[str]) -> Layout | None:
    """The delimiter that gives several columns from the earliest line, or else one column."""
    layouts = [layout for delimiter in ",;\t|" if (layout := _layout_with(lines, delimiter))]
    if several := [layout for layout in layouts if len(layout.headings) > 1]:
        return min(several, key=lambda layout: layout.header_line)
    if layouts and cells.plain(layouts[0].headings[0]) in _KNOWN_HEADINGS:  # one column, whose cells may have spaces
        return layouts[0]
    spaced = _layout_with([line.strip() + "\n" for line in lines], " ")
    return spaced if spaced and len(spaced.headings) > 1 else next(iter(layouts), None)


def _layout_with(lines: list[str], delimiter: str) -> Layout | None:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records: dict[int, list[str]] = {}  # by the line on which each starts
    start = 0
    for record in reader:
        if _filled(record) and not _RULE.fullmatch(lines[start]):
            records[start] = record
        start = reader.line_num
    data = {start: record for start, record in records.items() if not record[0].startswith("#")}
    widths = Counter(map(len, data.values()))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    fullest = max(map(_filled, data.values()), default=0)
    # A title has fewer cells than a header, or empty ones. Between spaces, it may have more.
    full = [start for start, record in data.items() if len(record) >= width and 2 * _filled(record) > fullest]
    if not (full := [start for start in full if delimiter != " " or len(data[start]) == width]):
        return None
    above = max((start for start in records if start < full[0]), default=None)
    if above is not None and above not in data and not _KNOWN_HEADINGS & set(map(cells.plain, data[full[0]])):
        [commented] = csv.reader([lines[above].lstrip("# \t").rstrip("\n")], delimiter=delimiter, skipinitialspace=True)
        if len(commented) == len(data[full[0]]):
            return Layout(delimiter, above, commented)
    return Layout(delimiter, full[0], data[full[0]])


def _filled(record: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in record)


def _without_furniture(origin: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Less its empty rows, its comments, and a spreadsheet's totals at its foot."""
    first = rows[0].str.strip()
    suspects = rows[(first == "") | first.str.startswith(("#", "```"))]
    empty = np.all([suspects[column].str.strip() == "" for column in rows.columns[1:]], axis=0)
    if empty.any():
        rows = rows.drop(suspects.index[empty])
    while len(rows) and _SUMMARY.fullmatch(name := next(cell for cell in rows.iloc[-1].str.strip() if cell)):
        progress.note(f"Left out row {rows.index[-1]} of {origin}: {name} is not a galaxy.")
        rows = rows[:-1]
    return rows


def _require_full_rows(origin: str, text: str, rows: pd.DataFrame, width: int) -> None:
    """Between spaces, a missing cell would shift the others."""
    lines = text.splitlines()
    for number in rows.index[rows[width - 1] == ""]:
        if not lines[number - 1].rstrip().endswith('""'):
            raise GalaxyVoteError(f'{origin}, row {number}: it has too few cells. Write "" for an empty one.')


def _without_rules(origin: str, rows: pd.DataFrame, next_lines: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The data under a line of dashes, and the units that VizieR writes above that line."""
    units = [""] * len(rows.columns)
    if not any(_RULE.fullmatch(line) for line in next_lines[:2]):
        return rows, units
    rows = rows.apply(lambda column: column.str.strip())
    ruled = np.flatnonzero(np.all([rows[column].str.fullmatch(r"[-+=:]*") for column in rows], axis=0))
    if len(ruled) > 1 and ruled[1] < len(rows) - 1:
        raise GalaxyVoteError(f"{origin} holds another table from row {rows.index[ruled[1]]}. Save each by itself.")
    if ruled[0] == 1:
        units = rows.iloc[0].tolist()
    return rows.iloc[ruled[0] + 1 : ruled[1] if len(ruled) > 1 else None], units
