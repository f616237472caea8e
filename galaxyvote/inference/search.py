"""`embed --like` and `embed --unusual`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote import progress
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.similarity import Neighbourhood, directions, highest


def most_similar(
    neighbourhood: Neighbourhood, like: Sequence[Any], count: int, embed: Callable[[Any], Answers]
) -> pd.DataFrame:
    """Each of `like` is a galaxy's id, or else a picture, which `embed` is given."""
    rows = rows_of(neighbourhood.ids, like)
    examples = [neighbourhood.directions[rows[rows >= 0]]]
    if lacking := [name for name, row in zip(like, rows, strict=True) if row >= 0 and not neighbourhood.known[row]]:
        raise GalaxyVoteError(f"{abbreviate(lacking)} cannot be compared, since it got no answer.")
    examples += [directions_of(embed(picture)) for picture, row in zip(like, rows, strict=True) if row < 0]
    if len({found.shape[1] for found in examples}) > 1:
        raise GalaxyVoteError("These features are another model's. Give its --model, to compare a picture with them.")
    scores = neighbourhood.similarity(np.vstack(examples))
    scores[rows[rows >= 0]] = np.nan
    return _best(neighbourhood, "similarity", scores, count)


def most_unusual(neighbourhood: Neighbourhood, count: int) -> pd.DataFrame:
    return _best(neighbourhood, "unusualness", neighbourhood.unusualness, count)


def rows_of(ids: pd.Index, like: Sequence[Any]) -> np.ndarray:
    """Each example's row, or -1 for a picture from outside."""
    if not len(like):
        raise GalaxyVoteError("Give a galaxy to compare with.")
    names = [str(it) if isinstance(it, str | int | np.integer) else None for it in like]
    rows = ids.get_indexer(pd.Index(names, dtype=object))
    if unknown := [name for name, row in zip(names, rows, strict=True) if name and row < 0 and not Path(name).exists()]:
        raise GalaxyVoteError(
            f"No galaxy has the id {abbreviate(unknown)}, and no file that name. The first is {ids[0]}."
        )
    return rows


def directions_of(answers: Answers) -> np.ndarray:
    for problem in filter(None, answers.problems):
        raise GalaxyVoteError(f"That picture cannot be compared: {problem}.")
    return directions(answers.features)


def _best(neighbourhood: Neighbourhood, heading: str, scores: np.ndarray, count: int) -> pd.DataFrame:
    if len(failed := neighbourhood.ids[~neighbourhood.known]):
        progress.note(f"Left out {len(failed):,} that got no answer: {abbreviate(failed)}.")
    rows = highest(scores, count)
    return pd.DataFrame({"GalaxyID": neighbourhood.ids[rows].astype("str"), heading: scores[rows]}).dropna()
