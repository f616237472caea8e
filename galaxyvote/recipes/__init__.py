"""The named recipes. Each module is a link to its train_*.py, so that the settings stand once."""

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe import Recipe
from galaxyvote.recipes import convnet, densenet, equivariant, galaxy10

RECIPES: dict[str, dict[str, Recipe]] = {
    "convnet": {"default": convnet.RECIPE},
    "densenet": {"default": densenet.RECIPE},
    "galaxy10": {"default": galaxy10.RECIPE},
    "equivariant": equivariant.PRESETS,
}


def named(name: str, preset: str = "default") -> Recipe:
    if name not in RECIPES:
        raise GalaxyVoteError(f"There is no recipe {name!r}; choose from {', '.join(RECIPES)}.")
    if preset not in RECIPES[name]:
        raise GalaxyVoteError(f"{name} has no preset {preset!r}; choose from {', '.join(RECIPES[name])}.")
    return RECIPES[name][preset]
