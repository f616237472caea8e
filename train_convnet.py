"""The 2017 study's seven-block convnet, on Galaxy Zoo's vote fractions.

    python train_convnet.py                                       # the study's size, for a GPU
    python train_convnet.py --size 32 --crop 0.3 --epochs 20      # for a laptop: RMSE 0.125 from 7,000 galaxies

docs/results.md has the method.
"""

from galaxyvote.recipe import Augmentation, Recipe

RECIPE: Recipe = Recipe(
    architecture="convnet",
    task="votes",
    size=256,
    crop=1.0,
    width=32,
    dropout=0.2,
    augmentation=Augmentation(turns="generator"),
    optimizer="adam",
    learning_rate=2e-4,  # at the study's 1e-3, it did worse than predicting the mean
    schedule="plateau",
    batch_size=50,
    epochs=200,
    patience=20,
)

if __name__ == "__main__":
    from galaxyvote.cli import train_script

    train_script(RECIPE)
