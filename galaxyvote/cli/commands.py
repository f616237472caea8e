"""One function for each command. It takes the options that were given, and returns the exit status."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from galaxyvote import api
from galaxyvote.data import dataset
from galaxyvote.data import output as tables
from galaxyvote.errors import GalaxyVoteError, some
from galaxyvote.inference import shards as sharding
from galaxyvote.inference import stream
from galaxyvote.inference.job import Form
from galaxyvote.progress import note

SOME_FAILED = 3


def train(**given: Any) -> int:
    print(api.train(**given))
    return 0


def finetune(**given: Any) -> int:
    print(api.finetune(**given))
    return 0


def experiment(**given: Any) -> int:
    if found := api.experiment(**given):
        print(found)
    else:
        note("This shard has finished. When all have, repeat the command without --shard for the table.")
    return 0


def predict(catalogue: bool = False, **given: Any) -> int:
    return _tabulate("catalogue" if catalogue else "plain", **given)


def embed(**given: Any) -> int:
    return _similar(**given) if "like" in given else _tabulate("features", **given)


def _tabulate(
    form: Form,
    images: list[Path],
    model: Sequence[Path] = (),
    device: str = "auto",
    output: Path | None = None,
    shard: str | None = None,
    max_failed: int = 0,
    count: int | None = None,
    **looking: Any,
) -> int:
    if (shard and not output) or count is not None:
        raise GalaxyVoteError("--shard needs -o FILE." if shard else "--count needs --like ID.")
    if output:
        _require_new(output, images)
    part = sharding.Shard.parse(shard) if shard else None
    job = api.load(*model, device=device).job(images, form, **looking)
    outcome = stream.write(job, output, part) if output else stream.show(job, sys.stdout.buffer)
    if output:
        note(f"Wrote {outcome.galaxies:,} galaxies to {output}.")
    if outcome.reframed:
        note(f"{outcome.reframed:,} were rescaled toward the trained size; --save-inputs shows how.")
    return _status(outcome.failed, max_failed, outcome.examples)


def _require_new(output: Path, inputs: list[Path]) -> None:
    tables.require_format(output)
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise GalaxyVoteError(f"{output} is also an input. Give the output another name.")


def _similar(
    images: list[Path],
    model: Sequence[Path] = (),
    device: str = "auto",
    output: Path | None = None,
    **given: Any,
) -> int:
    if {"shard", "max_failed"} & set(given):
        raise GalaxyVoteError("--like compares all the galaxies at once, without --shard or --max-failed.")
    if output:
        _require_new(output, images)
    table = api.load(*model, device=device).similar(images, **given)
    if output:
        tables.write(output, table)
    else:
        tables.write_csv(sys.stdout.buffer, [table])
    return 0


def _status(failed: int, max_failed: int, examples: Sequence[str] = ()) -> int:
    if failed:
        note("\n".join([*examples, f"{failed:,} got no answer; the table's problem column gives each reason."]))
    return SOME_FAILED if failed > max_failed else 0


def evaluate(images: list[Path], model: Sequence[Path] = (), device: str = "auto", **given: Any) -> int:
    evaluation = api.load(*model, device=device).evaluate(images, **given)
    print(evaluation)
    if evaluation.problems:
        note(f"Left out {len(evaluation.problems):,}: {some(evaluation.problems)}.")
    return SOME_FAILED if evaluation.problems else 0


def merge(shards: list[Path], output: Path, max_failed: int = 0) -> int:
    failed = sharding.merge(shards, output)
    note(f"Wrote {output}.")
    return _status(failed, max_failed)


def report(
    subjects: list[Path],
    output: Path = Path("report.html"),
    images: list[Path] | None = None,
    model: Path | None = None,
    bands: str | None = None,
    **labelling: Any,
) -> int:
    from galaxyvote.report import page, subject

    if output.suffix.lower() not in (".html", ".htm"):
        raise GalaxyVoteError(f"The report is a web page; name a file that ends in .html, not {output}.")
    page.write(output, [subject.read(it, images, dataset.Labelling(**labelling), model, bands) for it in subjects])
    print(output)
    return 0


def download(name: str, data: Path = Path("data"), mirror: str | None = None) -> int:
    from galaxyvote.data.download import DATA_SETS, fetch

    if name == "kaggle":
        print(f"Kaggle needs your login. Run this, and leave the zip as it is:\n{dataset.KAGGLE_COMMAND} -p {data}")
        return 0
    for remote in DATA_SETS[name]:
        print(fetch(remote, data, mirror))
    return 0
