"""A survey split over jobs, and put together again. Each shard's table has a record beside it, FILE.json."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from galaxyvote import files, progress, tables
from galaxyvote.errors import GalaxyVoteError, Unreadable, Unusable, abbreviate
from galaxyvote.images.preprocessing import Position
from galaxyvote.inference import outputs
from galaxyvote.inference.job import Job
from galaxyvote.sources import Cutout
from galaxyvote.tables import writing

SAMPLE = 32  # pictures whose content tells one survey from another with the same file names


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
    spread = np.unique(np.linspace(0, len(job.cutouts) - 1, SAMPLE).astype(int))
    described = {
        "shard": shard.number,
        "failed": failed,
        "sha256": files.sha256(table),
        "shared": shared,
        "pictures": [_content(job.cutouts[row]) for row in spread],
        "columns": job.sample_table().column_names,
    }
    files.write(_record_of(table), json.dumps(described, indent=2))


def _content(cutout: Cutout) -> str | None:
    try:
        raw = cutout.store.read(cutout.key)
    except Unreadable, Unusable:
        return None
    if isinstance(raw, Position):
        return files.digest(*(plane.values.tobytes() for planes, _ in raw.cut(np.nan).values() for plane in planes))
    return files.digest(*raw.values() if isinstance(raw, dict) else [raw if isinstance(raw, bytes) else raw.tobytes()])


def _differences(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    differing = [name for name in one["shared"] if one["shared"][name] != other["shared"][name]]
    pictures = zip(one.get("pictures", ()), other.get("pictures", ()), strict=False)
    if any(first and second and first != second for first, second in pictures):
        differing.append("pictures")
    if "columns" in one and "columns" in other and one["columns"] != other["columns"]:
        differing.append("columns")
    return differing


def _read_record(table: Path) -> dict[str, Any]:
    try:
        described = json.loads(_record_of(table).read_bytes())
    except OSError, ValueError:
        raise GalaxyVoteError(f"{table} is not a finished shard: it has no {_record_of(table).name}.") from None
    if described["sha256"] != files.sha256(table):
        raise GalaxyVoteError(f"{table} has changed since it was predicted. Predict that shard again.")
    return described


def merge(paths: Sequence[Path], target: Path) -> int:
    """Write the table that one unsharded job would have. Returns how many of its galaxies have no answer."""
    writing.require_format(target)
    records = {path: _read_record(path) for path in paths if path.suffix != ".json"}
    if not records:
        raise GalaxyVoteError("Name the shards' tables.")
    first, shared = next((path, it["shared"]) for path, it in records.items())
    for path, it in records.items():
        if differing := _differences(it, records[first]):
            raise GalaxyVoteError(
                f"{path} and {first} differ in their {abbreviate(differing)}, so they cannot be merged."
            )
        if path.suffix != target.suffix or path.resolve() == target.resolve():
            raise GalaxyVoteError(f"Merge {path} into a new file of its own format.")
    outputs.require_replaceable(target, [], answer_columns=tables.read(first).headings[1:])
    files.require_writable(target.parent)
    numbered = {it["shard"]: path for path, it in records.items()}
    numbers = range(1, shared["number of shards"] + 1)
    if missing := [number for number in numbers if number not in numbered]:
        raise GalaxyVoteError(f"Shard {abbreviate(missing, 10)} of {len(numbers)} is missing. Predict it, then merge.")
    failed = sum(records[path]["failed"] for path in numbered.values())

    def read(number: int) -> pa.Table:
        data = tables.read(numbered[number]).data
        if failed and "problem" not in data.column_names:
            return data.append_column("problem", pa.repeat("", len(data)))
        return data

    writing.write_parts(target, map(read, progress.each("Merging", numbers, " shards", len(numbers))))
    return failed
