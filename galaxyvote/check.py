"""`galaxyvote check`: is this machine ready to train? It needs no data, since its galaxies are simulated."""

import platform
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from galaxyvote import backend, checkpoint, scripts
from galaxyvote.backend import Device, keras
from galaxyvote.checkpoint import Card
from galaxyvote.datasets import galaxy10, kaggle
from galaxyvote.demo import simulate
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images import geometry
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.inference.predictor import Predictor
from galaxyvote.recipe import Changes, Recipe
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import callbacks, fit
from galaxyvote.training.examples import Examples, plain
from galaxyvote.training.image_array import measure_channels
from galaxyvote.training_set import TrainingSet

GALAXIES = 32
CPU_STEPS, GPU_STEPS = 6, 40  # in each of two epochs; the second is timed
ON_A_CPU: dict[str, Changes] = {
    "convnet": {"size": 32, "width": 8},
    "densenet": {"size": 32, "depth": 10},
    "galaxy10": {"size": 32, "width": 8},
    "equivariant": {"size": 32, "width": 8},
}
SAVED_TOLERANCE = 0.05  # between a network in mixed precision and its float32 checkpoint
DEVICE_TOLERANCE = 0.01  # a GPU rounds float32 products to fewer bits

Check = Callable[[], str]  # says what it found, or raises


def report(wanted_device: str) -> Iterator[tuple[bool, str]]:
    """Whether each line is good news, and the line."""
    versions = {"python": platform.python_version(), **backend.versions()}
    yield True, f"{', '.join(f'{name} {version}' for name, version in versions.items())}, {platform.platform()}"
    try:
        device = backend.choose_device(wanted_device)
    except GalaxyVoteError as error:
        yield False, f"FAIL  device: {error}"
        return
    yield True, f"ok    device: {device.description}, training in {device.precision}"
    rng = np.random.default_rng(0)
    pictures, fractions = zip(*(simulate.galaxy(rng, 256) for _ in range(GALAXIES)), strict=True)
    votes = GALAXY_ZOO.scale(np.array(fractions, np.float32))
    checks: dict[str, Check] = {name: partial(_trains, name, device, pictures, votes) for name in scripts.NAMES}
    checks["shipped model"] = partial(_predicts, device, pictures)
    for name, check in checks.items():
        try:
            yield True, f"ok    {name}: {check()}"
        except Exception as error:  # any fault is a finding, and the other checks still tell something
            cause = str(error).strip().rpartition("\n")[2] or "out of memory"
            yield False, f"FAIL  {name}: {type(error).__name__}: {cause}"


class _Clock(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch: int, logs: object) -> None:
        self.began = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: object) -> None:
        self.seconds = time.perf_counter() - self.began


def _trains(name: str, device: Device, pictures: tuple[np.ndarray, ...], votes: np.ndarray) -> str:
    full = scripts.recipe(name).scaled_to(kaggle.TRAINING_GALAXIES)
    recipe = full.changed(**({} if device.gpu else ON_A_CPU.get(name, {})))
    recipe = replace(recipe, epochs=2, learning_rate=recipe.learning_rate / 10)
    card, examples = _simulated(recipe, pictures, votes, GPU_STEPS if device.gpu else CPU_STEPS)
    model, clock = fit.compiled(card, examples, device), _Clock()
    fit.fit(model, recipe, device, examples, None, [clock, callbacks.Guard(model, examples, lambda: None)])

    with tempfile.TemporaryDirectory() as folder:
        checkpoint.save(Path(folder, "check.h5"), model, card, TrainingSet.of())
        stock = checkpoint.load_network(Path(folder, "check.h5"))
    trained = keras.ops.convert_to_numpy(model(_tensor(plain(examples, recipe, slice(4))[0])))
    _require_close(stock(_tensor(examples.images[:4])), trained.clip(0, 1), SAVED_TOLERANCE, "its checkpoint")
    rate = len(examples.rows) / clock.seconds
    minutes = full.epochs * kaggle.TRAINING_GALAXIES / rate / 60
    size = f"{recipe.size} px" + ("" if device.gpu else ", made small for a CPU")
    return f"{rate:,.0f} galaxies/s at {size}; {full.epochs} epochs of Kaggle's set would take {minutes:,.0f} minutes"


def _simulated(
    recipe: Recipe, pictures: tuple[np.ndarray, ...], votes: np.ndarray, steps: int
) -> tuple[Card, Examples]:
    images = np.array([geometry.resize(picture, recipe.side) for picture in pictures])
    names = [galaxy10.CLASSES[row % len(galaxy10.CLASSES)] for row in range(len(images))]
    task, targets = Classes.labelling(names, None) if recipe.task == Classes.kind else (GALAXY_ZOO, votes)
    rows = np.arange(steps * recipe.batch_size) % len(images)
    card = Card(task, recipe, Preprocessing(recipe.side), measure_channels(images, rows[:GALAXIES], recipe.size))
    return card, Examples(images, targets, np.ones(len(images), np.float32), rows)


def _predicts(device: Device, pictures: tuple[np.ndarray, ...]) -> str:
    card = checkpoint.read_card(checkpoint.SHIPPED)
    images = np.array([geometry.resize(picture, card.recipe.side) for picture in pictures])
    with keras.device("cpu:0"):
        on_the_cpu = checkpoint.load_network(checkpoint.SHIPPED)(_tensor(images))
    predictor = Predictor(checkpoint.load_network(checkpoint.SHIPPED), card, device.gpu)
    difference = _require_close(predictor.answer(predictor.render(images, 1)), on_the_cpu, DEVICE_TOLERANCE, "the CPU")

    rendered = predictor.render(images[np.arange(4 * predictor.galaxies_at_once(None)) % len(images)], None)
    predictor.answer(rendered)  # the first call of each size is slow
    began = time.perf_counter()
    predictor.answer(rendered)
    rate = len(rendered) / (time.perf_counter() - began)
    return f"within {difference:.0e} of plain Keras on the CPU; {rate:,.0f} galaxies/s, before decoding"


def _tensor(images: np.ndarray) -> object:
    return keras.ops.convert_to_tensor(images.astype(np.float32))


def _require_close(one: object, other: object, tolerance: float, name: str) -> float:
    difference = float(np.abs(keras.ops.convert_to_numpy(one) - keras.ops.convert_to_numpy(other)).max())
    if not difference <= tolerance:
        raise GalaxyVoteError(f"its answers differ from those of {name} by {difference:.3g}")
    return difference
