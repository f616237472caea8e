"""Finding an experiment by its name, or reading one from a file."""

import os
from pathlib import Path
from typing import Any

from galaxyvote import files
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.experiments import FILES, NAMES, mistakes
from galaxyvote.experiments.variation import Experiment, Variation


def find(name: str | os.PathLike[str]) -> Experiment:
    for experiment in (mistakes.ARGMAX, mistakes.PITFALLS):
        if name == experiment.name:
            return experiment
    path = FILES.get(str(name), Path(name))
    if not path.is_file():
        raise GalaxyVoteError(f"There is no experiment {name}; choose from {', '.join(NAMES)}, or name a TOML file.")
    shared = _settings(files.read_toml(path))
    question, listed = str(shared.pop("question", path.stem)), shared.pop("variations", None)
    if not (isinstance(listed, dict) and listed and all(isinstance(it, dict) for it in listed.values())):
        raise GalaxyVoteError(f"{path} needs [variations], each a line such as `wide = {{ width = 32 }}`.")
    return Experiment(path.stem, question, shared, [Variation(key, _settings(it)) for key, it in listed.items()])


def _settings(written: dict[str, Any]) -> dict[str, Any]:
    """learning-rate, as on the command line, is learning_rate."""
    return {name.replace("-", "_"): value for name, value in written.items()}
