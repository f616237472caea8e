"""Two experiments that repeat the 2017 study's mistakes on purpose. No option of training reaches these."""

from dataclasses import replace

import numpy as np

from galaxyvote.experiments.variation import Experiment, Figures, Variation
from galaxyvote.tasks import scores
from galaxyvote.tasks.classes import Classes
from galaxyvote.training.data import TrainingData
from galaxyvote.training.run import Result, Run


def _largest_answer(data: TrainingData) -> TrainingData:
    """Each galaxy's class is the largest of its scaled fractions, whichever question that answers."""
    votes = data.dataset
    one_hot = np.eye(votes.targets.shape[1], dtype=np.float32)[np.nanargmax(votes.targets, axis=1)]
    return replace(data, dataset=replace(votes, task=Classes(votes.task.columns), targets=one_hot))


def _argmax_accuracy(result: Result, data: TrainingData) -> Figures:
    classified, split = _largest_answer(data), data.split
    task, targets = classified.dataset.task, classified.dataset.targets[split.validation]
    _, predictions, _ = Run.at(result.logs).scored("validation")
    commonest = task.score(targets, classified.examples(split.train).prior())
    return Figures({"validation accuracy": task.score(targets, predictions)}, commonest)


ARGMAX = Experiment(
    "argmax",
    "Was the first attempt's ceiling due to its question, or to its head?",
    {"recipe": "convnet", "task": "votes"},
    [
        Variation("classes, sigmoid head", {"head": "sigmoid"}, _largest_answer),
        Variation("classes, softmax head", {"head": "softmax"}, _largest_answer),
        Variation("argmax of a regression", {"head": "linear"}),
    ],
    _argmax_accuracy,
)


def _truncated(data: TrainingData) -> TrainingData:
    return replace(data, dataset=replace(data.dataset, targets=np.trunc(data.dataset.targets)))


def _leaked(data: TrainingData) -> TrainingData:
    """Validate on as many of the training galaxies. The true validation galaxies are scored once, as a test."""
    split = data.split
    drawn = np.sort(np.random.default_rng(0).permutation(split.train)[: len(split.validation)])
    return replace(data, split=replace(split, validation=drawn, test=split.validation))


def _reported_and_true(result: Result, data: TrainingData) -> Figures:
    run, rows = Run.at(result.logs), data.split.validation
    ids, predictions, _ = run.scored("validation")
    if ids != data.ids(rows):
        _, predictions, _ = run.scored("test")
    targets, mean = data.dataset.targets[rows], data.examples(data.split.train).prior()
    values = {"true RMSE": scores.rmse(targets, predictions), "reported RMSE": result.scores["validation"]}
    return Figures(values, scores.rmse(targets, mean))


PITFALLS = Experiment(
    "pitfalls",
    "What do int16 targets and a leaked validation set report?",
    {"recipe": "densenet", "depth": 22, "width": 6},  # the study's surviving checkpoint
    [
        Variation("no fault", {}),
        Variation("int16 targets", {}, _truncated),
        Variation("leaked validation", {}, _leaked),
    ],
    _reported_and_true,
)
