"""Kaggle's Galaxy Challenge."""

from galaxyvote.sources import Cutout

COMMAND = "kaggle competitions download -c galaxy-zoo-the-galaxy-challenge"
TRAINING_GALAXIES = 61_578
FOLDERS = ("images_training_rev1", "images_test_rev1")


def is_its_picture(cutout: Cutout) -> bool:
    """Its folders are not classes."""
    folders = cutout.folders
    return bool(folders) and folders[-1] in FOLDERS and cutout.id.isdecimal()
