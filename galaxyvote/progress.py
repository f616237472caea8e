"""Progress goes to standard error, so that standard output holds results alone."""

import sys

from tqdm import tqdm


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def bar(description: str, total: int, unit: str = " galaxies", initial: int = 0, log_every: float = 2) -> tqdm:
    """A progress bar. In a job's log file it is drawn only once in `log_every` seconds."""
    live = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        initial=initial,
        unit=unit,
        leave=False,
        delay=0.3 if live else log_every,
        mininterval=0.1 if live else log_every,
    )
