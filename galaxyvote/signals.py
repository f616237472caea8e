"""Stopping at a safe point when the scheduler or the user asks."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from galaxyvote.errors import Interrupted

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1") if hasattr(signal, name)]


@contextmanager
def deferred() -> Iterator[Callable[[], None]]:
    """Hold back the signals that stop a job. Yields a function that raises `Interrupted` if one has come."""
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            raise Interrupted(received[0])

    stops = STOPS if threading.current_thread() is threading.main_thread() else []
    before = {stop: signal.signal(stop, lambda number, _: received.append(number)) for stop in stops}
    try:
        yield stop_if_signalled
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
    stop_if_signalled()
