"""The settings of a model, in the names that the train_*.py scripts use. Nothing here imports Keras."""

from galaxyvote.recipe.callbacks import EarlyStopping, ModelCheckpoint, ReduceLROnPlateau
from galaxyvote.recipe.inputs import Augmentation, ImageDataGenerator, Lambda
from galaxyvote.recipe.networks import Convnet, DenseNet, Equivariant, Galaxy10Net, Network, OwnNetwork
from galaxyvote.recipe.recipe import Changes, Head, Recipe, require_effect

__all__ = [
    "Augmentation",
    "Changes",
    "Convnet",
    "DenseNet",
    "EarlyStopping",
    "Equivariant",
    "Galaxy10Net",
    "Head",
    "ImageDataGenerator",
    "Lambda",
    "ModelCheckpoint",
    "Network",
    "OwnNetwork",
    "Recipe",
    "ReduceLROnPlateau",
    "require_effect",
]
