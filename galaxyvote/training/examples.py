"""Examples to learn from, and their batches, which are made on other threads while the model works."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from galaxyvote import parallel
from galaxyvote.images import augmentation
from galaxyvote.recipe import Recipe
from galaxyvote.tasks import scores

Batch = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Examples:
    """Some rows of a training set. The arrays are the whole set's, and are never copied."""

    images: np.ndarray  # (n, side, side, 3) uint8
    targets: np.ndarray  # (n, answers) float32
    weights: np.ndarray  # (n,) float32
    rows: np.ndarray
    epoch_rows: int | None = None  # how many of them make an epoch, if not all
    confidence: np.ndarray | None = None  # (n, answers) float32: how much each target counts, if they differ

    def for_the_loss(self, rows: np.ndarray) -> np.ndarray:
        """The targets, and after them their confidence."""
        targets = self.targets[rows]
        return targets if self.confidence is None else np.concatenate([targets, self.confidence[rows]], axis=-1)

    def prior(self) -> np.ndarray:
        return scores.prior(self.targets[self.rows], self.weights[self.rows])

    def batch_size(self, recipe: Recipe) -> int:
        return min(recipe.batch_size, self.epoch_rows or len(self.rows))

    def steps(self, recipe: Recipe) -> int:
        """Batches in an epoch. All are full, so a few galaxies, different each time, sit an epoch out."""
        return (self.epoch_rows or len(self.rows)) // self.batch_size(recipe)


def stack_counts(steps: int, most: int) -> list[int]:
    """An epoch's batches in nearly equal stacks of at most `most`."""
    return [len(part) for part in np.array_split(range(steps), math.ceil(steps / most))]


def augmented(
    examples: Examples, recipe: Recipe, first_epoch: int = 0, most: int = 1, replicas: int = 1
) -> Generator[Batch]:
    """Stacks of up to `most` batches of (pixels, targets, weights), until the last epoch's end.

    An epoch follows from the seed and its number alone, whatever the stacks and the number of `replicas`.
    """
    changes, batch_size, steps = recipe.augmentation, examples.batch_size(recipe), examples.steps(recipe)

    def plans() -> Iterator[tuple]:
        for epoch in range(first_epoch, recipe.epochs):
            rng = np.random.default_rng([recipe.seed, epoch])
            order = rng.permutation(examples.rows)
            matrices, restyled = augmentation.draw(changes, len(order), recipe.side, recipe.size, rng)
            start = 0
            for count in stack_counts(steps, most):
                part = slice(start * batch_size, (start + count) * batch_size)
                yield order[part], matrices[part], restyled[part].reshape(count, -1), rng.integers(2**63, size=count)
                start += count

    def make(plan: tuple) -> Batch:
        rows, matrices, restyled, seeds = plan
        pixels = np.empty((*restyled.shape, recipe.size, recipe.size, 3), np.uint8)
        for row, matrix, out in zip(rows.tolist(), matrices, pixels.reshape(-1, *pixels.shape[2:]), strict=True):
            augmentation.warp(examples.images[row], matrix, out)
        for batch, marked, seed in zip(pixels, restyled, seeds, strict=True):
            rng = np.random.default_rng(seed)
            if changes.colour:
                augmentation.recolour(batch, changes.colour, rng)
            for index in np.flatnonzero(marked):
                augmentation.restyle(batch[index], rng)
            for index in np.flatnonzero(rng.random(len(batch)) < changes.other_stretches):
                augmentation.restretch(batch[index], rng)
        rows = rows.reshape(restyled.shape)
        scale = padded_size(batch_size, replicas) / batch_size
        return _padded((pixels, examples.for_the_loss(rows), scale * examples.weights[rows]), replicas, axis=1)

    return parallel.ahead(make, plans())


def plain(examples: Examples, recipe: Recipe, part: slice, replicas: int = 1) -> Batch:
    """(pixels, targets, weights), cropped as the checkpoint crops and never augmented.

    Only the last part may be of a length that the `replicas` cannot share.
    """
    margin = (recipe.side - recipe.size) // 2
    kept, rows = slice(margin, margin + recipe.size), examples.rows[part]
    scale = padded_size(len(examples.rows), replicas) / len(examples.rows)
    return _padded(
        (examples.images[rows, kept, kept], examples.for_the_loss(rows), scale * examples.weights[rows]),
        replicas,
        axis=0,
    )


def padded_size(count: int, replicas: int) -> int:
    return math.ceil(count / replicas) * replicas


def _padded(batch: Batch, replicas: int, axis: int) -> Batch:
    """Devices need equal shares, so a batch is filled up with repeated pictures that have no target and no weight."""
    pixels, targets, weights = batch
    count = pixels.shape[axis]
    if count % replicas == 0:
        return batch
    rows = np.arange(padded_size(count, replicas))
    pixels, targets, weights = (array.take(rows, axis, mode="wrap") for array in batch)
    targets[..., count:, :], weights[..., count:] = np.nan, 0
    return pixels, targets, weights
