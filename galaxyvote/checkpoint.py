"""The only code that writes or reads a .h5 model. docs/checkpoints.md describes the format.

Keras is imported only to build or save a network, so that a wrong file is named at once.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from galaxyvote import files, tasks
from galaxyvote.data.framing import Framing
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe import Recipe

if TYPE_CHECKING:
    import keras

FORMAT = 1
SHIPPED = Path(__file__).with_name("galaxy_zoo.h5")

_OURS = "galaxyvote"  # the name of both our attribute and our group
_STORED_OBJECTS = re.compile(
    "Add|AveragePooling2D|BatchNormalization|Concatenate|Conv2D|Cropping2D|Dense|Dropout|Flatten|Identity|InputLayer|"
    "GlobalAveragePooling[12]D|Lambda|MaxPooling2D|Normalization|ReLU|Reshape|Softmax|"
    "Functional|DTypePolicy|__keras_tensor__|__tuple__|GlorotUniform|HeUniform|Zeros|Ones|L2"
)


@dataclass(frozen=True)
class Card:
    """What a checkpoint says about itself."""

    task: tasks.Task
    recipe: Recipe
    channels: tuple[list[float], list[float]]  # the mean and variance of the training pixels
    framing: Framing | None = None
    interval_widths: list[float] | None = None
    scores: dict[str, float] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self), "task": tasks.to_json(self.task)})


@dataclass(frozen=True)
class Seen:
    """The galaxies that a model was trained on."""

    ids: list[str]
    fingerprints: np.ndarray  # uint64

    def __add__(self, other: "Seen") -> "Seen":
        return Seen(self.ids + other.ids, np.concatenate([self.fingerprints, other.fingerprints]))


def save(path: Path, trained: "keras.Model", card: Card, seen: Seen) -> None:
    """Write the network in stock layers, with the weights as trained beside it. Whole or not at all."""
    from galaxyvote import backend
    from galaxyvote.models.export import export

    with _writing(path) as file:
        backend.h5_format.save_model_to_hdf5(export(trained, card.recipe.side), file, include_optimizer=False)
        file.attrs[_OURS] = replace(card, versions=backend.versions()).to_json()
        for layer in trained.layers:
            for index, weight in enumerate(layer.get_weights()):
                file[f"{_OURS}/weights/{layer.name}/{index}"] = weight
        file[f"{_OURS}/ids"] = np.frombuffer(json.dumps(seen.ids).encode(), np.uint8)
        file[f"{_OURS}/fingerprints"] = seen.fingerprints


def replace_card(path: Path, card: Card) -> None:
    with _writing(path, path.read_bytes()) as file:
        file.attrs[_OURS] = card.to_json()


def compact(path: Path, target: Path) -> None:
    """Write a copy of half the size: kernels are rounded to 11 significant bits, and compressed."""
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

        file.attrs.update(source.attrs)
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
        with h5py.File(path, locking=False) as file:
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
        if stored.pop("format") > FORMAT:
            raise GalaxyVoteError(f"{path} was written by a newer galaxyvote. Upgrade to read it.")
        stored["task"], stored["recipe"] = tasks.from_json(stored["task"]), Recipe.from_json(stored["recipe"])
        stored["framing"] = stored["framing"] and Framing(**stored["framing"])
        return Card(**stored)


def read_seen(path: Path) -> Seen:
    with _reading(path) as file:
        return Seen(json.loads(file[f"{_OURS}/ids"][()].tobytes()), file[f"{_OURS}/fingerprints"][()])


def read_weights(path: Path) -> dict[str, list[np.ndarray]]:
    """The weights as trained, tied and unfolded, by layer."""
    with _reading(path) as file:
        layers = file[f"{_OURS}/weights"].items()
        return {name: [group[str(index)][()] for index in range(len(group))] for name, group in layers}


def load_network(path: Path) -> "keras.Model":
    """The stock network. A file that names any layer or function beyond those we write is refused."""

    def check(stored: dict[str, Any]) -> dict[str, Any]:
        name = stored.get("class_name")
        divides = name == "function" and stored.get("config") == "divide"
        allowed = name is None or divides or _STORED_OBJECTS.fullmatch(name)
        if not allowed or str(stored.get("module") or "keras").split(".")[0] != "keras":
            raise GalaxyVoteError(f"{path} holds a {name}, which no checkpoint of ours does. It was not loaded.")
        return stored

    with _reading(path) as file:
        json.loads(file.attrs["model_config"], object_hook=check)
        from galaxyvote.backend import h5_format

        return h5_format.load_model_from_hdf5(file, compile=False, safe_mode=True)
