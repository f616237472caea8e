"""The seven-block convnet of Nilesh Patil's 2017 study, on Galaxy Zoo's vote fractions.

    python train_convnet.py                                       # the study's size, for a GPU
    python train_convnet.py --size 32 --crop 0.3 --epochs 20      # for a laptop: RMSE 0.125 from 7,000 galaxies

Change a number here, or a layer in models/convnet.py, and the next run is a new one (docs/change-the-network.md).
"""

from galaxyvote.cli import train_script
from galaxyvote.recipe import (
    Augmentation,
    Convnet,
    EarlyStopping,
    ImageDataGenerator,
    Lambda,
    ModelCheckpoint,
    Recipe,
    ReduceLROnPlateau,
)

RECIPE = Recipe(
    network=Convnet(width=32, dropout=0.2),  # its layers are in models/convnet.py
    size=256,  # cv2.resize makes each cutout 256 x 256, and all go into one uint8 array
    crop=1.0,
    task="votes",  # the targets are 37 float32 fractions; the study's int16 made them 0
    scaling=Lambda(divide_by=255.0),
    augmentation=Augmentation(ImageDataGenerator(rotation_range=180, horizontal_flip=True, vertical_flip=True)),
    validation_split=0.1,
    optimizer="adam",
    learning_rate=2e-4,  # at the study's 1e-3, it did worse than predicting the mean
    batch_size=50,
    epochs=200,
    checkpoint=ModelCheckpoint(save_best_only=True),  # these three watch the validation RMSE
    schedule=ReduceLROnPlateau(factor=0.1, patience=5),
    early_stopping=EarlyStopping(patience=20),
)

if __name__ == "__main__":
    train_script(RECIPE)
