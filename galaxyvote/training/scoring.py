"""The end of a run: calibrating the saved checkpoint, and scoring it as `predict` will use it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from galaxyvote import checkpoint, files, tables
from galaxyvote.images.geometry import central_square
from galaxyvote.inference.predictor import Predictor
from galaxyvote.tasks import scores
from galaxyvote.tasks.task import Evidence
from galaxyvote.training.data import TrainingData, spread_sample
from galaxyvote.training.run import Result, Run
from galaxyvote.typical import Typical

TYPICAL_SAMPLE = 600  # galaxies


def score_run(
    run: Run,
    data: TrainingData,
    cross_validated: np.ndarray | None,
    gpu: bool,
    remark: Callable[[np.ndarray, np.ndarray], str],
) -> Result:
    """`cross_validated` predictions, (n, answers), stand in for a validation set.

    `remark` adds to the summary, from the held-out rows and their predictions.
    """
    card = checkpoint.read_card(run.checkpoint)
    task, split, images, targets = card.task, data.split, data.array.images, data.dataset.targets
    stock = checkpoint.load_network(run.checkpoint)
    kernel, bias = checkpoint.read_weights(run.checkpoint)["output"]
    stock.get_layer("output").set_weights([kernel, bias])  # in case a killed run had already calibrated it
    predictor = Predictor(stock, card, gpu)

    if cross_validated is None:
        held_out, predictions = split.validation, predictor.predict_rows(images, split.validation)
    else:
        held_out = np.flatnonzero(np.isfinite(cross_validated[:, 0]) & data.standing.fair)
        predictions = cross_validated[held_out]
    fair = split.train[data.standing.fair[split.train]]
    sample = spread_sample(fair if len(fair) else split.train)
    evidence = Evidence(targets[held_out], predictions, data.prior(), lambda: predictor.predict_rows(images, sample))
    calibration, predictions = task.calibrate(card.recipe, evidence)
    output_weights = [calibration.scale * kernel, calibration.scale * bias + calibration.shift]
    stock.get_layer("output").set_weights(output_weights)

    scorer = _Scorer(run, data, predictor)
    if len(held_out):
        folded = cross_validated is not None
        scorer.score("validation", "Cross-validated" if folded else "Validation", held_out, predictions, not folded)
    elif not len(split.test):
        scorer.lines.append(_why_no_score(data))
    scorer.lines += remark(held_out, predictions).splitlines()
    if len(held_out) and (details := task.run_details(targets[held_out], predictions)):
        scorer.lines += ["", details, ""]
    if len(split.test):
        scorer.score("test", "Test", split.test, predictor.predict_rows(images, split.test), True)
    card = replace(card, interval_widths=calibration.interval_widths, scores=scorer.figures)
    typical = Typical.of(predictor.embed_rows(images, spread_sample(split.train, TYPICAL_SAMPLE), 1))
    checkpoint.finish(run.checkpoint, card, output_weights, typical)
    return run.finish(scorer.figures, "\n".join(scorer.lines).strip())


class _Scorer:
    def __init__(self, run: Run, data: TrainingData, predictor: Predictor) -> None:
        self.run, self.data, self.predictor = run, data, predictor
        self.figures: dict[str, float] = {}
        self.lines: list[str] = []

    def score(self, part: str, title: str, rows: np.ndarray, predictions: np.ndarray, by_the_checkpoint: bool) -> None:
        data, aside = self.data, ""
        task, targets, images = data.dataset.task, data.dataset.targets[rows], data.array.images
        if task.reports_one_view and by_the_checkpoint:
            one_view = self.figures[f"{part}_one_view"] = task.score(
                targets, self.predictor.predict_rows(images, rows, 1)
            )
            aside = f" with D4 averaging, {one_view:.4f} without"
        score = task.score_with_interval(targets, predictions)
        baseline = task.score(targets, scores.prior(data.dataset.targets[data.split.train]))
        self.figures |= {part: score.value, f"{part}_baseline": baseline}
        self.lines.append(f"{title} {task.headline(score, baseline, aside)}")

        headings = [*task.columns, *(f"true {column}" for column in task.columns)]
        table = pd.DataFrame(np.hstack([predictions, targets]), columns=headings)
        table.insert(0, "GalaxyID" if "GalaxyID" not in headings else "id of the galaxy", data.ids(rows))
        tables.write(self.run.logs / f"{part}.csv", table)
        if part == "test" or not len(data.split.test):
            crops = [central_square(images[row], self.predictor.recipe.size) for row in rows]
            for name, figure in task.run_figures(targets, predictions, crops).items():
                from galaxyvote import plots  # matplotlib is slow to import

                files.write(self.run.logs / name, plots.png(figure))


def _why_no_score(data: TrainingData) -> str:
    seen, usable = data.standing.seen.sum(), data.standing.usable.sum()
    if not seen:
        return "No galaxies were held out, so there is no score."
    return (
        f"There is no score: the starting model was trained on {seen:,} of these {usable:,} galaxies, "
        "and too few others were held out. Label more that it has not seen."
    )
