"""Fine-tuning on real labels, beside a linear model on DINOv2's features and a fine-tuned ImageNet ResNet-18.

Each is a whole process, from its start to its answers for the test folder, and chooses on the training folder alone.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import galaxyvote
from benchmarks.measure import new_folder, python
from galaxyvote import labels, tables
from galaxyvote.labels import Dataset, LabelOptions
from galaxyvote.tasks import samples

DRAWS = 5
METHODS = ("galaxyvote", "DINOv2", "ResNet-18")


@dataclass(frozen=True)
class Case:
    folder: str
    per_class: int | None = None  # labels, if not all
    number: str | None = None  # the column, if it is not classes

    @property
    def options(self) -> list[str]:
        return ["--label-column", self.number, "--task", "numbers"] if self.number else []

    def find(self, path: Path) -> Dataset:
        return labels.find(path, LabelOptions(label_column=self.number, task="numbers" if self.number else None))


CASES = {
    "rings": Case("rings"),
    "rings-20": Case("rings", 10),
    "rings-60": Case("rings", 30),
    "efigi": Case("efigi", number="T"),
    "galaxy10": Case("galaxy10"),
    "galaxy10-100": Case("galaxy10", 10),
}


def write_labels(case: Case, train: Dataset, draw: int, path: Path) -> Path:
    table = pd.DataFrame({"GalaxyID": train.ids})
    if case.number:
        table[case.number] = train.targets[:, 0]
    else:
        table["class"] = np.array(train.task.columns)[train.targets.argmax(axis=1)]
    tables.write(path, table.groupby("class").sample(case.per_class, random_state=draw) if case.per_class else table)
    return path


def run(method: str, case: Case, folder: Path, table: Path) -> tuple[float, pd.DataFrame]:
    name, answers = f"{table.stem}-{method}", table.with_name(f"{table.stem}-{method}-said.csv")
    given = ["--labels", table, *case.options]
    if method == "galaxyvote":
        given += ["--data", folder / "train", "--out", table.parent, "--name", name]
        seconds = python(name, "galaxyvote", "finetune", *given).seconds
        predict = ["predict", folder / "test", "--model", table.parent / f"checkpoints/{name}.h5", "-o", answers]
        seconds += python(f"{name} predicting", "galaxyvote", *predict).seconds
    else:
        seconds = python(name, "benchmarks.peers", method, folder / "train", folder / "test", answers, *given).seconds
    return seconds, pd.read_csv(answers, dtype={"GalaxyID": str}, index_col=0)


def scored(test: Dataset, said: pd.DataFrame) -> dict[str, float]:
    task, said = test.task, said.loc[test.ids]
    predictions = said[list(task.columns)].to_numpy()
    if len(task.columns) == 2:
        return {"score": samples.mean_auc(test.targets, predictions)}
    found = {"score": task.score(test.targets, predictions)}
    if (low := f"{task.columns[0]}_low") in said:
        found["in the intervals"] = np.mean(abs(test.targets - predictions)[:, 0] <= predictions[:, 0] - said[low])
    return found


def main(data: Path, out: Path, cases: list[str], methods: list[str]) -> None:
    out, rows = new_folder(out), []
    for name in cases:
        case = CASES[name]
        folder = data / case.folder
        train, test = case.find(folder / "train"), case.find(folder / "test")
        for draw in range(DRAWS if case.per_class else 1):
            table = write_labels(case, train, draw, out / f"{name}-{draw}.csv")
            for method in methods:
                seconds, said = run(method, case, folder, table)
                rows.append({"case": name, "method": method, "seconds": seconds, **scored(test, said)})
        print(pd.DataFrame(rows).query("case == @name").groupby(["case", "method"]).mean().round(3), flush=True)
        if name == "rings":
            own = galaxyvote.load().predict(folder / "test").set_index("GalaxyID")["Class8.1"][test.ids]
            print(f"The shipped model's Class8.1, with no labels: {samples.auc(test.targets[:, 1] > 0, own):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with rings/, efigi/ and galaxy10/, each with train/ and test/")
    parser.add_argument("--out", type=Path, default=Path("logs/own-labels"))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    main(**vars(parser.parse_args()))
