"""The end of a run: scoring the saved checkpoint as `predict` will use it, and calibrating its intervals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from galaxyvote import checkpoint
from galaxyvote.data import output
from galaxyvote.inference.network import Network
from galaxyvote.tasks import Classes, VoteTree, intervals, scores
from galaxyvote.training.material import Material
from galaxyvote.training.run import Result, Run


def conclude(run: Run, material: Material, cross_validated: np.ndarray | None) -> Result:
    card = checkpoint.read_card(run.checkpoint)
    task, split, images = card.task, material.split, material.pixels.images
    network = Network(checkpoint.load_network(run.checkpoint), card.recipe)
    metric, baseline = scores.metric(task), "predicting the mean" if isinstance(task, VoteTree) else "the commonest class"
    mean = replace(material.examples(split.train), weights=np.ones_like(material.weights)).prior()
    figures: dict[str, float] = {}
    lines = []

    for part, rows in [("validation", split.validation if cross_validated is None else split.train), ("test", split.test)]:
        if not len(rows):
            continue
        targets = material.dataset.targets[rows]
        folded = part == "validation" and cross_validated is not None
        predictions = cross_validated if folded and cross_validated is not None else network.predict_rows(images, rows)
        score = scores.overall(task, targets, predictions)
        figures |= {part: score.value, f"{part}_baseline": scores.score(task, targets, mean)}
        line = f"{'Cross-validated' if folded else part.capitalize()} {metric} {score} on {len(rows):,} galaxies"
        if isinstance(task, Classes) and not folded:
            figures[f"{part}_one_view"] = scores.score(task, targets, network.predict_rows(images, rows, views=1))
            line += f" with D4 averaging, {figures[f'{part}_one_view']:.4f} without"
        lines.append(f"{line}; {baseline} gives {figures[f'{part}_baseline']:.4f}.")
        if part == "validation" and isinstance(task, VoteTree):
            card = replace(card, interval_widths=intervals.calibrate(task, targets, predictions))
        elif part == "validation" and isinstance(task, Classes):
            lines += ["", scores.class_report(task, targets, predictions), ""]

        table = pd.DataFrame(np.hstack([predictions, targets]), columns=[*task.columns, *(f"true {c}" for c in task.columns)])
        table.insert(0, "GalaxyID", material.ids(rows))
        table["picture"] = [material.dataset.cutouts[row].origin for row in rows]
        output.write(run.logs / f"{part}.csv", table)

    checkpoint.replace_card(run.checkpoint, replace(card, scores=figures))
    return run.finish(figures, "\n".join(lines).strip() or "No galaxies were held out, so there is no score.")
