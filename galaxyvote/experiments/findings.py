"""An experiment's table and plot."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from galaxyvote import files, tables
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.experiments.trials import Outcome
from galaxyvote.experiments.variation import Experiment

DECIMALS = 5


@dataclass(frozen=True)
class Findings:
    """`table` is what results.csv in `logs` holds: a row for each variation and measure."""

    question: str
    table: pd.DataFrame
    logs: Path

    def __str__(self) -> str:
        shown = self.table[["variation", "measure", "mean", "lowest", "highest", "baseline", "against_first"]]
        problems = self.table[self.table["problem"] != ""].drop_duplicates("variation")
        return "\n".join(
            [
                self.question,
                shown.dropna(subset="mean").to_string(index=False, float_format="%.4f"),
                *(f"{row.variation}: {row.problem}." for row in problems.itertuples()),
                f"Table: {self.logs / 'results.csv'}\nPlot: {self.logs / 'results.png'}",
            ]
        )


def write(experiment: Experiment, outcomes: list[Outcome], folder: Path) -> Findings:
    from galaxyvote import plots  # matplotlib is slow to import

    if not any(it.figures for it in outcomes):
        raise GalaxyVoteError(f"Every run of {experiment.name} diverged. Try a lower --learning-rate.")
    table = tabulate(outcomes)
    runs = [(it.variation, it.seed, str(it.logs or ""), it.problem) for it in outcomes]
    tables.write(folder / "runs.csv", pd.DataFrame(runs, columns=["variation", "seed", "logs", "problem"]))
    tables.write(folder / "results.csv", table)
    seeds = [column for column in table if column.startswith("seed_")]
    files.write(folder / "results.png", plots.png(plots.spread(experiment.question, table, seeds)))
    return Findings(experiment.question, table, folder)


def tabulate(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = []
    for variation, group in groupby(outcomes, lambda it: it.variation):
        seeds = list(group)
        problem = "; ".join(dict.fromkeys(it.problem for it in seeds if it.problem))
        first = next((it.figures for it in seeds if it.figures), None)
        for measure in first.values if first else [None]:
            each = {f"seed_{it.seed}": it.figures.values[measure] if it.figures and measure else np.nan for it in seeds}
            spread = pd.Series(each).agg({"mean": "mean", "std": "std", "lowest": "min", "highest": "max"})
            known = {"seeds": sum(bool(it.figures) for it in seeds), "baseline": first.baseline if first else np.nan}
            rows.append({"variation": variation, "measure": measure, **spread, **known, **each, "problem": problem})
    table = pd.DataFrame(rows)
    firsts = table[table["variation"] == outcomes[0].variation].set_index("measure")
    verdicts = [_verdict(row, firsts) for _, row in table.iterrows()]
    table.insert(table.columns.get_loc("baseline"), "against_first", verdicts)
    return table.round(DECIMALS)


def _verdict(row: pd.Series, firsts: pd.DataFrame) -> str:
    if not row["seeds"] or row["measure"] not in firsts.index or row["variation"] in firsts["variation"].values:
        return ""
    first = firsts.loc[row["measure"]]
    if min(row["seeds"], first["seeds"]) < 2:
        return "too few seeds to tell"
    if row["lowest"] > first["highest"]:
        return "higher"
    return "lower" if row["highest"] < first["lowest"] else "no detectable difference"
