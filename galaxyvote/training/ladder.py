"""How much a fine-tuning learns: from one of the base model's answers up to the whole network.

It goes higher only where held-out galaxies clearly gain, so few and noisy labels cannot undo what the base knew.
"""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import numpy as np

from galaxyvote import checkpoint, progress
from galaxyvote.backend import keras
from galaxyvote.checkpoint import Card
from galaxyvote.errors import GalaxyVoteError, abbreviate
from galaxyvote.inference.predictor import Predictor
from galaxyvote.tasks import Task, kinship, links
from galaxyvote.tasks.tree import Tree
from galaxyvote.training import head_fit, splits
from galaxyvote.training.data import TrainingData, spread_sample
from galaxyvote.training.head_fit import LADDER, NAMED, PICKED, HeadFit, Inputs, Rung
from galaxyvote.training.history import History
from galaxyvote.training.run import Run
from galaxyvote.training.start import Start

FOLDS = 5
MOST_FITTED = 3000  # galaxies
FEWEST_FOR_THE_NETWORK = 50
PLENTY = 500  # labels, with which the whole network is tried even if its features did not help
NAMED_MARGIN = 2  # standard errors. On noisy labels, the best of the other rungs often wins by one
UNTESTED = Rung(1, 1)  # where no galaxy can be held out


@dataclass(frozen=True)
class Ladder:
    fit: HeadFit
    data: TrainingData
    rows: np.ndarray  # the labelled ones that train
    first: list[np.ndarray]  # the output layer's kernel and bias before any fit
    to_features: np.ndarray | None  # if the base's answers are no inputs of that layer, the matrix that gives them
    answer_names: tuple[str, ...]
    held_out: dict[Rung, np.ndarray]  # (n, outputs) predictions by cross-validation; NaN for other galaxies
    rung: Rung = UNTESTED

    def output_weights(self, rows: np.ndarray) -> list[np.ndarray]:
        """As fitted on those of `rows` that have labels."""
        kernel, bias = self.fit.changes(self.rung, np.intersect1d(rows, self.rows))
        if self.to_features is not None:
            features, answers = np.split(kernel, [len(self.to_features)])
            kernel = features + self.to_features @ answers
        return [(self.first[0] + kernel).astype(np.float32), (self.first[1] + bias).astype(np.float32)]

    @property
    def may_gain_more(self) -> bool:
        count = len(self.rows)
        return count > PLENTY or (count >= FEWEST_FOR_THE_NETWORK and self.rung.features > 0)

    def predictions(self, rung: Rung, rows: np.ndarray) -> np.ndarray:
        """For galaxies that are cross-validated, or else that validate."""
        return self.held_out[rung][rows] if self.data.folds else self.fit.predict(rung, self.rows, rows)

    def is_beaten_by(self, predictions: np.ndarray, rows: np.ndarray) -> bool:
        targets, units = self.data.dataset.targets[rows], self.data.dataset.task.units
        own = self.predictions(self.rung, rows)
        return head_fit.clearly_lower(
            head_fit.errors(targets, predictions, units), head_fit.errors(targets, own, units)
        )

    def describe(self, whole_network: bool, rows: np.ndarray, predictions: np.ndarray) -> str:
        """What was learnt, and its score on these held-out `rows` beside that of the base's best single answer."""
        line = f"Learnt: {'the whole network' if whole_network else self._in_words(self.rung)}."
        if not len(rows):
            return line
        task, targets = self.data.dataset.task, self.data.dataset.targets[rows]
        singles = {rung: self.predictions(rung, rows) for rung in _rungs(self.fit) if rung in (NAMED, PICKED)}
        best = lowest_unbeaten({rung: head_fit.errors(targets, said, task.units) for rung, said in singles.items()})
        names = f" ({used})" if (used := self._answers_used(best)) else ""
        alone = f"The base model's best single answer{names} gives {task.brief(targets, singles[best])}"
        return f"{line[:-1]}, with {task.brief(targets, predictions)}.\n{alone}."

    def _answers_used(self, rung: Rung) -> str:
        used = self.fit.picked(self.rows) if rung.picks else np.flatnonzero(self.fit.named.any(axis=1))
        return abbreviate(dict.fromkeys(self.answer_names[answer] for answer in used))

    def _in_words(self, rung: Rung) -> str:
        if rung.answers:
            return f"a regularised fit on the base model's answers{' and features' * bool(rung.features)}"
        return f"a rescaling of the base model's {self._answers_used(rung) or 'answers'}"

    def save(self, run: Run, model: keras.Model, card: Card, start: Start) -> None:
        """As a run of one epoch, in which only the output layer changed."""
        began, task, split = time.perf_counter(), card.task, self.data.split
        start.restore(model)
        model.get_layer("output").set_weights(self.output_weights(self.rows))
        checkpoint.save(run.checkpoint, model, card, self.data.training_set() + start.training_set)
        if (run.logs / "history.csv").exists():
            return
        logs = {"learning_rate": 0.0}
        for prefix, rows in (("", self.rows), ("val_", split.validation)):
            if len(rows):
                targets = self.data.dataset.targets[rows]
                predictions = self.fit.predict(self.rung, self.rows, rows).astype(np.float32)
                logs[f"{prefix}loss"] = float(np.mean(model.loss(*map(keras.ops.array, (targets, predictions)))))
                logs[prefix + task.metric.lower()] = task.score(targets, predictions)
        with closing(History(run.logs, task.metric.lower())) as history:
            history.extend([history.row(1, logs | {"seconds": time.perf_counter() - began})])


