"""Whether the number of volunteers matters, on SIMULATED counts: 3 to 40 votes drawn from each galaxy's true fractions.

The same draws train once as counts and once as fractions. Both are scored on the test galaxies' true fractions.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import galaxyvote
from benchmarks.measure import new_folder
from galaxyvote import labels
from galaxyvote.tasks import campaigns
from galaxyvote.tasks.votes import GALAXY_ZOO

GALAXIES = 2000
SETTINGS: dict = {"preset": "quick", "size": 32, "crop": 0.302, "epochs": 20, "validation_split": 0}


def simulated_counts(scaled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The number of volunteers is as often between 3 and 11 as between 11 and 40."""
    voters = np.exp(rng.uniform(np.log(3), np.log(40), len(scaled))).round().astype(int)
    fractions, counts = GALAXY_ZOO.fractions(scaled.astype(float) + 1e-12), np.zeros(scaled.shape, int)
    for question, answers in zip(GALAXY_ZOO.questions, GALAXY_ZOO.membership.T > 0, strict=True):
        asked = counts[:, GALAXY_ZOO.names.index(question.after)] if question.after else voters
        counts[:, answers] = rng.multinomial(asked, fractions[:, answers])
    return counts


def main(data: Path, test: Path, out: Path) -> None:
    out, found, rows = new_folder(out), labels.find(data), []
    forms = {form.values: form.headings for form in campaigns.packaged()["gz2"].forms}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        some, row = found.take(rng.permutation(len(found.ids))[:GALAXIES]), {}
        counts = simulated_counts(some.targets, rng)
        for name, values in {"counts": counts, "fractions": GALAXY_ZOO.fractions(counts)}.items():
            table = pd.DataFrame(values, columns=forms[name]).assign(GalaxyID=some.ids)  # type: ignore[index]
            result = galaxyvote.train(data=data, labels=table, seed=seed, out=out, name=f"{name}-{seed}", **SETTINGS)
            row[name] = galaxyvote.load(result.checkpoint).evaluate(test).score.value
        rows.append(row)
    print(pd.concat([pd.DataFrame(rows), pd.DataFrame(rows).mean().to_frame("mean").T]).round(4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--out", type=Path, default=Path("logs/vote-totals"))
    main(**vars(parser.parse_args()))
