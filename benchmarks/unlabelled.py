"""What unlabelled pictures add: 1,000 labels alone, and with the other galaxies as --unlabelled, for each seed."""

import argparse
from pathlib import Path

import pandas as pd

import galaxyvote
from benchmarks.measure import new_folder
from galaxyvote import labels
from galaxyvote.training import splits
from shipped_model.galaxies import is_fair

LABELS = 1000


def main(data: Path, test: Path | None, out: Path, seeds: list[int], preset: str) -> None:
    out, rows = new_folder(out), []
    found = labels.find(data)
    assert found.table
    for seed in seeds:
        fair = [row for row in splits.shuffled(found.ids, seed) if is_fair(found.ids[row])]
        chosen = found.table.data.take(fair[:LABELS])
        row = {}
        for name, unlabelled in {"labels alone": None, "with unlabelled": data}.items():
            result = galaxyvote.train(
                preset=preset, data=data, labels=chosen, unlabelled=unlabelled, seed=seed, out=out
            )
            model = galaxyvote.load(result.checkpoint)
            row[name] = model.evaluate(test).score.value if test else result.scores["validation"]
        rows.append(row)
    table = pd.DataFrame(rows, seeds)
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(4))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("test", type=Path, nargs="?", help="(default: score the validation galaxies)")
    parser.add_argument("--out", type=Path, default=Path("logs/unlabelled"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--preset", default="default")
    main(**vars(parser.parse_args()))
