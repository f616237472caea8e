"""Work in other processes."""

import os
import signal
import time

import pytest

from galaxyvote import parallel


def process_id(_):
    return parallel.in_another_process(lambda: time.sleep(0.05) or os.getpid())


def test_all_threads_share_one_process_for_each_core():
    assert len(set(parallel.ahead(process_id, range(30)))) <= parallel.cores()


def test_a_killed_process_is_a_memory_error_and_others_take_its_place():
    with pytest.raises(MemoryError):
        parallel.in_another_process(lambda: os.kill(os.getpid(), signal.SIGKILL))
    assert process_id(0) != os.getpid()
