"""Examples to learn from, and their batches, which are made on other threads while the model works."""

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

    def prior(self) -> np.ndarray:
        return scores.prior(self.targets[self.rows], self.weights[self.rows])

    def batch_size(self, recipe: Recipe) -> int:
        return min(recipe.batch_size, self.epoch_rows or len(self.rows))

    def steps(self, recipe: Recipe) -> int:
        """Batches in an epoch. All are full, so a few galaxies, different each time, sit an epoch out."""
        return (self.epoch_rows or len(self.rows)) // self.batch_size(recipe)


def augmented(examples: Examples, recipe: Recipe, first_epoch: int = 0) -> Generator[Batch, None, None]:
    """(pixels, targets, weights) until the last epoch's end. An epoch follows from the seed and its number alone."""
    changes, batch_size = recipe.augmentation, examples.batch_size(recipe)

    def plans() -> Iterator[tuple]:
        for epoch in range(first_epoch, recipe.epochs):
            rng = np.random.default_rng([recipe.seed, epoch])
            order = rng.permutation(examples.rows)
            matrices, restyled = augmentation.draw(changes, len(order), recipe.side, recipe.size, rng)
            for step in range(examples.steps(recipe)):
                part = slice(step * batch_size, (step + 1) * batch_size)
                yield order[part], matrices[part], restyled[part], rng.integers(2**63)

    def make(plan: tuple) -> Batch:
        rows, matrices, restyled, seed = plan
        pixels = np.empty((len(rows), recipe.size, recipe.size, 3), np.uint8)
        for row, matrix, out in zip(rows, matrices, pixels, strict=True):
            augmentation.warp(examples.images[row], matrix, out)
        rng = np.random.default_rng(seed)
        if changes.colour:
            augmentation.recolour(pixels, changes.colour, rng)
        for index in np.flatnonzero(restyled):
            augmentation.restyle(pixels[index], rng)
        return pixels, examples.targets[rows], examples.weights[rows]

    return parallel.ahead(make, plans())


def plain(examples: Examples, recipe: Recipe, part: slice) -> Batch:
    """(pixels, targets, weights), cropped as the checkpoint crops and never augmented."""
    margin = (recipe.side - recipe.size) // 2
    kept, rows = slice(margin, margin + recipe.size), examples.rows[part]
    return examples.images[rows, kept, kept], examples.targets[rows], examples.weights[rows]
