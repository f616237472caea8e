"""`galaxyvote explore`, through its own interface: what 100 labels find, and its speed on a large survey."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

import galaxyvote
from benchmarks.measure import new_folder
from galaxyvote import labels
from galaxyvote.inference.ensemble import Answers
from galaxyvote.inference.survey import Survey

SOUGHT = {"rings": "Class8.1", "mergers": "Class8.6"}
FRACTION = 0.3  # of the volunteers
STARTS, EXAMPLES, LABELS, AT_A_TIME = 5, 3, 100, 10
Ask = Callable[..., Any]


@contextmanager
def served(source: Path, out: Path) -> Iterator[tuple[Ask, str, psutil.Process]]:
    options = [str(source), f"--labels={out}/labels.csv", f"--cache-dir={out}/features"]
    (out / "labels.csv").unlink(missing_ok=True)
    with subprocess.Popen([sys.executable, "-m", "galaxyvote", "explore", *options], stdout=-1, text=True) as server:
        assert server.stdout
        address = server.stdout.readline().strip()

        def ask(path: str, **body: Any) -> Any:
            return json.load(urlopen(address.replace("?", f"api/{path}?"), json.dumps(body).encode() if body else None))

        try:
            yield ask, address, psutil.Process(server.pid)
        finally:
            server.terminate()


def search(labelled: Path, out: Path) -> None:
    """The true votes are the labeller. The three examples count neither as found nor as left to find."""
    dataset = labels.find(labelled)
    votes = pd.DataFrame(dataset.targets, dataset.ids, dataset.task.columns)
    with served(labelled, out) as (ask, _, _):
        for name, column in SOUGHT.items():
            wanted, found = list(votes.index[votes[column] > FRACTION]), []
            for start in range(STARTS):
                (out / "labels.csv").unlink(missing_ok=True)
                for example in np.random.default_rng(start).permutation(wanted)[:EXAMPLES]:
                    ask("label", id=example, label="yes")
                seen = []
                for _ in range(LABELS // AT_A_TIME):
                    for galaxy in ask("view", order="likeliest", wanted="yes", count=AT_A_TIME)["galaxies"]:
                        seen.append(galaxy["id"] in wanted)
                        ask("label", id=galaxy["id"], label="yes" if seen[-1] else "no")
                found.append(sum(seen))
            others = len(wanted) - EXAMPLES
            print(
                f"{name}: {np.mean(found) / others:.1%} of the other {others}, in {LABELS} labels; each start: {found}"
            )


def large_survey(labelled: Path, count: int, out: Path) -> Path:
    """A catalogue that repeats the pictures, with their features already kept. Each repeat's are slightly changed."""
    model, rng = galaxyvote.load(), np.random.default_rng(0)
    paths = [str(Path(cutout.origin).resolve()) for cutout in labels.find(labelled).cutouts]
    small = model.job(paths, "features").all_answers()
    table = pd.DataFrame({"name": [f"g{row}" for row in range(count)], "file": np.resize(paths, count)})
    table.assign(redshift=rng.random(count)).to_parquet(out / "survey.parquet")

    def repeated(rows: range, *_: object) -> Answers:
        answers = small.take(np.array(rows) % len(paths))
        answers.features[:] *= 1 + 0.05 * rng.standard_normal(answers.features.shape, np.float32)
        return answers

    job = model.job(out / "survey.parquet", "catalogue")
    vars(job)["answers"] = repeated
    Survey.of(job, out / "features")
    return out / "survey.parquet"


def speed(labelled: Path, count: int, out: Path) -> dict[str, float]:
    def milliseconds(call: Callable[[int], object]) -> float:
        """The slowest of five."""
        times = []
        for number in range(5):
            began = time.perf_counter()
            call(number)
            times.append(1000 * (time.perf_counter() - began))
        return max(times)

    source, began = large_survey(labelled, count, out), time.perf_counter()
    with served(source, out) as (ask, address, server), sync_playwright() as playwright:
        row = {"start, s": time.perf_counter() - began}
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(address)
        page.locator(".card").first.wait_for()
        page.wait_for_function("() => [...document.images].slice(0, 30).every((image) => image.complete)")
        row["page with its pictures, s"] = time.perf_counter() - began
        page.close()
        for number in range(LABELS):
            ask("label", id=f"g{number}", label="no" if number % 5 else "yes")
        cuts = [{"column": "bar_yes", "low": 0.3}, {"column": "redshift", "high": 0.8}]
        calls: dict[str, Callable[[int], object]] = {
            "filter and sort": lambda _: ask("view", cuts=cuts, column="spiral_yes"),
            "search": lambda number: ask("view", order="similar", examples=[f"g{number}", "g7"]),
            "ranking": lambda _: ask("view", order="likeliest", wanted="yes"),
            "label": lambda number: ask("label", id=f"g{500 + number}", label="no"),
            "one galaxy": lambda number: ask(f"galaxy/{number}"),
        }
        row |= {f"{name}, ms": milliseconds(call) for name, call in calls.items()}
        status = Path(f"/proc/{server.pid}/status").read_text()
        return row | {"peak MB": int(status.partition("VmHWM:")[2].split()[0]) / 1024}


def main(labelled: Path, out: Path, counts: list[int]) -> None:
    out = new_folder(out)
    search(labelled, out)
    print(pd.DataFrame({count: speed(labelled, count, out) for count in counts}).round(1))
    shutil.rmtree(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="jpegs and their votes")
    parser.add_argument("--out", type=Path, default=Path("logs/explore"))
    parser.add_argument("--counts", type=int, nargs="*", default=[100_000, 1_000_000])
    main(**vars(parser.parse_args()))
