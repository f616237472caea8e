from typing import get_args

import numpy as np
import pytest

from galaxyvote import backend, checkpoint, models, scripts
from galaxyvote.backend import keras
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.models.export import export
from galaxyvote.recipe import Head
from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.votes import GALAXY_ZOO
from galaxyvote.training import fit
from galaxyvote.training_set import TrainingSet
from tests.tiny import TINY

CHANNELS = ([0.1, 0.2, 0.3], [0.01, 0.02, 0.03])
PRIOR = GALAXY_ZOO.scale(GALAXY_ZOO.fractions(np.ones((1, 37))))[0]


def card_of(recipe, task=GALAXY_ZOO):
    return checkpoint.Card(task, recipe, Preprocessing(recipe.side), CHANNELS)


def built(name, **settings):
    recipe = scripts.recipe(name).changed(**settings)
    return recipe, fit.built(card_of(recipe), PRIOR)


def randomised(name, **settings):
    """With weights that are all in use, unlike those of a new network."""
    recipe, model = built(name, **TINY[name] | settings)
    rng = np.random.default_rng(0)
    for weight in model.weights:
        weight.assign(weight.numpy() + rng.normal(0, 0.05, weight.shape).astype(np.float32))
    return recipe, model, rng.integers(0, 256, (4, recipe.side, recipe.side, 3)).astype(np.float32)


@pytest.mark.parametrize(("name", "parameters"), [("convnet", 22_366_609), ("densenet", 267_634)])
def test_the_defaults_are_the_studys_networks(name, parameters):
    assert built(name)[1].count_params() == parameters


@pytest.mark.parametrize("name", TINY)
def test_the_exported_network_answers_as_the_trained_one(name):
    recipe, model, cutouts = randomised(name)
    kept = slice((recipe.side - recipe.size) // 2, (recipe.side + recipe.size) // 2)
    expected = np.clip(model(cutouts[:, kept, kept]), 0, 1)
    np.testing.assert_allclose(export(model, recipe.side)(cutouts), expected, atol=2e-5)


@pytest.mark.parametrize("head", get_args(Head))
@pytest.mark.parametrize("task", [GALAXY_ZOO, Classes(GALAXY_ZOO.columns)])
def test_every_head_is_saved_as_fractions_and_classes_sum_to_one(head, task, tmp_path):
    recipe = scripts.recipe("galaxy10").changed(size=16, width=1, head=head)
    model = fit.built(card_of(recipe, task), PRIOR)
    model.get_layer("output").bias.assign(np.linspace(-2, 2, 37))
    checkpoint.save(tmp_path / "a.h5", model, card_of(recipe, task), TrainingSet.of())
    answers = np.array(checkpoint.load_network(tmp_path / "a.h5")(np.zeros((1, recipe.side, recipe.side, 3))))
    assert 0 <= answers.min() < answers.max() <= 1
    assert (abs(answers.sum() - 1) < 1e-5) == (head == "softmax" or isinstance(task, Classes))


def test_the_convnets_options_move_dropout_and_remove_batch_norm():
    def layers(ending, **settings):
        return [it.name for it in built("convnet", size=16, width=1, **settings)[1].layers if it.name.endswith(ending)]

    assert len(layers("_dropout")) == 7 and layers("_dropout", dropout_at="dense") == ["top_dropout"]
    assert len(layers("_norm")) == 8 and not layers("_norm", batch_norm=False)


@pytest.mark.parametrize("size", [16, 48, 64, 80])
def test_quarter_turns_change_nothing_and_answers_sum_to_their_parent(size):
    recipe, model, cutouts = randomised("equivariant", size=size, crop=0.43)
    stock = export(model, recipe.side)
    answers = np.array(stock(cutouts))
    assert np.ptp(answers, axis=0).max() > 1e-3
    np.testing.assert_allclose(stock(np.rot90(cutouts, axes=(1, 2))), answers, atol=1e-5)
    np.testing.assert_allclose(GALAXY_ZOO.totals(answers), GALAXY_ZOO.reach(answers), atol=1e-5)


@pytest.mark.parametrize("mirrors", [True, False])
def test_a_mirror_changes_nothing_only_if_mirrors_are_tied(mirrors):
    recipe, model, cutouts = randomised("equivariant", size=48, crop=0.43, width=8, mirrors=mirrors)
    stock = export(model, recipe.side)
    assert np.allclose(stock(np.rot90(cutouts[:, ::-1], axes=(1, 2))), stock(cutouts), atol=1e-5) == mirrors


@pytest.mark.parametrize("name", ["convnet", "densenet"])
def test_training_starts_at_the_mean_and_a_negative_output_recovers(name):
    recipe, model = built(name, size=16, width=2)
    pixels, targets = np.random.default_rng(0).uniform(0, 255, (8, 16, 16, 3)), np.tile(PRIOR, (8, 1))
    np.testing.assert_allclose(model(pixels), targets, atol=1e-6)  # so no first loss of 950,000

    bias = model.get_layer("output").bias
    bias.assign(-np.ones(37))  # behind the study's ReLU, no gradient would reach it
    model.compile(keras.optimizers.SGD(1.0), GALAXY_ZOO.loss(recipe), run_eagerly=True)
    model.train_on_batch(pixels, targets)
    assert (bias.numpy() > -1).all()


def test_the_fast_silu_has_the_true_gradient():
    x = backend.tf.linspace(-20.0, 20.0, 401)
    with backend.tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        fast, true = backend.silu(x), keras.ops.silu(x)
    np.testing.assert_allclose(tape.gradient(fast, x), tape.gradient(true, x), atol=1e-5)


def test_batch_norm_statistics_settle_within_a_short_epoch():
    """Stale ones make validation blow up while training looks well."""
    layer, x = models.layers.BatchNorm(), np.random.default_rng(0).normal(5, 0.5, (64, 4, 4, 2)).astype("f4")
    for _ in range(80):
        training = layer(x, training=True)
    np.testing.assert_allclose(layer(x), training, atol=0.02)
