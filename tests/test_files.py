import subprocess
import sys

from galaxyvote import files

KILLED = """
import os, pathlib, sys
from galaxyvote import files
with files.atomic(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_a_killed_writers_draft_is_removed_and_a_live_ones_is_kept(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed.csv"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with files.atomic(tmp_path / "live.csv") as draft:
        draft.write_text("whole")
        files.require_writable(tmp_path)  # as merging, caching and every other writer does first
    assert [path.name for path in tmp_path.iterdir()] == ["live.csv"]
