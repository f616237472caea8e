"""A network that does not care which way is up, with a head that follows the vote tree.

    python train_equivariant.py --preset quick       # RMSE 0.094 in 50 s, from 7,000 galaxies on two cores
    python train_equivariant.py                      # 0.089 in 7 minutes
    python train_equivariant.py --preset best        # 0.088: the model that ships in the package

It trains on class folders too. docs/results.md has the method.
"""

from galaxyvote.recipe import Augmentation, Recipe

RECIPE: Recipe = Recipe(
    architecture="equivariant",
    size=64,
    crop=0.43,
    width=24,
    depth=1,
    activation="silu",
    head="tree",
    cross_entropy=0.01,
    label_smoothing=0.1,
    augmentation=Augmentation(turns="rotate", shift=0.007, zoom=0.2, colour=0.1, other_surveys=0.15),
    optimizer="muon",
    learning_rate=0.04,
    weight_decay=0.03,
    schedule="linear",
    batch_size=32,
    epochs=45,
    tuned_for=7200,  # galaxies; more get larger batches and fewer epochs
    reframe=True,
)
PRESETS: dict[str, Recipe] = {
    "quick": RECIPE.changed(width=16, epochs=10, augmentation=Augmentation("rotate", shift=0.007, zoom=0.1)),
    "default": RECIPE,
    "best": RECIPE.changed(size=80, width=32, epochs=110, weight_decay=0.04),
}

if __name__ == "__main__":
    from galaxyvote.cli import train_script

    train_script(RECIPE, PRESETS)
