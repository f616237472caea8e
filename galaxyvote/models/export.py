"""From the network that was trained to the one that users load, and back."""

from collections.abc import Callable
from typing import Any

from galaxyvote import backend
from galaxyvote.backend import keras
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.models import stem
from galaxyvote.models.layers import Exportable

Call = Callable[..., Any]  # takes a layer and its arguments, and gives the tensor that stands for its output


def export(trained: keras.Model, side: int) -> keras.Model:
    """A float32 copy in stock layers. It takes the whole cutout at `side` px, and crops it itself."""
    copy = _copier()

    def call(layer: keras.Layer, *arguments: Any, **keywords: Any) -> Any:
        if layer.name == "scale":
            arguments = (keras.layers.Cropping2D((side - trained.input_shape[1]) // 2, name="crop")(cutout),)
        return layer.export(*arguments) if isinstance(layer, Exportable) else copy(layer, *arguments, **keywords)

    with backend.building():
        cutout = keras.Input((side, side, 3), name="cutout")
        return keras.Model(cutout, _replay(trained, cutout, call), name=trained.name)


def stored_layers(stock: keras.Model) -> Callable[[keras.KerasTensor], keras.KerasTensor]:
    """A checkpoint's layers from its scaled pixels to its features, with their weights, as a network function."""

    def network(x: keras.KerasTensor) -> keras.KerasTensor:
        copy, features = _copier(), []

        def call(layer: keras.Layer, *arguments: Any, **keywords: Any) -> Any:
            if layer.name == "features":
                features.append(arguments[0])
            if features or layer.name in stem.LAYERS:
                return features[0] if features else x
            return copy(layer, *arguments, **keywords)

        _replay(stock, x, call)
        return features[0]

    return network


def _replay(model: keras.Model, x: keras.KerasTensor, call: Call) -> keras.KerasTensor:
    """Go through `model` from `x`, with `call` in place of each layer. A model within it is laid out flat."""
    results = []

    def step(layer: Any, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(layer, keras.Layer):
            raise GalaxyVoteError(
                f"The network uses the operation {type(layer).__name__}, but a checkpoint holds only layers. "
                "Use one of keras.layers, such as Add()([a, b]) for a + b."
            )
        nested = isinstance(layer, keras.Sequential | keras.Function)
        results.append(_replay(layer, arguments[0], call) if nested else call(layer, *arguments, **keywords))
        return results[-1]

    if isinstance(model, keras.Sequential):
        for layer in model.layers:
            x = step(layer, x)
        return x
    uncompiled = keras.Model(model.inputs[0], model.outputs[0])
    keras.models.clone_model(uncompiled, x, clone_function=lambda layer: layer, call_function=step)
    return results[-1]


def _copier() -> Call:
    """Calls a copy of a layer, in the present precision. A layer that is used twice is copied once."""
    copies: dict[int, keras.Layer] = {}

    def copy(layer: keras.Layer, *arguments: Any, **keywords: Any) -> Any:
        if id(layer) in copies:
            return copies[id(layer)](*arguments, **keywords)
        copies[id(layer)] = _new_like(layer)
        output = copies[id(layer)](*arguments, **keywords)
        copies[id(layer)].set_weights(layer.get_weights())
        return output

    return copy


def _new_like(layer: keras.Layer) -> keras.Layer:
    kind = type(layer)
    if getattr(keras.layers, kind.__name__, None) is not kind:
        raise GalaxyVoteError(
            f"The layer {layer.name} is a {kind.__name__}, whose code a checkpoint cannot hold. "
            "Build it from keras.layers."
        )
    if kind is keras.layers.Lambda:
        if getattr(keras.ops, getattr(layer.function, "__name__", ""), None) is not layer.function:
            raise GalaxyVoteError(
                f"The Lambda layer {layer.name} holds Python code, which a checkpoint cannot. "
                "Give it a function of keras.ops, or use other layers."
            )
        return kind(layer.function, arguments=layer.arguments, name=layer.name)
    try:
        return kind.from_config({**_without_precision(layer.get_config()), "trainable": True})
    except (TypeError, ValueError) as error:
        raise GalaxyVoteError(
            f"The layer {layer.name} cannot be saved. Give it only Keras's own activations and initializers."
        ) from error


def _without_precision(config: Any) -> Any:
    if not isinstance(config, dict):
        return config
    return {name: _without_precision(value) for name, value in config.items() if name != "dtype"}
