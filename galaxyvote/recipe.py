"""A recipe is every setting that shapes a trained model. The named ones are the train_*.py scripts."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.settings import check_types, replaced

MAX_SIDE = 2048

Head = Literal["linear", "relu", "sigmoid", "softmax", "tree"]

_NAMED_WHEN_SET = {"batch_norm", "dropout_at"}  # at their defaults, they are no part of a run's name


@dataclass(frozen=True)
class Augmentation:
    """How a training picture differs from the stored one. Lengths are shares of the cutout's side."""

    # "rotate": any angle and a mirror. "generator": the same, drawn by Keras's ImageDataGenerator.
    # "d4": the eight symmetries of the square.
    turns: Literal["none", "d4", "rotate", "generator"] = "none"
    shift: float = 0.0
    zoom: float = 0.0  # the largest change of log(size)
    colour: float = 0.0  # the spread of log(brightness); each band also varies by a third of it
    other_surveys: float = 0.0  # the share of pictures given another survey's scale, seeing and depth

    def __post_init__(self) -> None:
        check_types(self)


@dataclass(frozen=True)
class Recipe:
    architecture: Literal["convnet", "densenet", "galaxy10", "equivariant"]
    size: int  # the side that the first convolution sees, in pixels
    crop: float  # the share of the cutout's side that it covers
    epochs: int
    batch_size: int
    learning_rate: float
    task: Literal["votes", "classes", "either"] = "either"  # which labels to look for in a data folder
    width: int = 32  # filters in the first block; the DenseNet's growth rate
    depth: int = 0  # the DenseNet's layers; the equivariant network's residual blocks in each stage
    head: Head = "linear"  # classes get a softmax; with "sigmoid", sigmoids divided by their sum
    activation: Literal["relu", "silu"] = "relu"  # of the equivariant network
    batch_norm: bool = True  # of the convnet
    dropout: float = 0.0
    dropout_at: Literal["blocks", "dense"] = "blocks"  # of the convnet
    l2: float = 0.0  # a penalty in the loss, as the 2017 DenseNet had
    optimizer: Literal["adam", "muon"] = "adam"
    weight_decay: float = 0.0
    schedule: Literal["plateau", "one-cycle", "linear"] = "plateau"
    patience: int = 0  # stop after this many epochs without a better validation score; 0 never stops early
    label_smoothing: float = 0.0
    cross_entropy: float = 0.0  # the weight of the votes' cross-entropy beside their squared error
    balance: bool = False  # weigh classes equally, however rare
    freeze: bool = False  # train the output layer alone
    reframe: bool = False  # have `predict` rescale galaxies far from the trained size
    tuned_for: int = 0  # the number of galaxies that `scaled_to` starts from; 0 never scales
    augmentation: Augmentation = field(default_factory=Augmentation)
    seed: int = 0

    def __post_init__(self) -> None:
        check_types(self)
        convnet = self.architecture == "convnet"
        symmetric, dense = self.architecture == "equivariant", self.architecture == "densenet"
        for holds, rule in [
            (self.size >= 16, "size must be at least 16"),
            (0 < self.crop <= 1, "crop must be above 0 and at most 1"),
            (self.size <= MAX_SIDE * self.crop, f"size / crop must be at most {MAX_SIDE}"),
            (self.epochs >= 1, "epochs must be at least 1"),
            (self.batch_size >= 2, "batch size must be at least 2"),
            (0 < self.learning_rate < math.inf, "learning rate must be above 0"),
            (self.width >= 1, "width must be at least 1"),
            (0 <= self.dropout < 1, "dropout must be at least 0 and below 1"),
            (0 <= self.seed < 2**32, "seed must be from 0 to 4294967295"),
            (not symmetric or self.size % 16 == 0, "size must be a multiple of 16 to keep the symmetry"),
            (not symmetric or self.width % 4 == 0, "width must be a multiple of 4, the orientations"),
            (not dense or (self.depth >= 10 and self.depth % 6 == 4), "depth must be 10, 16, 22, ..."),
            (convnet or self.batch_norm, "convnet alone can do without batch normalisation"),
            (convnet or self.dropout_at == "blocks", "convnet alone has a choice of places for dropout"),
        ]:
            if not holds:
                raise GalaxyVoteError(f"The {rule}.")

    @property
    def side(self) -> int:
        """The side of the whole cutout as the checkpoint takes it, rounded to leave equal margins."""
        return self.size + 2 * round((self.size / self.crop - self.size) / 2)

    def changed(self, *, aug: str | None = None, **settings: Any) -> Self:
        """A copy with other settings. `aug` is "none", or the turns to use with this recipe's augmentation.

        An `augmentation` is a whole one, or a dictionary of changes to this recipe's.
        """
        if self.architecture == "densenet" and settings.get("dropout"):
            raise GalaxyVoteError("The DenseNet has no dropout.")
        augmentation = settings.pop("augmentation", self.augmentation)
        if isinstance(augmentation, dict):
            augmentation = replaced(self.augmentation, augmentation)
        if not isinstance(augmentation, Augmentation):
            raise GalaxyVoteError(f"augmentation is {augmentation!r}; give its settings, or use aug.")
        if aug is not None:
            augmentation = Augmentation() if aug == "none" else replaced(augmentation, {"turns": aug})
        return replaced(self, {**settings, "augmentation": augmentation})

    def scaled_to(self, galaxies: int) -> Self:
        """For a larger set: as many steps, on larger batches. Nine times the data costs three times the work."""
        factor = max(math.sqrt(galaxies / self.tuned_for), 1) if self.tuned_for else 1
        batch_size = self.batch_size * min(round(factor), 16)
        return replace(self, batch_size=batch_size, epochs=max(round(self.epochs / factor), 1))

    def settings(self) -> dict[str, Any]:
        """The flat list from which a run's name follows."""
        described = {k: v for k, v in asdict(self).items() if k not in _NAMED_WHEN_SET or v != getattr(Recipe, k)}
        return {**described.pop("augmentation"), **described}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**{**stored, "augmentation": Augmentation(**stored["augmentation"])})
