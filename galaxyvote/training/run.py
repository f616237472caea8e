"""A run's files, and the rules that keep one run from overwriting another."""

import glob
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from galaxyvote import checkpoint, files, format_1, locks, tables
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe import Recipe, settings

FORMAT = 2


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
class RunSettings:
    """All that decides a run's outcome."""

    recipe: Recipe
    folds: int
    limit: int | None
    data: dict[str, str | None]  # digests of the pictures, labels, split, weights and starting weights
    network: str | None  # a digest of its layers

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "recipe": self.recipe.to_json()}

    def differences(self, now: RunSettings) -> list[str]:
        before, after = self._flat(), now._flat()
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        found = [f"{name} was {before.get(name)}, now {after.get(name)}" for name in changed]
        found += [f"{name} differ" for name in self.data | now.data if self.data.get(name) != now.data.get(name)]
        edited = not found and self.network not in (None, now.network)
        return ["the network's layers differ"] if edited else found

    def _flat(self) -> dict[str, Any]:
        recipe = _flattened(self.recipe.to_json())
        del recipe["task"], recipe["validation_split"]  # what they come to is in the digests of the data
        return {**recipe, "folds": self.folds, "limit": self.limit}


def _flattened(stored: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in stored.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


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
    def folds(self) -> Path:
        return self.logs / "folds"

    @property
    def taught(self) -> Path:
        return self.logs / "taught.npy"

    @classmethod
    def at(cls, path: Path) -> Self:
        """The run whose checkpoint or folder of logs is `path`."""
        path = path.resolve()
        return cls(path.parent.parent, path.name if path.is_dir() else path.stem)

    @classmethod
    def with_settings(cls, out: Path, prefix: str, wanted: RunSettings) -> Self:
        """The stored run that has these settings and a name of ours, or else a new one."""
        for path in sorted(out.glob(f"logs/{glob.escape(prefix)}-{'[0-9a-f]' * 8}/settings.json")):
            run = cls(out, path.parent.name)
            with suppress(GalaxyVoteError):  # a damaged run is no reason to refuse another
                if not run._differences(wanted):
                    return run
        return cls(out, f"{prefix}-{files.digest(json.dumps([wanted._flat(), wanted.data, wanted.network]))[:8]}")

    @classmethod
    def of_format_1(cls, out: Path, name: str | None, recipe: Recipe, starts: set[str | None]) -> Iterator[Self]:
        """The runs of that format which have this recipe and one of these starting weights.

        They had no fitted crop or output layer, and continue without.
        """
        for path in sorted(out.glob(f"logs/{glob.escape(name) if name else '*px-*'}/settings.json")):
            run = cls(out, path.parent.name)
            with suppress(GalaxyVoteError):
                stored = run.stored()
                if stored["format"] == 1 and stored["data"]["starting weights"] in starts:
                    own = settings.from_json(stored["recipe"])
                    if replace(own, task=recipe.task, validation_split=recipe.validation_split) == recipe:
                        yield run

    def stored(self) -> dict[str, Any]:
        """settings.json, in today's format."""
        stored = _read_json(self.logs / "settings.json")
        if stored["format"] > FORMAT:
            raise GalaxyVoteError(f"{self.logs} was written by a newer galaxyvote. Upgrade to read it.")
        return format_1.run_settings(stored) if stored["format"] == 1 else stored

    def _differences(self, wanted: RunSettings) -> list[str]:
        stored = self.stored()
        values = {name: stored[name] for name in vars(wanted)} | {"recipe": settings.from_json(stored["recipe"])}
        differences = RunSettings(**values).differences(wanted)
        if differences or values["network"] or not self.checkpoint.exists():
            return differences
        from galaxyvote.models import graphs

        values["network"] = graphs.digest(checkpoint.load_network(self.checkpoint))
        return RunSettings(**values).differences(wanted)

    @contextmanager
    def claimed(self, wanted: RunSettings, source: dict[str, Any], wait: bool = False) -> Iterator[None]:
        """Hold the run for this process. It must be new, or have begun with the same settings."""
        refusal = f"Another process is training {self.name}. Wait, or give another --name."
        with locks.locked(self.logs, refusal, wait):
            self._require_same(wanted, source)
            for path in (self.checkpoint, self.state, self.logs / "history.csv"):
                files.remove_drafts(path)
            yield

    def _require_same(self, wanted: RunSettings, source: dict[str, Any]) -> None:
        path = self.logs / "settings.json"
        traces = (self.checkpoint, self.state, self.logs / "history.csv", *self.folds.glob("*.npy"))
        if not any(trace.exists() for trace in traces):
            self.taught.unlink(missing_ok=True)  # it may be of other settings
            files.write(path, json.dumps({"format": FORMAT, **source, **wanted.to_json()}, indent=2))
        elif not path.exists():
            raise GalaxyVoteError(f"A run called {self.name} exists, without its {path}. Give another --name.")
        elif differences := self._differences(wanted):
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
        predictions, targets = np.hsplit(table.numbers(table.headings[1:]), 2)
        return table.text(table.headings[0]).tolist(), predictions, targets

    def finish(self, scores: dict[str, float], summary: str) -> Result:
        files.write(self.logs / "result.json", json.dumps({"scores": scores, "summary": summary}, indent=2))
        self.state.unlink(missing_ok=True)
        self.taught.unlink(missing_ok=True)
        return Result(self.checkpoint, self.logs, scores, summary)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except OSError, ValueError:
        raise GalaxyVoteError(f"{path} is missing or damaged. Restore it, or give another --name.") from None
