"""Work on several cores. Threads are mostly enough: OpenCV, zlib and numpy release the interpreter's lock."""

import atexit
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from galaxyvote import signals

MOST_PROCESSES = 16  # each takes 200 MB or more
IDLE_SECONDS = 10  # after which one ends
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),  # with these two, glibc keeps a picture's memory for the next
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
_STARTING = threading.Lock()

# For many small products. BLAS's threads spin as they wait for each other: 60 times slower beside another job.
on_one_thread = threadpool_limits.wrap(1, "blas")


def cores() -> int:
    """How many cores this job may use, which on a cluster is fewer than the node has."""
    return os.process_cpu_count() or 1


def ahead[Item, Result](work: Callable[[Item], Result], items: Iterable[Item], lead: int = 1) -> Generator[Result]:
    """`map(work, items)` on all cores: in order, and only `lead` results and one a core ahead of the reader.

    Import Keras and scikit-learn before this starts or after it has ended. They change the environment, and a
    thread that reads it at that moment, as libjpeg does, can crash.
    """
    workers = cores()
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers + lead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_another_process[Result](work: Callable[..., Result], *arguments: Any) -> Result:
    """For work that holds the interpreter's lock. Unlike Python's pools, loky never runs the user's script again."""
    import loky

    with _STARTING:
        pool = _processes()
    try:
        return pool.submit(work, *arguments).result()
    except loky.BrokenProcessPool as error:  # the system killed one
        _processes.cache_clear()
        raise MemoryError from error


@cache
def _processes() -> Executor:
    """One pool for all threads. loky's reusable one would be another for each."""
    import loky

    atexit.register(_processes.cache_clear)  # a pool that outlives its modules prints a traceback
    return loky.ProcessPoolExecutor(
        min(cores(), MOST_PROCESSES), timeout=IDLE_SECONDS, initializer=_leave_stopping_to_the_parent, env=_ENVIRONMENT
    )


def _leave_stopping_to_the_parent() -> None:
    for stop in signals.STOPS:
        signal.signal(stop, signal.SIG_IGN)
