"""A run's files, and the rules that keep one run from overwriting another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from galaxyvote import files
from galaxyvote.data import tables
from galaxyvote.errors import GalaxyVoteError

FORMAT = 1


@dataclass(frozen=True)
class Result:
    """A finished run. `scores` has the figures in `summary`, by name."""

    checkpoint: Path
    logs: Path
    scores: dict[str, float]
    summary: str

    def __str__(self) -> str:
        return f"{self.summary}\nCheckpoint: {self.checkpoint}\nLogs: {self.logs}"


@dataclass(frozen=True)
class Run:
    out: Path
    name: str

    @property
    def checkpoint(self) -> Path:
        return self.out / "checkpoints" / f"{self.name}.h5"

    @property
    def logs(self) -> Path:
        return self.out / "logs" / self.name

    @property
    def state(self) -> Path:
        return self.logs / "resume.npz"

    @property
    def source(self) -> Path:
        """Where the run's galaxies were when it began."""
        return Path(_read_json(self.logs / "settings.json")["source"])

    @classmethod
    def at(cls, path: Path) -> Self:
        """The run whose checkpoint or folder of logs is `path`."""
        path = path.resolve()
        return cls(path.parent.parent, path.name if path.is_dir() else path.stem)

    @contextmanager
    def claimed(self, settings: dict[str, Any], source: Path, wait: bool = False) -> Iterator[None]:
        """Hold the run for this process. It must be new, or have begun with the same `settings`."""
        refusal = f"Another process is training {self.name}. Wait, or give another --name."
        with files.locked(self.logs, refusal, wait):
            self._require_same(settings, source)
            for path in (self.checkpoint, self.state, self.logs / "history.csv"):
                files.remove_drafts(path)
            yield

    def _require_same(self, settings: dict[str, Any], source: Path) -> None:
        path = self.logs / "settings.json"
        begun = self.checkpoint.exists() or self.state.exists() or (self.logs / "history.csv").exists()
        if not begun:
            files.write(path, json.dumps({"format": FORMAT, "source": str(source.resolve()), **settings}, indent=2))
            return
        if not path.exists():
            raise GalaxyVoteError(f"A run called {self.name} exists, without its {path}. Give another --name.")
        stored = _read_json(path)
        differences = [
            f"{key} differ" if part == "data" else f"{key} was {before}, now {now}"
            for part in settings
            for key in stored[part] | settings[part]
            if (before := stored[part].get(key, "the default")) != (now := settings[part].get(key, "the default"))
        ]
        if differences:
            raise GalaxyVoteError(
                f"The run {self.name} exists with other settings or data: {'; '.join(differences)}.\n"
                "Give another --name, or repeat its own command to continue it."
            )

    def result(self) -> Result | None:
        """What the run ended with, if it has ended."""
        if not (path := self.logs / "result.json").exists():
            return None
        if not self.checkpoint.exists():
            raise GalaxyVoteError(f"{self.name} has finished, but {self.checkpoint} is gone. Give another --name.")
        return Result(self.checkpoint, self.logs, **_read_json(path))

    def scored(self, part: str) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The ids, predictions and targets of the "validation" or "test" galaxies."""
        table = tables.read(self.logs / f"{part}.csv")
        predictions, targets = np.hsplit(table.numbers(list(table.rows.columns[1:])), 2)
        return table.ids(), predictions, targets

    def finish(self, scores: dict[str, float], summary: str) -> Result:
        files.write(self.logs / "result.json", json.dumps({"scores": scores, "summary": summary}, indent=2))
        self.state.unlink(missing_ok=True)
        return Result(self.checkpoint, self.logs, scores, summary)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise GalaxyVoteError(f"{path} is damaged. Restore it, or give another --name.") from None
