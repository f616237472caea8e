"""Fixtures: small simulated samples, and a tiny finished run of each recipe."""

import functools
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import settings

import galaxyvote
from galaxyvote import cli
from galaxyvote.demo import simulate
from tests.tiny import TINY

os.environ.setdefault("GALAXYVOTE_PRECISION", "float32")  # so that tolerances do not depend on the processor
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder that all the test processes see."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def votes(shared):
    """120 simulated galaxies in images/, and solutions.csv."""
    with FileLock(shared / "votes.lock"):
        if not (shared / "votes").exists():
            simulate.write_sample(shared / "votes", 120, side=64)
    return shared / "votes"


@pytest.fixture(scope="session")
def unseen(shared):
    """120 others, under the ids from 8000000, on which no fixture trains."""
    with FileLock(shared / "unseen.lock"):
        if not (shared / "unseen").exists():
            simulate.write_sample(shared / "unseen", 120, side=64, seed=1, first_id=8_000_000)
    return shared / "unseen"


@pytest.fixture(scope="session")
def classes(shared, votes):
    """The same galaxies in train/ and test/, in a folder for each class."""
    with FileLock(shared / "classes.lock"):
        if not (shared / "classes").exists():
            for row, galaxy in enumerate(pd.read_csv(votes / "solutions.csv").itertuples(index=False)):
                folder = (
                    shared / "classes" / ("test" if row < 30 else "train") / ("smooth" if galaxy[1] > 0.5 else "disc")
                )
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(votes / "images" / f"{galaxy[0]}.jpg", folder)
    return shared / "classes"


@pytest.fixture(scope="session")
def trained(shared, votes, classes):
    """trained(recipe) gives the result of a tiny run, which is made once."""

    @functools.cache
    def run(recipe):
        with FileLock(shared / f"{recipe}.lock"):
            data = classes if recipe == "galaxy10" else votes
            return galaxyvote.train(recipe, data=data, out=shared, name=recipe, **TINY[recipe])

    return run


@pytest.fixture(scope="session")
def model(trained):
    return galaxyvote.load(trained("equivariant").checkpoint)


@pytest.fixture(scope="session")
def shipped():
    return galaxyvote.load()


@pytest.fixture
def picture():
    return simulate.galaxy(np.random.default_rng(5), 160)[0]


@pytest.fixture
def copied(votes, tmp_path):
    """A copy of the simulated sample, to damage."""
    return Path(shutil.copytree(votes, tmp_path / "galaxies"))


@pytest.fixture(scope="session")
def real():
    if "GALAXYVOTE_TEST_DATA" not in os.environ:
        pytest.skip("GALAXYVOTE_TEST_DATA names no folder of real galaxies")
    return Path(os.environ["GALAXYVOTE_TEST_DATA"])


@pytest.fixture
def command(capfd, monkeypatch):
    """command("predict", ...) runs in this process, and gives the exit status, the output and the messages."""
    for process_wide in ("signal.signal", "gc.freeze", "gc.set_threshold"):
        monkeypatch.setattr(process_wide, lambda *_: None)

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main([str(argument) for argument in arguments])
        return ended.value.code, *capfd.readouterr()

    return run
