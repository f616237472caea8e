"""Work on several cores. Threads are enough: OpenCV, zlib and numpy release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """How many cores this job may use, which on a cluster is fewer than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(work: Callable[[Item], Result], items: Iterable[Item], lead: int = 1) -> Generator[Result, None, None]:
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
