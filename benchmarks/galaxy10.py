"""Ten classes from few galaxies, over three seeds: from scratch, and an ImageNet ResNet-18."""

import argparse
import json
from pathlib import Path

import pandas as pd

from benchmarks.measure import new_folder, python

SEEDS = (0, 1, 2)
OURS = {
    "study": "train galaxy10",
    "equivariant": "train equivariant --width 16 --epochs 40",
}
RESNET_SEARCH = [(96, 1e-3), (96, 4e-3)]  # size and rate, chosen on the first seed's validation set
RESNET_EPOCHS = 25


def main(data: Path, out: Path) -> None:
    out, rows = new_folder(out), []
    for seed in SEEDS:
        for name, command in OURS.items():
            run = f"{name}-{seed}"
            options = ["--data", data, "--out", out, "--name", run, "--seed", seed]
            seconds = python(run, "galaxyvote", *command.split(), *options).seconds
            scores = json.loads((out / "logs" / run / "result.json").read_text())["scores"]
            rows.append({"model": name, "seed": seed, "seconds": seconds, **scores})

    def resnet(size: int, rate: float, seed: int) -> dict[str, object]:
        options = [
            "--size",
            size,
            "--rate",
            rate,
            "--epochs",
            RESNET_EPOCHS,
            "--seed",
            seed,
            "--weights",
            out / "last.pt",
        ]
        measured = python(f"resnet-{size}-{rate}-{seed}", "benchmarks.resnet", "train", data, *options)
        return {
            "model": f"ResNet-18, {size} px, {rate}",
            "seed": seed,
            "seconds": measured.seconds,
            **json.loads(measured.printed),
        }

    searched = pd.DataFrame(resnet(size, rate, SEEDS[0]) for size, rate in RESNET_SEARCH)
    print("The ResNet's search:", searched.set_index("model")["validation"].round(3).to_dict())
    size, rate = RESNET_SEARCH[searched["validation"].argmax()]
    rows += [resnet(size, rate, seed) for seed in SEEDS]
    table = pd.DataFrame(rows)[["model", "seconds", "validation", "test", "test_one_view"]]
    each = table.groupby("model", sort=False)
    print(each.mean().assign(seeds=each["test"].agg(list)).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="class folders in train/ and test/")
    parser.add_argument("--out", type=Path, default=Path("logs/galaxy10"))
    main(**vars(parser.parse_args()))
