"""Finding the galaxies that look most like one."""

import numpy as np
import pandas as pd


def most_similar(embedded: pd.DataFrame, like: str, count: int) -> pd.DataFrame:
    """The `count` nearest to the galaxy `like`, by the cosine of their features, from a table of `embed`'s."""
    features = embedded.filter(like="feature_").to_numpy(np.float32)
    directions = features / np.linalg.norm(features, axis=1, keepdims=True)
    itself = (embedded["GalaxyID"] == like).to_numpy()
    table = pd.DataFrame({"GalaxyID": embedded["GalaxyID"], "similarity": directions @ directions[itself][0]})
    return table[~itself].dropna().nlargest(count, "similarity").reset_index(drop=True)
