"""What a run takes from the checkpoint that it fine-tunes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from galaxyvote.checkpoint import Weights
from galaxyvote.tasks import Task
from galaxyvote.training_set import TrainingSet

if TYPE_CHECKING:
    import keras

# "epochs" trains from the weights as they are, and "head, then epochs" first fits the output layer. "head" stops
# there. "chosen" goes on only if held-out galaxies gain by it.
Plan = Literal["epochs", "head", "head, then epochs", "chosen"]


@dataclass(frozen=True)
class Start:
    weights: Weights  # in the order of their layers
    training_set: TrainingSet
    digest: str
    base_task: Task
    base_output: list[np.ndarray]  # the kernel and bias that give its logits from its features
    plan: Plan

    def restore(self, model: keras.Model) -> None:
        """Only "output" may be missing."""
        for layer, weights in zip((it for it in model.layers if it.weights), self.weights.values(), strict=False):
            layer.set_weights(weights)


def in_layer_order(weights: Weights, network: keras.Model) -> Weights:
    return {layer.name: weights[layer.name] for layer in network.layers if layer.name in weights}
