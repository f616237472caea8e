"""The docs' examples run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/training.md", "docs/predicting.md", "docs/checkpoints.md"]


@pytest.fixture
def working_folder(votes, trained, tmp_path, monkeypatch):
    """What the examples assume: Kaggle's files in data/, a folder of one's own, its labels, and a run."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(votes, "data")
    for folder in ("my_galaxies", "data/images_test_rev1", "checkpoints"):
        Path(folder).mkdir()
    for number in range(12):
        shutil.copy(votes / f"images/{9000000 + number}.jpg", f"my_galaxies/{100000 + number}.jpg")
    shutil.copy("my_galaxies/100008.jpg", "data/images_test_rev1")
    pd.DataFrame({"GalaxyID": range(100000, 100012), "class": ["ring", "other"] * 6}).to_csv("labels.csv", index=False)
    shutil.copy(trained("equivariant").checkpoint, "checkpoints/RUN.h5")


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, working_folder, command):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for line in re.sub(r"python train_(\w+)\.py", r"galaxyvote train \1", block).splitlines():
            if line.startswith("galaxyvote "):
                status, _, messages = command(*shlex.split(line, comments=True)[1:])
                assert status == 0, f"{line}: {messages}"
