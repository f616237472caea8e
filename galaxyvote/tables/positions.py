"""A table's RA and Dec, in degrees or sexagesimal."""

import re

import numpy as np

from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.tables import cells
from galaxyvote.tables.table import Table

# A heading is a word for the coordinate, with perhaps an equinox and a unit, such as _RAJ2000 or "Dec (deg)".
_HEADING = r"(?:target|obj|coord)?(?:{})\.?\(?(?:j?2000|icrs)?\)?[(\[]?(deg|degrees|hms|dms|h|hours|rad)?[)\]]?"
_RA, _DEC = (
    re.compile(_HEADING.format(words)) for words in ("ra|rightascension|alpha(?=j)", "dec?|declination|delta(?=j)")
)
_SEPARATED = r"\d[:hd°\s]+\d"
_SEXAGESIMAL = (
    r"^(?P<sign>[-+]?)\s*(?P<whole>\d+)\s*(?P<mark>[:hd°\s])\s*(?P<minutes>\d+(?:\.\d*)?)"
    "(?:\\s*[:m'\N{PRIME}\\s]\\s*(?P<seconds>\\d+(?:\\.\\d*)?))?\\s*[ms'\"\N{PRIME}]*$"
)
_DEGREES_IN = {"h": 15, "hours": 15, "hourangle": 15, "rad": 180 / np.pi}


def columns(table: Table) -> list[str]:
    """Those that hold a coordinate."""
    return [it for it in table.headings if _RA.fullmatch(cells.plain(it)) or _DEC.fullmatch(cells.plain(it))]


def find(table: Table) -> tuple[str, str] | None:
    """The columns of RA and Dec. Of several, those with the plainest headings."""
    ras, decs = ([it for it in columns(table) if pattern.fullmatch(cells.plain(it))] for pattern in (_RA, _DEC))
    return (min(ras, key=len), min(decs, key=len)) if ras and decs else None


def require(table: Table) -> tuple[str, str]:
    if found := find(table):
        return found
    raise GalaxyVoteError(f"{table.origin} has no columns called ra and dec. It has {abbreviate(table.headings, 6)}.")


def read(table: Table) -> np.ndarray:
    """(rows, 2) degrees; NaN where a cell is empty."""
    ra, dec = require(table)
    degrees = np.column_stack([_degrees(table, ra, _RA), _degrees(table, dec, _DEC)])
    table.reject(abs(degrees) > [360, 90], [ra, dec], "which is not on the sky")
    return degrees


def is_in_degrees(table: Table, column: str) -> bool:
    return table.unit(column) not in _DEGREES_IN and not table.number_text(column).str.contains(_SEPARATED).any()


def _degrees(table: Table, column: str, heading: re.Pattern[str]) -> np.ndarray:
    text = table.number_text(column)
    parts = text[text.str.contains(_SEPARATED, na=False)].str.extract(_SEXAGESIMAL).reindex(text.index)
    whole, minutes, seconds = parts[["whole", "minutes", "seconds"]].astype(float).to_numpy().T
    in_hours = (heading is _RA) & ~parts["mark"].isin(["d", "°"]).to_numpy()
    table.reject((minutes >= 60) | (seconds > 60), [column], "which has over 60 minutes or seconds")
    table.reject(in_hours & (whole >= 24), [column], "which is over 24 hours; mark degrees with a d, as in 313d08m54s")
    sexagesimal = (whole + minutes / 60 + np.nan_to_num(seconds) / 3600) * np.where(in_hours, 15, 1)
    degrees = np.where(parts["sign"] == "-", -sexagesimal, sexagesimal)

    named = heading.fullmatch(cells.plain(column))
    unit = table.unit(column) or (named and named[1]) or ""
    decimal = np.flatnonzero(np.isnan(whole))
    degrees[decimal] = table.take(decimal).numbers([column])[:, 0] * _DEGREES_IN.get(unit, 1)
    return degrees
