"""A network that does not care which way is up, with a head that follows the vote tree.

    python train_equivariant.py --preset quick       # RMSE 0.094 in 50 s, from 7,000 galaxies on two cores
    python train_equivariant.py                      # 0.089 in 7 minutes
    python train_equivariant.py --preset best        # 0.088: the teacher of the shipped model

It trains on class folders too. docs/results.md has the method.
"""

from dataclasses import replace

from galaxyvote.cli import train_script
from galaxyvote.recipe import Augmentation, Equivariant, Lambda, Recipe

RECIPE = Recipe(
    network=Equivariant(width=24, depth=1, activation="silu"),  # its layers are in models/equivariant.py
    size=64,
    crop=0.43,
    scaling=Lambda(standardise=True),
    reframe=True,  # the crop is for Galaxy Zoo's cutouts; galaxies that fill more or less of theirs get another
    head="tree",  # for votes, as is the next
    cross_entropy=0.01,
    label_smoothing=0.1,  # for classes
    augmentation=Augmentation(turns="rotate", shift=0.007, zoom=0.2, colour=0.1, other_surveys=0.15),
    validation_split=0.1,
    optimizer="muon",
    learning_rate=0.04,
    weight_decay=0.03,
    schedule="linear",
    batch_size=32,
    epochs=45,
    tuned_for=7200,  # galaxies; more get larger batches and fewer epochs
)
PRESETS = {
    "quick": replace(
        RECIPE,
        network=Equivariant(width=16, depth=1, activation="silu"),
        augmentation=Augmentation(turns="rotate", shift=0.007, zoom=0.1),
        epochs=10,
    ),
    "default": RECIPE,
    "best": replace(
        RECIPE, network=Equivariant(width=32, depth=1, activation="silu"), size=80, weight_decay=0.04, epochs=110
    ),
}

if __name__ == "__main__":
    train_script(RECIPE, PRESETS)
