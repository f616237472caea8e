"""From a compiled network to a scored checkpoint."""

import numpy as np

from galaxyvote import checkpoint
from galaxyvote.backend import Device, keras
from galaxyvote.checkpoint import Card
from galaxyvote.inference.predictor import Predictor
from galaxyvote.tasks.task import Evidence
from galaxyvote.training.crossvalidation import cross_validate
from galaxyvote.training.data import TrainingData
from galaxyvote.training.epochs import run_epochs
from galaxyvote.training.ladder import Ladder, climbed
from galaxyvote.training.run import Result, Run
from galaxyvote.training.scoring import score_run
from galaxyvote.training.start import Start
from galaxyvote.training_set import TrainingSet


def learn(
    run: Run,
    model: keras.Model,
    stock: keras.Model,
    card: Card,
    data: TrainingData,
    taught: TrainingData,
    device: Device,
    start: Start | None,
) -> Result:
    """`stock` is the export of `model`. `taught` is `data` with any teachers' answers among its targets."""
    plan = start.plan if start else "epochs"
    ladder = climbed(Predictor(stock, card, device.gpu), card, data, start) if start and plan != "epochs" else None
    trains = plan != "head"
    if ladder and plan == "chosen" and not run.state.exists():
        trains = ladder.may_gain_more

    cross_validated = None
    if trains and data.folds:
        cross_validated = cross_validate(run, card, taught, device, start, ladder)
        if ladder and plan == "chosen" and not run.state.exists():
            rows = np.concatenate(data.folds)
            trains = _is_better(cross_validated[rows], rows, ladder, card)
    if trains:
        if ladder:
            model.get_layer("output").set_weights(ladder.output_weights(data.split.train))
        seen_before = start.training_set if start else TrainingSet.of()
        run_epochs(run, model, card, device, taught, data.training_set() + seen_before)
        if ladder and plan == "chosen" and len(rows := data.split.validation):
            predictor = Predictor(checkpoint.load_network(run.checkpoint), card, device.gpu)
            trains = _is_better(predictor.predict_rows(data.array.images, rows), rows, ladder, card)
    if ladder and start and not trains:
        ladder.save(run, model, card, start)
        cross_validated = ladder.held_out[ladder.rung] if data.folds else None

    def remark(rows: np.ndarray, predictions: np.ndarray) -> str:
        return ladder.describe(trains and not card.recipe.freeze, rows, predictions) if ladder else ""

    return score_run(run, data, cross_validated, device.gpu, remark)


def _is_better(predictions: np.ndarray, rows: np.ndarray, ladder: Ladder, card: Card) -> bool:
    """Whether the whole network's held-out predictions, as they will be calibrated, beat the output layer's alone."""
    targets = ladder.data.dataset.targets[rows]
    _, calibrated = card.task.calibrate(
        card.recipe, Evidence(targets, predictions, ladder.data.prior(), lambda: predictions)
    )
    return ladder.is_beaten_by(calibrated, rows)
