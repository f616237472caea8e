"""The only code that writes or reads a .h5 model. docs/checkpoints.md describes the format.

Keras is imported only to build or save a network, so that a wrong file is named at once.
"""

import io
import json
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import h5py
import numpy as np

from galaxyvote import files, format_1, tasks
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.recipe import Recipe, settings
from galaxyvote.tasks.votes import VoteTree
from galaxyvote.training_set import TrainingSet
from galaxyvote.typical import Typical

if TYPE_CHECKING:
    import keras

FORMAT = 2
SHIPPED = Path(__file__).with_name("galaxy_zoo.h5")

_OURS = "galaxyvote"  # the name of both our attribute and our group

Weights = dict[str, list[np.ndarray]]  # by layer


@dataclass(frozen=True)
class Card:
    """What a checkpoint says about itself."""

    task: tasks.Task
    recipe: Recipe
    preprocessing: Preprocessing
    channels: tuple[list[float], list[float]]  # the mean and variance of the training pixels
    interval_widths: list[float] | None = None
    scores: dict[str, float] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    base_tree: VoteTree | None = None  # an earlier model's questions, whose answers the output layer sees too
    first_rate: float | None = None  # the base's learning rate, if fine-tuning put a share of it in the recipe

    @property
    def at_first_rate(self) -> Recipe:
        """The recipe, at the rate of which fine-tuning takes a share."""
        return replace(self.recipe, learning_rate=self.first_rate or self.recipe.learning_rate)

    def to_json(self) -> str:
        parts = {
            "task": self.task.to_json(),
            "recipe": self.recipe.to_json(),
            "preprocessing": asdict(self.preprocessing),
            "base_tree": self.base_tree and self.base_tree.to_json(),
        }
        return json.dumps({"format": FORMAT, **vars(self), **parts})


def save(path: Path, trained: keras.Model, card: Card, training_set: TrainingSet) -> None:
    """Write the network in stock layers, with the weights as trained beside it. Whole or not at all."""
    from galaxyvote import backend
    from galaxyvote.models.export import export

    with _writing(path, _keras_bytes(export(trained, card.recipe.side))) as file:
        file.attrs[_OURS] = replace(card, versions=backend.versions()).to_json()
        for layer in trained.layers:
            for index, weight in enumerate(layer.get_weights()):
                file[f"{_OURS}/weights/{layer.name}/{index}"] = weight
        _write_training_set(file, training_set)


def require_savable(stock: keras.Model) -> None:
    """Refuse, before it trains, a network that its checkpoint would not give back."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "trial.h5")
            with _writing(path, _keras_bytes(stock)) as file:
                file.attrs[_OURS] = ""
            load_network(path)
    except Exception as error:  # whatever Keras raises about a layer
        cause = str(error).replace(str(path), "it").strip().partition("\n")[0]
        raise GalaxyVoteError(f"This network cannot be saved and loaded again: {cause}") from error


def _keras_bytes(stock: keras.Model) -> bytes:
    from galaxyvote.models import graphs

    advice = logging.getLogger("absl")  # on each save, Keras recommends its other format
    level = advice.level
    advice.setLevel(logging.ERROR)
    try:
        with files.naming(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder:
            stock.save(Path(folder, "stock.h5"), include_optimizer=False)
            with h5py.File(Path(folder, "stock.h5"), "r+", locking=False) as file:
                file.attrs["model_config"] = graphs.portable(file.attrs["model_config"])
            return Path(folder, "stock.h5").read_bytes()
    finally:
        advice.setLevel(level)


def _write_training_set(file: h5py.File, training_set: TrainingSet) -> None:
    file[f"{_OURS}/ids"] = np.frombuffer(json.dumps(training_set.ids).encode(), np.uint8)
    file[f"{_OURS}/signatures"] = training_set.signatures
    file[f"{_OURS}/fingerprints"] = training_set.fingerprints


def finish(path: Path, card: Card, output_weights: list[np.ndarray], typical: Typical | None) -> None:
    """Give a run's checkpoint its final card, its `typical` features, and a calibrated output layer."""
    with _writing(path, path.read_bytes()) as file:
        file.attrs[_OURS] = card.to_json()
        file[_OURS].pop("typical", None)  # in case a killed run had already finished it
        for name, values in vars(typical).items() if typical else ():
            file[f"{_OURS}/typical/{name}"] = values
        layer = file["model_weights/output"]
        for name, weight in zip(layer.attrs["weight_names"], output_weights, strict=True):
            layer[name][...] = weight


