"""Predict how Galaxy Zoo's volunteers would describe a galaxy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from galaxyvote.errors import GalaxyVoteError

if TYPE_CHECKING:
    from galaxyvote.api import Model, Result, experiment, finetune, load, train

__all__ = ["GalaxyVoteError", "Model", "Result", "experiment", "finetune", "load", "train"]


def __getattr__(name: str) -> Any:  # so that `galaxyvote --help` need not wait for pandas
    if name in __all__:
        return getattr(import_module("galaxyvote.api"), name)
    raise AttributeError(f"module 'galaxyvote' has no attribute {name!r}")
