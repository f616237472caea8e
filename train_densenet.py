"""The DenseNet of Nilesh Patil's 2017 study, on Galaxy Zoo's vote fractions.

    python train_densenet.py                                                      # the study's size, for a GPU
    python train_densenet.py --size 24 --crop 0.3 --epochs 20 --schedule linear   # for a laptop: RMSE 0.104

Change a number here, or a layer in models/densenet.py, and the next run is a new one (docs/change-the-network.md).
"""

from galaxyvote.cli import train_script
from galaxyvote.recipe import (
    Augmentation,
    DenseNet,
    EarlyStopping,
    ImageDataGenerator,
    Lambda,
    ModelCheckpoint,
    Recipe,
    ReduceLROnPlateau,
)

RECIPE = Recipe(
    network=DenseNet(depth=64, width=10, l2=1e-4),  # its layers are in models/densenet.py; width is the growth rate
    size=128,  # cv2.resize makes each cutout 128 x 128, and all go into one uint8 array
    crop=1.0,
    task="votes",  # the targets are 37 float32 fractions; the study's int16 made them 0
    scaling=Lambda(divide_by=255.0),
    augmentation=Augmentation(ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True)),
    validation_split=0.1,  # the study validated on its training galaxies
    optimizer="adam",
    learning_rate=1e-3,  # the study's write-up gives 1e-5, the rate of its failed run
    batch_size=25,
    epochs=200,
    checkpoint=ModelCheckpoint(save_best_only=True),  # these three watch the validation RMSE
    schedule=ReduceLROnPlateau(factor=0.1, patience=5),
    early_stopping=EarlyStopping(patience=25),
)

if __name__ == "__main__":
    train_script(RECIPE)