def compact(path: Path, target: Path, card: Card) -> None:
    """Write a copy of half the size, with this `card`: kernels are rounded to 11 significant bits, and compressed."""
    with _reading(path) as source, _writing(target) as file:

        def copy(name: str, item: h5py.Group | h5py.Dataset) -> None:
            if isinstance(item, h5py.Group):
                file.require_group(name).attrs.update(item.attrs)
                return
            data = item[()]
            if data.dtype == np.float32 and data.ndim > 1:
                mantissa, exponent = np.frexp(data)
                data = np.ldexp(np.round(mantissa * 2**11) / 2**11, exponent)
            packing = {"compression": 9, "shuffle": True, "chunks": data.shape} if data.size > 1000 else {}
            file.create_dataset(name, data=data, **packing)

        file.attrs.update({**source.attrs, _OURS: card.to_json()})
        source.visititems(copy)


@contextmanager
def _writing(path: Path, start: bytes = b"") -> Iterator[h5py.File]:
    # The file is built in memory: HDF5 does not recover from a full disk, and Python's own writes do.
    content = io.BytesIO(start)
    with h5py.File(content, "r+" if start else "w") as file:
        yield file
    files.write(path, content.getvalue())


@contextmanager
def _reading(path: Path) -> Iterator[h5py.File]:
    if not path.is_file():
        raise GalaxyVoteError(f"There is no checkpoint at {path}.")
    if not h5py.is_hdf5(path):
        raise GalaxyVoteError(f"{path} is not a checkpoint: it is not an HDF5 file. Give a run's .h5.")
    try:
        with path.open("rb") as stream, h5py.File(stream) as file:  # so that no other reader's lock matters
            if _OURS not in file.attrs:
                kind = "a data file, not a checkpoint"
                if "model_config" in file.attrs or "keras_version" in file.attrs:
                    kind = "a Keras model that galaxyvote did not write, so its inputs and answers are unknown"
                raise GalaxyVoteError(f"{path} is {kind}. Give a run's .h5.")
            yield file
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise GalaxyVoteError(f"The checkpoint {path} is truncated or damaged ({error}). Copy it again.") from None


def read_card(path: Path) -> Card:
    with _reading(path) as file:
        stored = json.loads(file.attrs[_OURS])
        if (version := stored.pop("format")) > FORMAT:
            raise GalaxyVoteError(f"{path} was written by a newer galaxyvote. Upgrade to read it.")
        if version == 1:
            stored = format_1.card(stored)
        stored["task"] = tasks.from_json(stored["task"])
        stored["base_tree"] = stored.get("base_tree") and tasks.from_json(stored["base_tree"])
        stored["recipe"] = settings.from_json(stored["recipe"])
        stored["preprocessing"] = Preprocessing.from_json(stored["preprocessing"])
        return Card(**stored)


def read_training_set(path: Path) -> TrainingSet:
    with _reading(path) as file:
        ours = file[_OURS]
        signatures = ours["signatures"][()] if "signatures" in ours else TrainingSet.of().signatures
        return TrainingSet(json.loads(ours["ids"][()].tobytes()), signatures, ours["fingerprints"][()])


def read_typical(path: Path) -> Typical | None:
    with _reading(path) as file:
        stored = file[_OURS].get("typical")
        return Typical(**{name: values[()] for name, values in stored.items()}) if stored else None


def read_weights(path: Path) -> Weights:
    """The weights as trained: tied, unfolded and not calibrated."""
    with _reading(path) as file:
        layers = file[f"{_OURS}/weights"].items()
        return {name: [group[str(index)][()] for index in range(len(group))] for name, group in layers}


def load_network(path: Path) -> keras.Model:
    """The stock network. A file that names anything but Keras's own layers and operations is refused."""
    with _reading(path) as file, tempfile.TemporaryDirectory() as folder:
        from galaxyvote.backend import building, keras
        from galaxyvote.models import graphs

        if part := graphs.unsafe_part(file.attrs["model_config"]):
            raise GalaxyVoteError(f"{path} holds a {part}, which could run code. It was not loaded.")
        copy = shutil.copyfile(path, Path(folder, "stock.h5"))  # Keras goes by the suffix, and locks the file
        with building():
            return keras.models.load_model(copy, compile=False, safe_mode=True)
