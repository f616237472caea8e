"""What a run takes besides its recipe: the data, the split, and where it happens."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from galaxyvote.images.preprocessing import Stretch
from galaxyvote.labels import LabelOptions
from galaxyvote.recipe import Changes
from galaxyvote.recipe.settings import Rules


@dataclass(frozen=True)
class TrainOptions(LabelOptions):
    data: Any = "data"  # a source
    bands: str | None = None
    stretch: Stretch | None = None
    limit: int | None = None
    validation_ids: Path | None = None
    fair_ids: Path | None = None  # the galaxies that are a fair draw, if the others were selected
    unlabelled: Any = None  # a source
    teacher: Path | list[Path] | None = None
    name: str | None = None
    out: Path = Path()
    cache_dir: Path | None = None
    device: str = "auto"

    def rules(self) -> Rules:
        name = "run" if self.name is None else self.name
        return [
            (self.limit is None or self.limit >= 1, "The limit must be at least 1."),
            (
                Path(name).name == name and name[:1] not in ("", "."),
                f"The name {name!r} is not a plain file name. For a folder, use --out.",
            ),
        ]

    @property
    def teachers(self) -> list[Path]:
        return [self.teacher] if isinstance(self.teacher, Path) else self.teacher or []

    def count(self, galaxies: int) -> int:
        """How many of `galaxies` the limit leaves."""
        return min(galaxies, self.limit or galaxies)

    @classmethod
    def separate(cls, settings: dict[str, Any]) -> tuple[Self, Changes]:
        """The options among `settings`, and the rest, which change the recipe. The task belongs to both."""
        names = cls().values().keys()
        given = {name: value for name, value in settings.items() if name in names and value is not None}
        changes: Any = {name: value for name, value in settings.items() if name not in names}
        if "task" in given:
            changes["task"] = given["task"]
        if given.get("task") == "either":
            del given["task"]
        return cls().checked(**given), changes
