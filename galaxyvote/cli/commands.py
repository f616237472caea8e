"""One function for each command. It takes the options that were given, and returns the exit status."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from galaxyvote import api, tables
from galaxyvote.datasets import kaggle
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.images import flags
from galaxyvote.inference import outputs, stream
from galaxyvote.inference import shards as sharding
from galaxyvote.inference.job import Form
from galaxyvote.progress import note
from galaxyvote.tables import writing

SOME_FAILED = 3


def train(**given: Any) -> int:
    print(api.train(**given))
    return 0


def finetune(data: list[Path], **given: Any) -> int:
    print(api.finetune(data[0] if len(data) == 1 else data, **given))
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
    return _similar(**given) if {"like", "unusual"} & set(given) else _tabulate("features", **given)


def _tabulate(
    form: Form,
    images: list[Path],
    model: Sequence[Path] = (),
    device: str = "auto",
    output: Path | None = None,
    shard: str | None = None,
    max_failed: int = 0,
    **options: Any,
) -> int:
    if shard and not output:
        raise GalaxyVoteError("--shard needs -o FILE.")
    if {"count", "cache_dir"} & set(options):
        raise GalaxyVoteError("--count and --cache-dir need --like ID or --unusual.")
    if output:
        writing.require_format(output)
    as_written = output is None or output.suffix.lower() == ".csv"
    part = sharding.Shard.parse(shard) if shard else None
    job = api.load(*model, device=device).job(images, form, as_written=as_written, **options)
    outcome = stream.write(job, output, part) if output else stream.show(job, sys.stdout.buffer)
    if output:
        note(f"Wrote {outcome.galaxies:,} galaxies to {output}.")
    if outcome.reframed:
        note(f"{outcome.reframed:,} were rescaled toward the trained size; --save-inputs shows how.")
    flags.note(outcome.flagged)
    return _status(outcome.failed, max_failed, outcome.examples)


def _similar(
    images: list[Path],
    model: Sequence[Path] = (),
    device: str = "auto",
    output: Path | None = None,
    **given: Any,
) -> int:
    if {"shard", "max_failed"} & set(given):
        raise GalaxyVoteError("A search compares all the galaxies at once, without --shard or --max-failed.")
    if output:
        outputs.require_replaceable(output, images)
    loaded = api.load(*model, device=device)
    table = loaded.unusual(images, **given) if given.pop("unusual", False) else loaded.similar(images, **given)
    if output:
        tables.write(output, table)
    else:
        writing.write_csv(sys.stdout.buffer, [writing.from_pandas(table)])
    return 0


def explore(
    images: list[Path],
    model: Sequence[Path] = (),
    device: str = "auto",
    labels: Path = Path("explored_labels.csv"),
    label_column: str | None = None,
    port: int = 0,
    cache_dir: Path | None = None,
    **reading: Any,
) -> int:
    from galaxyvote.explore import opening

    loaded = api.load(*model, device=device)
    opening.explore(loaded.job(images, "catalogue", **reading), labels, label_column, port, cache_dir, reading)
    return 0


def _status(failed: int, max_failed: int, examples: Sequence[str] = ()) -> int:
    if failed:
        note("\n".join([*examples, f"{failed:,} got no answer; the table's problem column gives each reason."]))
    return SOME_FAILED if failed > max_failed else 0


def evaluate(images: list[Path], model: Sequence[Path] = (), device: str = "auto", **given: Any) -> int:
    evaluation = api.load(*model, device=device).evaluate(images, **given)
    print(evaluation)
    if evaluation.problems:
        note(f"Left out {len(evaluation.problems):,}: {abbreviate(evaluation.problems)}.")
    return SOME_FAILED if evaluation.problems else 0


def merge(shards: list[Path], output: Path, max_failed: int = 0) -> int:
    failed = sharding.merge(shards, output)
    note(f"Wrote {output}.")
    return _status(failed, max_failed)


def report(subjects: list[Path], output: Path = Path("report.html"), **options: Any) -> int:
    from galaxyvote.report import page, subject

    if output.suffix.lower() not in (".html", ".htm"):
        raise GalaxyVoteError(f"The report is a web page; name a file that ends in .html, not {output}.")
    page.write(output, subject.read(subjects, subject.ReportOptions(**options)))
    print(output)
    return 0


def check(device: str = "auto") -> int:
    from galaxyvote.check import report

    passed = True
    for good, line in report(device):
        print(line, flush=True)
        passed &= good
    print("PASS" if passed else "FAIL")
    return 0 if passed else 1


def download(name: str, data: Path = Path("data"), mirror: str | None = None) -> int:
    from galaxyvote.datasets.download import DATA_SETS, fetch

    if name == "kaggle":
        print(f"Kaggle needs your login. Run this, and leave the zip as it is:\n{kaggle.COMMAND} -p {data}")
        return 0
    for remote in DATA_SETS[name]:
        print(fetch(remote, data, mirror))
    return 0
