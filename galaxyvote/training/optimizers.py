"""Optimisers and learning-rate schedules."""

import math
from typing import Any

from galaxyvote.backend import keras
from galaxyvote.recipe import Recipe

ops = keras.ops


def _is_kernel(variable: keras.Variable) -> bool:
    """A ConvBlock's matrix, or a stock convolution's kernel."""
    return variable.name == "matrix" or len(variable.shape) == 4


class Muon(keras.optimizers.Optimizer):
    """Muon (Jordan et al. 2024) on each convolution's kernel, and Adam on everything else.

    Muon steps along the momentum with its singular values all set near 1. Keras's own version skips
    convolutions. The learning rate and the weight decay are the matrices'.
    """

    MOMENTUM = 0.9
    ADAM_RATE = 0.1  # as a share of the matrices' rate
    ADAM_BETA_2 = 0.99
    NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)

    def __init__(self, learning_rate: Any, matrix_decay: float = 0.0) -> None:
        super().__init__(learning_rate, name="muon")
        self.matrix_decay = matrix_decay

    def build(self, variables: list[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._momenta = [self.add_variable_from_reference(variable, "momentum") for variable in variables]
        self._squares = [None if _is_kernel(it) else self.add_variable_from_reference(it, "square") for it in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        momentum, square = self._momenta[index], self._squares[index]
        average = self.MOMENTUM * momentum + (1 - self.MOMENTUM) * gradient
        self.assign(momentum, average)
        if square is None:
            nesterov = self.MOMENTUM * average + (1 - self.MOMENTUM) * gradient
            direction = self.orthogonal(ops.reshape(nesterov, (-1, variable.shape[-1])))
            step = ops.reshape(direction, variable.shape) + self.matrix_decay * variable
        else:
            steps = ops.cast(self.iterations + 1, "float32")
            power = self.ADAM_BETA_2 * square + (1 - self.ADAM_BETA_2) * ops.square(gradient)
            self.assign(square, power)
            unbias = ops.sqrt(1 - self.ADAM_BETA_2**steps) / (1 - self.MOMENTUM**steps)
            step = (self.ADAM_RATE * unbias) * average / (ops.sqrt(power) + 1e-8)
        self.assign_sub(variable, learning_rate * step)

    def orthogonal(self, matrix: Any) -> Any:
        """The matrix with its singular values all brought near 1."""
        a, b, c = self.NEWTON_SCHULZ
        matrix = matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-30)
        for _ in range(5):
            gram = ops.transpose(matrix) @ matrix
            matrix = a * matrix + matrix @ (b * gram + c * (gram @ gram))
        return matrix


def schedule(recipe: Recipe, steps: int) -> Any:
    """The learning rate over `steps` batches. On a plateau schedule it is a number that a callback lowers."""
    peak = recipe.learning_rate
    if recipe.schedule == "one-cycle":
        rise = max(round(0.3 * steps), 1)
        return keras.optimizers.schedules.CosineDecay(
            peak / 25, max(steps - rise, 1), warmup_target=peak, warmup_steps=rise
        )
    if recipe.schedule == "linear":
        return WarmupThenLinear(peak, steps)
    return peak


class WarmupThenLinear(keras.optimizers.schedules.LearningRateSchedule):
    """Up to the peak in the first 5 % of the steps, then down to zero."""

    def __init__(self, peak: float, steps: int) -> None:
        self.peak, self.steps, self.rise = peak, steps, math.ceil(0.05 * steps)

    def __call__(self, step: Any) -> Any:
        step = ops.cast(step, "float32")
        return self.peak * ops.minimum((step + 1) / self.rise, (self.steps - step) / (self.steps - self.rise + 1))


def build(recipe: Recipe, steps: int) -> keras.optimizers.Optimizer:
    if recipe.optimizer == "muon":
        return Muon(schedule(recipe, steps), recipe.weight_decay)
    return keras.optimizers.Adam(schedule(recipe, steps), weight_decay=recipe.weight_decay or None)