def climbed(predictor: Predictor, card: Card, data: TrainingData, start: Start) -> Ladder:
    """With the lowest rung that no other clearly beats in cross-validation."""
    ladder = _at_the_foot(predictor, card, data, start)
    folds, targets = data.folds or _own_folds(data, ladder.rows, card.recipe.seed), data.dataset.targets
    if not folds:
        return ladder
    progress.note("Choosing how much to learn.")
    scored, errors = np.concatenate(folds), {}
    for rung in _rungs(ladder.fit):
        predictions = ladder.held_out[rung] = np.full_like(targets, np.nan)
        for fold in folds:
            predictions[fold] = ladder.fit.predict(rung, np.setdiff1d(ladder.rows, fold), fold)
        errors[rung] = head_fit.errors(targets[scored], predictions[scored], card.task.units)
        if rung.features > 1 and errors[rung].mean() > min(map(np.mean, errors.values())):
            break  # freedom has stopped helping
    return replace(ladder, rung=lowest_unbeaten(errors))


def lowest_unbeaten(errors: dict[Rung, np.ndarray]) -> Rung:
    best = min(errors.values(), key=np.mean)
    margins = {rung: NAMED_MARGIN if rung == NAMED else 1 for rung in errors}
    return next(rung for rung in errors if not head_fit.clearly_lower(best, errors[rung], margins[rung]))


def _rungs(fit: HeadFit) -> list[Rung]:
    knows_something = fit.named.any() or np.ptp(fit.start, axis=0).any()
    return [rung for rung in LADDER if knows_something or rung != NAMED]


def _own_folds(data: TrainingData, rows: np.ndarray, seed: int) -> list[np.ndarray]:
    with suppress(GalaxyVoteError):  # they are too few
        return splits.folds(data.dataset, data.standing, rows, FOLDS, seed)
    return []


def _at_the_foot(predictor: Predictor, card: Card, data: TrainingData, start: Start) -> Ladder:
    task, targets, link = card.task, data.dataset.targets, card.task.link(card.recipe)
    assert link
    rows = data.labelled_alone().split.train
    rows = rows if data.folds else spread_sample(rows, MOST_FITTED)
    embedded = np.concatenate([rows, data.split.validation])
    some = predictor.embed_rows(data.array.images, embedded)
    features = np.zeros((len(targets), some.shape[1]))
    features[embedded] = some

    base_kernel, base_bias = start.weights["base_output"] if card.base_tree else start.base_output
    base: Task = card.base_tree or start.base_task
    answers = features @ base_kernel
    if card.base_tree:
        answers = links.Softmaxes(card.base_tree.membership, card.base_tree.ancestry / 2).answers(answers + base_bias)
    inputs = np.hstack([features, answers])

    kernel, bias = (weight.copy() for weight in predictor.stock.get_layer("output").get_weights())
    named = np.zeros((len(base.columns), len(task.columns)))
    if isinstance(base, Tree) and "output" not in start.weights:
        shared = np.zeros_like(named)
        if isinstance(task, Tree) and card.base_tree:
            shared = kinship.shared_answers(task, base)
            parts = np.maximum(shared.sum(axis=1) @ shared, 1)  # of the base's answer, which divide its votes
            kernel[: len(base_kernel)] += base_kernel @ shared
            bias = np.where(shared.any(axis=0), base_bias @ shared - np.log(parts), bias)
        names = task.names if isinstance(task, Tree) else task.columns
        named = kinship.named_answers(names, base) * ~shared.any(axis=0)

    balanced = card.recipe.balance and "balance" not in task.unused_settings(card.recipe)
    weights = np.ones_like(targets) * (1 if balanced else data.weights[:, None])
    weights = weights if data.dataset.confidence is None else weights * data.dataset.confidence
    logits = inputs[:, : len(kernel)] @ kernel + bias
    fit = HeadFit(Inputs.of(inputs, features.shape[1], rows), link, targets, weights, logits, named)
    answer_names = base.names if isinstance(base, Tree) else base.columns
    return Ladder(fit, data, rows, [kernel, bias], None if card.base_tree else base_kernel, answer_names, {})
