"""Finding the galaxies that look most like some examples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from galaxyvote import progress
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.inference.job import Job


def most_similar(job: Job, like: Sequence[str], count: int) -> pd.DataFrame:
    """The `count` nearest to the galaxies `like`, by the mean cosine of their features."""
    ids = pd.Index([cutout.id for cutout in job.cutouts])
    examples = ids.get_indexer(pd.Index(like))
    if not like or count < 1:
        raise GalaxyVoteError("Give a galaxy to compare with, and a count of 1 or more.")
    if unknown := [name for name, row in zip(like, examples, strict=True) if row < 0]:
        raise GalaxyVoteError(f"No galaxy has the id {abbreviate(unknown)}. The first is {ids[0]}.")
    answers = job.all_answers()
    for row in examples:
        if answers.problems[row]:
            raise GalaxyVoteError(f"{ids[row]} cannot be compared: {answers.problems[row]}.")
    if failed := [f"{ids[row]}: {answers.problems[row]}" for row in np.flatnonzero(answers.problems != "")]:
        progress.note(f"Left out {len(failed):,}: {abbreviate(failed)}.")
    directions = answers.values / np.linalg.norm(answers.values, axis=1, keepdims=True)
    table = pd.DataFrame({"GalaxyID": ids, "similarity": directions @ directions[examples].mean(axis=0)})
    return table.drop(examples).dropna().nlargest(count, "similarity").reset_index(drop=True)
