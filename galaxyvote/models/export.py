"""From the network that was trained to the one that users load."""

from galaxyvote.backend import keras
from galaxyvote.models.layers import Exportable, filled


def export(trained: keras.Model, side: int) -> keras.Model:
    """A float32 copy in stock layers. It takes the whole cutout at `side` px, and crops it itself."""
    outside = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        cutout = keras.Input((side, side, 3), name="cutout")
        cropped = keras.layers.Cropping2D((side - trained.input_shape[1]) // 2, name="crop")(cutout)
        copies = {id(trained.input): cropped}
        for layer in trained.layers[1:]:
            x = keras.tree.map_structure(lambda tensor: copies[id(tensor)], layer.input)
            copies[id(layer.output)] = layer.export(x) if isinstance(layer, Exportable) else _copied(layer, x)
        return keras.Model(cutout, copies[id(trained.output)], name=trained.name)
    finally:
        keras.config.set_dtype_policy(outside)


def _copied(layer: keras.Layer, x: keras.KerasTensor) -> keras.KerasTensor:
    copy = type(layer).from_config({**layer.get_config(), "dtype": "float32", "trainable": True})
    return filled(copy, x, layer.get_weights())
