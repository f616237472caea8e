"""Progress goes to standard error, so that standard output holds results alone."""

import sys
from collections.abc import Iterable
from functools import cache

from tqdm import tqdm


class Bar(tqdm):
    monitor_interval = 0  # no thread of its own, which would outlive the work


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@cache
def note_once(message: str) -> None:
    note(message)


def bar(description: str, total: int, unit: str = " galaxies", log_every: float | None = None) -> Bar:
    """A progress bar. In a job's log file it is drawn once in `log_every` seconds: by default, 2 to 60 by size."""
    seconds = 0.2 if sys.stderr.isatty() else log_every or min(max(total / 5000, 2), 60)
    return Bar(desc=description, total=total, unit=unit, leave=False, delay=seconds, mininterval=seconds)


def each[Item](description: str, items: Iterable[Item], unit: str, total: int = 0) -> Iterable[Item]:
    """`items`, counted off on a bar."""
    with bar(description, total, unit) as shown:
        for item in items:
            yield item
            shown.update()
