import errno
import fcntl
import json
import socket

import pytest

from galaxyvote import GalaxyVoteError, locks


@pytest.fixture(autouse=True)
def no_flock(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    monkeypatch.setenv("PATH", "")


def test_without_flock_a_live_owner_still_keeps_others_out(tmp_path):
    with locks.locked(tmp_path, ""), pytest.raises(GalaxyVoteError, match="Busy"), locks.locked(tmp_path, "Busy"):
        pass
    assert not (tmp_path / ".owner").exists()


@pytest.mark.parametrize(
    ("owner", "gone"),
    [
        ({"host": "another node", "process": 1, "job": "7", "restart": None}, True),
        ({"host": socket.gethostname(), "process": 2**22 + 1, "job": None, "restart": None}, True),
        ({"host": "another node", "process": 1, "job": "8", "restart": None}, False),
    ],
)
def test_a_killed_jobs_lock_does_not_block_its_requeue(owner, gone, tmp_path):
    (tmp_path / ".owner").write_text(json.dumps(owner))
    try:
        with locks.locked(tmp_path, "Busy"):
            assert gone
    except GalaxyVoteError as error:
        assert not gone and "delete" in str(error)
