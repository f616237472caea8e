"""The end of a run: scoring the saved checkpoint as `predict` will use it, and calibrating its intervals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from galaxyvote import checkpoint
from galaxyvote.data import output
from galaxyvote.inference.network import Network
from galaxyvote.tasks import Classes, intervals, scores
from galaxyvote.training.material import Material
from galaxyvote.training.run import Result, Run


def conclude(run: Run, material: Material, cross_validated: np.ndarray | None) -> Result:
    """`cross_validated` predictions of the training rows stand in for a validation set."""
    card = checkpoint.read_card(run.checkpoint)
    task, split, images = card.task, material.split, material.pixels.images
    network = Network(checkpoint.load_network(run.checkpoint), card.recipe)
    mean = scores.prior(material.dataset.targets[split.train])
    figures: dict[str, float] = {}
    lines = []

    def score(part: str, title: str, rows: np.ndarray, predictions: np.ndarray | None = None) -> None:
        nonlocal card
        targets, views = material.dataset.targets[rows], ""
        if predictions is None:
            predictions = network.predict_rows(images, rows)
            if isinstance(task, Classes):
                single = figures[f"{part}_one_view"] = scores.score(
                    task, targets, network.predict_rows(images, rows, 1)
                )
                views = f" with D4 averaging, {single:.4f} without"
        overall, baseline = scores.overall(task, targets, predictions), scores.score(task, targets, mean)
        figures.update({part: overall.value, f"{part}_baseline": baseline})
        lines.append(f"{title} {scores.headline(task, overall, baseline, views)}")
        if part == "validation" and isinstance(task, Classes):
            lines.extend(["", scores.breakdown(task, targets, predictions)[1], ""])
        elif part == "validation" and not isinstance(task, Classes):
            card = replace(card, interval_widths=intervals.calibrate(task, targets, predictions))
        headings = [*task.columns, *(f"true {column}" for column in task.columns)]
        table = pd.DataFrame(np.hstack([predictions, targets]), columns=headings)
        table.insert(0, "GalaxyID", material.ids(rows))
        output.write(run.logs / f"{part}.csv", table)

    if cross_validated is not None:
        score("validation", "Cross-validated", split.train, cross_validated)
    elif len(split.validation):
        score("validation", "Validation", split.validation)
    if len(split.test):
        score("test", "Test", split.test)
    checkpoint.replace_card(run.checkpoint, replace(card, scores=figures))
    return run.finish(figures, "\n".join(lines).strip() or "No galaxies were held out, so there is no score.")
