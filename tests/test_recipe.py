import json

import pytest

from galaxyvote import GalaxyVoteError, files
from galaxyvote.recipes import named
from galaxyvote.training.run import Run


def test_a_runs_name_follows_from_the_settings_of_format_1():
    """Otherwise the command of a stored run would start another, and not continue it."""
    assert files.digest(json.dumps(named("convnet").settings())) == "a19fcb607077f5fe"


@pytest.mark.parametrize(("before", "now"), [(True, False), (False, True)])
def test_a_setting_that_leaves_or_regains_its_default_is_another_run(before, now, tmp_path):
    run = Run(tmp_path, "a")
    with run.claimed({"recipe": named("convnet").changed(batch_norm=before).settings()}, tmp_path):
        run.state.touch()
    settings = {"recipe": named("convnet").changed(batch_norm=now).settings()}
    with pytest.raises(GalaxyVoteError, match="batch_norm was"), run.claimed(settings, tmp_path):
        pass
