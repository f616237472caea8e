"""The named recipes. Each stands once, in its train_NAME.py, which is read only when that recipe is to train."""

from pathlib import Path
from typing import TYPE_CHECKING

from galaxyvote.errors import GalaxyVoteError

if TYPE_CHECKING:
    from galaxyvote.recipe import Recipe

NAMES = ("convnet", "densenet", "galaxy10", "equivariant")
FOLDER = Path(__file__).parents[1]  # the scripts lie beside the package, in a checkout and once installed


def presets(name: str) -> dict[str, Recipe]:
    import runpy

    if name not in NAMES:
        raise GalaxyVoteError(f"There is no recipe {name!r}; choose from {', '.join(NAMES)}.")
    path = FOLDER / f"train_{name}.py"
    try:
        script = runpy.run_path(str(path))
    except Exception as error:  # whatever an edit got wrong
        raise GalaxyVoteError(f"{path} has an error: {error}. `python {path.name}` shows where.") from error
    return script.get("PRESETS") or {"default": script["RECIPE"]}


def recipe(name: str, preset: str = "default") -> Recipe:
    found = presets(name)
    if preset not in found:
        raise GalaxyVoteError(f"{name} has no preset {preset!r}; choose from {', '.join(found)}.")
    return found[preset]
