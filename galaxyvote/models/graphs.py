"""Telling whether two networks of stock layers are the same, and whether one is safe to load."""

import inspect
import json
from functools import cache
from typing import Any

from galaxyvote import files
from galaxyvote.backend import keras

# Stock layers that run code from elsewhere or open files.
_UNSAFE = "FlaxLayer IntegerLookup JaxLayer Pipeline StringLookup TFSMLayer TextVectorization TorchModuleWrapper"
_STRUCTURE = ("Functional", "DTypePolicy", "__keras_tensor__", "__tuple__", "__slice__", "__ellipsis__")
# What two copies of one network may differ in.
_INCIDENTAL = ("name", "dtype", "trainable", "module", "registered_name", "shared_object_id", "output_shape")


def digest(stock: keras.Model) -> str:
    """A short name for its layers, their settings and how they are joined. Weights have no say."""
    config = stock.get_config()
    place = {layer["name"]: index for index, layer in enumerate(config["layers"])}

    def essential(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(essential, value))
        if not isinstance(value, dict):
            return value
        if value.get("class_name") == "__keras_tensor__":
            name, *indices = value["config"]["keras_history"]
            return [place[name], *indices]
        if value.get("class_name") == "__tuple__":
            return essential(value["config"]["value"])
        # A newer Keras adds settings, which are off by default.
        kept = {key: it for key, it in value.items() if key not in _INCIDENTAL and it is not None and it is not False}
        return {key: essential(it) for key, it in kept.items()}

    layers = [[layer["class_name"], layer["config"], layer["inbound_nodes"]] for layer in config["layers"]]
    if "standardise" in place:  # its numbers are those of the training pixels
        layers[place["standardise"]] = []
    return files.digest(json.dumps(essential(layers), sort_keys=True, default=str))


def portable(described: str) -> str:
    """A model's JSON as Keras 3.3 reads it too: without the settings that are at their defaults, and so may be new."""

    def plain(stored: dict[str, Any]) -> Any:
        name, config = stored.get("class_name"), stored.get("config", {})
        if name == "DTypePolicy":
            return config["name"]
        if name == "Lambda":
            config.pop("output_shape", None)  # it can be inferred, and 3.3 misreads it
            function = config["function"]  # 3.15 writes a module in which it cannot be found
            function |= {"module": "keras.ops", "registered_name": function["config"]}
        if name == "Functional":
            for end in ("input_layers", "output_layers"):
                config[end] = [config[end]] if isinstance(config[end][0], str) else config[end]
        elif isinstance(name, str) and name in _stock_classes():
            defaults = {
                key: it.default for key, it in inspect.signature(_stock_classes()[name].__init__).parameters.items()
            }
            stored["config"] = {key: it for key, it in config.items() if it != defaults.get(key)}
        return stored

    return json.dumps(json.loads(described, object_hook=plain))


def unsafe_part(described: str) -> str | None:
    """The first thing in a model's JSON that is not a stock part of Keras, or that could run other code."""
    found = []

    def check(stored: dict[str, Any]) -> dict[str, Any]:
        name = stored.get("class_name")
        if name == "function":
            name = stored.get("config")
            safe = isinstance(name, str) and (hasattr(keras.ops, name) or hasattr(keras.activations, name))
        else:
            safe = name is None or name in _STRUCTURE or name in list(_stock_classes())
        if not safe or str(stored.get("module") or "keras").split(".")[0] != "keras":
            found.append(str(name))
        return stored

    json.loads(described, object_hook=check)
    return next(iter(found), None)


@cache
def _stock_classes() -> dict[str, Any]:
    families = (keras.layers, keras.initializers, keras.regularizers, keras.constraints)
    found = {name: value for family in families for name, value in vars(family).items() if isinstance(value, type)}
    return {name: value for name, value in found.items() if name not in _UNSAFE.split()}
