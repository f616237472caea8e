"""The errors that are the user's to fix. The command prints them without a traceback."""

from collections.abc import Iterable
from signal import Signals


class GalaxyVoteError(Exception):
    """Bad input or surroundings. The message names the cause and, where there is one, the remedy."""


class Unreadable(GalaxyVoteError):
    """A galaxy's file cannot be read or decoded."""


class Unusable(GalaxyVoteError):
    """A picture decodes, but does not show a galaxy to judge."""


class Diverged(GalaxyVoteError):
    """The loss is not finite, or has exploded."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the work. What was finished is on disk, and the same command continues it."""

    def __init__(self, signal: int) -> None:
        super().__init__(f"Stopped by {Signals(signal).name}. What was finished is saved; the same command continues.")


def abbreviate(items: Iterable[object], shown: int = 3) -> str:
    """The first few items, and a count of the rest, for a message."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 file" or "1,200 files"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
