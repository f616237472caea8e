import pandas as pd
import pytest

from galaxyvote.explore import server
from galaxyvote.explore.browser import Browser
from galaxyvote.explore.label_file import LabelFile
from galaxyvote.inference.survey import Survey

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="session")
def survey(model, unseen, tmp_path_factory):
    """120 galaxies and a missing one. An id and a column of their catalogue look like markup."""
    paths = [*sorted((unseen / "images").iterdir()), unseen / "gone.jpg"]
    names = [MARKUP, *(path.stem for path in paths[1:])]
    table = pd.DataFrame(
        {"name": names, "file": list(map(str, paths)), "z": range(121), MARKUP: ["a", "b", "c"] * 40 + [""]}
    )
    return Survey.of(model.job(table, "catalogue"), tmp_path_factory.mktemp("features"))


@pytest.fixture
def label_file(survey):
    """label_file(path) is a new server's hold on that file."""
    return lambda path, column=None: LabelFile(path, survey.job.cutouts, survey.neighbourhood.ids, column, None)


@pytest.fixture
def app(survey, label_file, tmp_path):
    return server.application(Browser(survey, label_file(tmp_path / "labels.csv")), "secret", "galaxyvote finetune")
