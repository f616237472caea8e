import numpy as np
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint
from galaxyvote.backend import keras

layers = keras.layers
SMALL = {"size": 16, "crop": 0.5, "epochs": 1, "learning_rate": 0.01}


def varied(x):
    """Layers without names, one used twice, a model within the model, and a layer with several arguments."""
    twice = layers.SeparableConv2D(4, 3, padding="same", depthwise_constraint="max_norm")
    x = layers.Conv2D(4, 3, 2, kernel_regularizer="l1", kernel_initializer="lecun_normal")(layers.RandomFlip()(x))
    x = twice(layers.Activation("gelu")(twice(layers.BatchNormalization()(x))))
    x = keras.Sequential([layers.PReLU(), layers.LayerNormalization(), layers.Reshape((-1, 4))])(x)
    return layers.Flatten()(layers.Lambda(keras.ops.tanh)(layers.MultiHeadAttention(1, 2)(x, x)))


def test_a_users_function_trains_is_found_again_and_can_be_fine_tuned_without_it(votes, unseen, tmp_path, capfd):
    result = galaxyvote.train("convnet", network=varied, data=votes, out=tmp_path, **SMALL)
    assert galaxyvote.train("convnet", network=varied, data=votes, out=tmp_path, **SMALL) == result
    assert "has already finished" in capfd.readouterr().err

    tuned = galaxyvote.finetune(unseen, model=result.checkpoint, out=tmp_path, epochs=1, folds=0, head_only=True)
    before, after = (galaxyvote.load(run.checkpoint).embed(votes).iloc[:, 1:] for run in (result, tuned))
    assert before.std().max() > 1e-3
    np.testing.assert_allclose(after, before, atol=1e-5)
    assert checkpoint.read_card(tuned.checkpoint).recipe.network.name == "own"


class Custom(layers.Layer):
    def call(self, x):
        return x


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (lambda x: layers.Flatten()(layers.Lambda(lambda pixels: pixels**2)(x)), "holds Python code"),
        (lambda x: layers.Flatten()(Custom()(x)), "is a Custom"),
        (lambda x: layers.Flatten()(x + x), "operation Add"),
        (lambda x: layers.Dense(4, lambda it: it)(layers.Flatten()(x)), "cannot be saved"),
        (lambda x: layers.Conv2D(2, 3)(x), "one vector of features"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_the_first_epoch(network, message, votes, tmp_path, capfd):
    with pytest.raises(GalaxyVoteError, match=message):
        galaxyvote.train("convnet", network=network, data=votes, out=tmp_path, **SMALL)
    assert "Epoch" not in capfd.readouterr().err
