"""A survey split over jobs, and put together again. Each shard's table has a record beside it, FILE.json."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from galaxyvote import files, progress
from galaxyvote.data import output, tables
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.inference.job import Job


@dataclass(frozen=True)
class Shard:
    number: int  # from 1
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise GalaxyVoteError(f"The shard is {text!r}; give I/N, with I from 1 to N.")
        return cls(int(match[1]), int(match[2]))

    def rows(self, galaxies: int) -> range:
        if galaxies < self.count:
            raise GalaxyVoteError(f"{galaxies} galaxies are too few for {self.count} shards.")
        return range((self.number - 1) * galaxies // self.count, self.number * galaxies // self.count)


def _record_of(table: Path) -> Path:
    return table.with_name(f"{table.name}.json")


def record(table: Path, shard: Shard, job: Job, failed: int) -> None:
    shared = {
        "number of shards": shard.count,
        "model": job.ensemble.sha256,
        "settings": f"{job.form} {job.settings}",
        "galaxies": files.digest("\n".join(cutout.id for cutout in job.cutouts)),
    }
    described = {"shard": shard.number, "failed": failed, "sha256": files.sha256(table), "shared": shared}
    files.write(_record_of(table), json.dumps(described, indent=2))


def _read_record(table: Path) -> dict[str, Any]:
    try:
        described = json.loads(_record_of(table).read_bytes())
    except (OSError, ValueError):
        raise GalaxyVoteError(f"{table} is not a finished shard: it has no {_record_of(table).name}.") from None
    if described["sha256"] != files.sha256(table):
        raise GalaxyVoteError(f"{table} has changed since it was predicted. Predict that shard again.")
    return described


def merge(paths: Sequence[Path], target: Path) -> int:
    """Write the table that one unsharded job would have. Returns how many of its galaxies have no answer."""
    output.require_format(target)
    records = {path: _read_record(path) for path in paths if path.suffix != ".json"}
    if not records:
        raise GalaxyVoteError("Name the shards' tables.")
    first, shared = next((path, it["shared"]) for path, it in records.items())
    for path, it in records.items():
        if differing := [name for name in shared if it["shared"][name] != shared[name]]:
            raise GalaxyVoteError(f"{path} and {first} differ in their {some(differing)}, so they cannot be merged.")
        if path.suffix != target.suffix or path.resolve() == target.resolve():
            raise GalaxyVoteError(f"Merge {path} into a new file of its own format.")
    numbered = {it["shard"]: path for path, it in records.items()}
    numbers = range(1, shared["number of shards"] + 1)
    if missing := [number for number in numbers if number not in numbered]:
        raise GalaxyVoteError(f"Shard {some(missing, 10)} of {len(numbers)} is missing. Predict it, then merge.")
    failed = sum(records[path]["failed"] for path in numbered.values())

    def read(number: int) -> pd.DataFrame:
        rows = tables.read(numbered[number]).rows
        return rows.assign(problem="") if failed and "problem" not in rows else rows

    output.write_parts(target, map(read, progress.each("Merging", numbers, " shards", len(numbers))))
    return failed
