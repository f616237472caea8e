"""Two experiments that repeat the 2017 study's mistakes on purpose. No option of training reaches these."""

from dataclasses import replace

import numpy as np

from galaxyvote.experiments.variation import Experiment, Figures, Variation
from galaxyvote.tasks import Classes, scores
from galaxyvote.training.material import Material
from galaxyvote.training.run import Result, Run


def _largest_answer(material: Material) -> Material:
    """Each galaxy's class is the largest of its scaled fractions, whichever question that answers."""
    votes = material.dataset
    one_hot = np.eye(votes.targets.shape[1], dtype=np.float32)[np.nanargmax(votes.targets, axis=1)]
    return replace(material, dataset=replace(votes, task=Classes(votes.task.columns), targets=one_hot))


def _argmax_accuracy(result: Result, material: Material) -> Figures:
    classified, split = _largest_answer(material), material.split
    task, targets = classified.dataset.task, classified.dataset.targets[split.validation]
    _, predictions, _ = Run.at(result.logs).scored("validation")
    commonest = scores.score(task, targets, classified.examples(split.train).prior())
    return Figures({"validation accuracy": scores.score(task, targets, predictions)}, commonest)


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


def _truncated(material: Material) -> Material:
    return replace(material, dataset=replace(material.dataset, targets=np.trunc(material.dataset.targets)))


def _leaked(material: Material) -> Material:
    """Validate on as many of the training galaxies. The true validation galaxies are scored once, as a test."""
    split = material.split
    drawn = np.sort(np.random.default_rng(0).permutation(split.train)[: len(split.validation)])
    return replace(material, split=replace(split, validation=drawn, test=split.validation))


def _reported_and_true(result: Result, material: Material) -> Figures:
    run, rows = Run.at(result.logs), material.split.validation
    ids, predictions, _ = run.scored("validation")
    if ids != material.ids(rows):
        _, predictions, _ = run.scored("test")
    targets, mean = material.dataset.targets[rows], material.examples(material.split.train).prior()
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
