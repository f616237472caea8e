"""The 2017 study's DenseNet, on Galaxy Zoo's vote fractions.

    python train_densenet.py                                                      # the study's size, for a GPU
    python train_densenet.py --size 24 --crop 0.3 --epochs 20 --schedule linear   # for a laptop

The second scores RMSE 0.104 from 7,000 galaxies. docs/results.md has the method.
"""

from galaxyvote.recipe import Augmentation, Recipe

RECIPE: Recipe = Recipe(
    architecture="densenet",
    task="votes",
    size=128,
    crop=1.0,
    depth=64,
    width=10,  # the growth rate
    l2=1e-4,
    augmentation=Augmentation(turns="generator"),
    optimizer="adam",
    learning_rate=1e-3,  # the study's write-up gives 1e-5, the rate of its failed run
    schedule="plateau",
    batch_size=25,
    epochs=200,
    patience=25,
)

if __name__ == "__main__":
    from galaxyvote.cli import train_script

    train_script(RECIPE)
