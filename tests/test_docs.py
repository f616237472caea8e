"""The docs' examples run as written."""

import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import galaxyvote
from galaxyvote import checkpoint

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


def test_the_steps_of_change_the_network_each_make_a_new_run(votes, tmp_path):
    for name in ("galaxyvote", "models", "train_convnet.py"):
        copy = shutil.copytree if name == "galaxyvote" else partial(shutil.copy, follow_symlinks=False)
        copy(ROOT / name, tmp_path / name)
    (tmp_path / "data").symlink_to(votes)
    (tmp_path / "train_densenet.py").write_text("a typing error")

    def run(command):
        line = re.sub(
            "^(python )?(galaxyvote)?", lambda it: f"{sys.executable} {'-m galaxyvote' * bool(it[2])}", command
        )
        ran = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert ran.returncode == 0 and "already finished" not in ran.stderr, ran.stderr

    page = (ROOT / "docs/change-the-network.md").read_text()
    for before, language, block in re.findall(r"(.*?)```(sh|diff|python)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            for command in block.splitlines():
                run(command)
        elif language == "python":
            run(f"python -c {shlex.quote(block)}")
        else:
            path = tmp_path / re.findall(r"`(\S+\.py)`", before)[-1]
            old, new = ("".join(it[1:] for it in block.splitlines(True) if it[0] != other) for other in "+-")
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new))

    checkpoints = sorted(tmp_path.glob("checkpoints/*.h5"), key=lambda path: path.stat().st_mtime)
    plain, activated, rescaled, _ = map(checkpoint.load_network, checkpoints)
    assert len(activated.layers) == len(plain.layers) + 19
    assert rescaled.get_layer("scale").arguments == {"x2": 128.0}
    run("galaxyvote predict --help")  # whatever is wrong with a script

    tuned = galaxyvote.finetune(votes, model=checkpoints[1], out=tmp_path, epochs=1, folds=0)  # without the edit
    assert len(checkpoint.load_network(tuned.checkpoint).layers) == len(activated.layers)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, working_folder, command):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for line in re.sub(r"python train_(\w+)\.py", r"galaxyvote train \1", block).splitlines():
            if line.startswith("galaxyvote ") and " explore " not in line:  # which serves until it is stopped
                status, _, messages = command(*shlex.split(line, comments=True)[1:])
                assert status == 0, f"{line}: {messages}"
