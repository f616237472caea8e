"""Which files a command may write over: only tables that galaxyvote wrote, and never an input or labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from galaxyvote import filenames, tables
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.tables import Table, writing
from galaxyvote.tasks import KINDS

SAMPLE_BYTES = 2**20  # of a CSV file, which may be a whole survey's


def require_replaceable(output: Path, inputs: Iterable[Path], answer_columns: Sequence[str] = ()) -> None:
    """`answer_columns` are those about to be written, which for a user's own tree no other table would give away."""
    writing.require_format(output)
    inputs = [path for path in inputs if path.exists()]
    if filenames.names_labels(output.name):
        among_pictures = any(output.resolve().is_relative_to(path.resolve()) for path in inputs)
        if among_pictures or output.exists():
            raise GalaxyVoteError(
                f"{output} is, or would be taken for, a table of labels. Give the output another name."
            )
    if not output.is_file():
        return
    if any(map(output.samefile, inputs)):
        raise GalaxyVoteError(f"{output} is also an input. Give the output another name.")
    with output.open("rb") as file:
        content = file.read(SAMPLE_BYTES if output.suffix.lower() == ".csv" else -1)
    if len(content.split()) <= 1 and len(content) < 100:  # such as an empty temporary file
        return
    try:
        whole = len(content) == output.stat().st_size
        ours = is_ours(tables.parse(str(output), content if whole else content[: content.rfind(b"\n")]), answer_columns)
    except GalaxyVoteError:
        ours = False
    if not ours:
        raise GalaxyVoteError(
            f"{output} exists, and is not a table that galaxyvote wrote. Remove it, or give another name."
        )


def is_ours(table: Table, answer_columns: Sequence[str] = ()) -> bool:
    """Whether it is as predict or embed wrote it, with no column of the user's added at its end."""
    headings = [heading for heading in table.headings if heading != "problem"]
    if headings[:1] != ["GalaxyID"]:
        return False
    if headings[-2:] == ["model_sha256", "settings"] or headings[1:] in (["similarity"], ["unusualness"]):
        return True
    if len(headings) > 1 and headings[1:] == [f"feature_{index}" for index in range(len(headings) - 1)]:
        return True
    tasks = filter(None, (kind.of_predictions(table) for kind in KINDS.values()))
    layouts = [answer_columns, *(task.table(np.zeros((1, len(task.columns)))).columns for task in tasks)]
    known = any(headings[1:] == [name for name in layout if name != "problem"] for layout in layouts)
    return known and _holds_a_networks_numbers(table.head(1000), [name for name in headings[1:] if name != "class"])


def _holds_a_networks_numbers(table: Table, columns: list[str]) -> bool:
    """A table of true votes has the same headings. Its numbers are rounded, or else finer than a float32."""
    if not table.untyped:
        return all(table.data[column].type == pa.float32() for column in columns)
    values = table.numbers(columns[:2])
    values = values[np.isfinite(values) & ~np.isin(values, [0, 1])]
    single_precision = values.astype(np.float32).astype(str).astype(float) == values
    return bool(single_precision.all() and 2 * (values.round(6) != values).sum() >= len(values))
