"""What a run takes besides its recipe: the data, the split, and where it happens."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.settings import check_types


@dataclass(frozen=True)
class Options:
    data: Path = Path("data")
    labels: Path | None = None
    label_column: str | None = None
    tree: Path | None = None
    bands: str | None = None
    limit: int | None = None
    validation_split: float = 0.1
    validation_ids: Path | None = None
    fair_ids: Path | None = None  # the galaxies that are a fair draw, if the others were selected
    name: str | None = None
    out: Path = Path()
    cache_dir: Path | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        check_types(self)
        if not 0 <= self.validation_split < 1:
            raise GalaxyVoteError("The validation split must be at least 0 and below 1.")
        if self.name is not None and (Path(self.name).name != self.name or self.name[:1] in ("", ".")):
            raise GalaxyVoteError(f"The name {self.name!r} is not a plain file name. For a folder, use --out.")

    def count(self, galaxies: int) -> int:
        """How many of `galaxies` the limit leaves."""
        return min(galaxies, self.limit or galaxies)

    @classmethod
    def take_from(cls, settings: dict[str, Any]) -> Self:
        """Remove the options from `settings`, which leaves the recipe's."""
        given: dict[str, Any] = {}
        for field in fields(cls):
            if (value := settings.pop(field.name, None)) is not None:
                given[field.name] = Path(value) if field.type in (Path, Path | None) else value
        return cls(**given)
