"""The Galaxy10 study's classifier: ten kinds of galaxy, from scratch.

    galaxyvote download galaxy10
    python train_galaxy10.py

The study reports 87 % on the full set. On a sample of 700 it scores 69 %; docs/results.md has the method.
"""

from galaxyvote.cli import train_script
from galaxyvote.recipe import Augmentation, Galaxy10Net, Lambda, Recipe

RECIPE = Recipe(
    network=Galaxy10Net(width=48, dropout=0.3),  # its layers are in models/galaxy10.py
    size=64,
    crop=2 / 3,  # 64 of the 72 px that cover the central three quarters
    task="classes",
    scaling=Lambda(standardise=True),
    augmentation=Augmentation(turns="d4", shift=4 / 96),
    validation_split=0.1,
    label_smoothing=0.05,
    optimizer="adam",
    learning_rate=2e-3,
    weight_decay=5e-4,
    schedule="one-cycle",
    batch_size=64,
    epochs=40,
)

if __name__ == "__main__":
    train_script(RECIPE)
