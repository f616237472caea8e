"""A recipe is every setting that shapes a trained model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypedDict, Unpack

from galaxyvote.errors import GalaxyVoteError
from galaxyvote.recipe.callbacks import EarlyStopping, ModelCheckpoint, ReduceLROnPlateau
from galaxyvote.recipe.inputs import STUDY_TURNS, Augmentation, Lambda
from galaxyvote.recipe.networks import ARCHITECTURES, Network, OwnNetwork
from galaxyvote.recipe.settings import Rules, Settings

MAX_SIDE = 2048

Head = Literal["linear", "relu", "sigmoid", "softmax", "tree"]
_NETWORK_SETTINGS = {name for kind in ARCHITECTURES.values() for name in kind().values()}


class Changes(TypedDict, total=False):
    """The keywords that change a recipe: its own fields, its network's, and a few short forms."""

    network: Network | Callable[[Any], Any]
    architecture: str  # another network, by name
    width: int
    depth: int
    dropout: float
    dropout_at: str
    batch_norm: bool
    activation: str
    mirrors: bool
    l2: float
    size: int
    crop: float
    scaling: Lambda
    task: str | None
    head: Head
    augmentation: Augmentation | dict[str, Any]  # a whole one, or changes to the recipe's
    aug: str  # "none", or the turns to use with the recipe's augmentation
    validation_split: float
    optimizer: str
    learning_rate: float
    weight_decay: float
    batch_size: int
    epochs: int
    schedule: str | ReduceLROnPlateau  # "plateau" is the latter
    checkpoint: ModelCheckpoint
    early_stopping: EarlyStopping | None
    patience: int  # of early stopping; 0 never stops early
    label_smoothing: float
    cross_entropy: float
    balance: bool
    freeze: bool
    reframe: bool
    tuned_for: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    network: Network
    size: int  # the side that the first convolution sees, in pixels
    crop: float = 1.0  # the share of the cutout's side that it covers
    scaling: Lambda = field(default_factory=Lambda)
    task: str | None = None  # the kind of labels to look for, such as "votes"; None takes the kind that is there
    head: Head = "linear"
    augmentation: Augmentation = field(default_factory=Augmentation)
    validation_split: float = 0.1
    optimizer: Literal["adam", "muon"] = "adam"
    learning_rate: float
    weight_decay: float = 0.0
    batch_size: int
    epochs: int
    schedule: Literal["one-cycle", "linear"] | ReduceLROnPlateau = field(default_factory=ReduceLROnPlateau)
    checkpoint: ModelCheckpoint = field(default_factory=ModelCheckpoint)
    early_stopping: EarlyStopping | None = None
    label_smoothing: float = 0.0  # of classes
    cross_entropy: float = 0.0  # the weight of the votes' cross-entropy beside their squared error
    balance: bool = False  # weigh classes equally in the loss, however rare
    freeze: bool = False  # train the output layer alone
    reframe: bool = False  # fit the crop to the training set; for votes, also have `predict` rescale odd sizes
    radius: float | None = None  # of the galaxies that the crop suits, as a share of the side; None is Galaxy Zoo's
    tuned_for: int = 0  # the number of galaxies that `scaled_to` starts from; 0 never scales
    seed: int = 0

    def rules(self) -> Rules:
        network = self.network
        return [
            (self.size >= 16, "The size must be at least 16."),
            (self.size % network.size_step == 0, f"The size must be a multiple of {network.size_step} for symmetry."),
            (0 < self.crop <= 1, "The crop must be above 0 and at most 1."),
            (self.size <= MAX_SIDE * self.crop, f"The size / crop must be at most {MAX_SIDE}."),
            (0 <= self.validation_split < 1, "The validation split must be at least 0 and below 1."),
            (self.optimizer in network.optimizers, f"The {network.name} cannot use {self.optimizer}; choose adam."),
            (0 < self.learning_rate < math.inf, "The learning rate must be above 0."),
            (self.weight_decay >= 0, "The weight decay must be at least 0."),
            (self.batch_size >= 2, "The batch size must be at least 2."),
            (self.epochs >= 1, "The epochs must be at least 1."),
            (0 <= self.label_smoothing < 1, "The label smoothing must be at least 0 and below 1."),
            (self.cross_entropy >= 0, "cross_entropy must be at least 0."),
            (self.tuned_for >= 0, "tuned_for must be at least 0."),
            (0 <= self.seed < 2**32, "The seed must be from 0 to 4294967295."),
        ]

    @property
    def side(self) -> int:
        """The side of the whole cutout as the checkpoint takes it, rounded to leave equal margins."""
        return self.size + 2 * round((self.size / self.crop - self.size) / 2)

    def changed(self, **changes: Unpack[Changes]) -> Self:
        """A checked copy with other settings. One that this network does not have is an error."""
        given: dict[str, Any] = dict(changes)
        given["network"] = self._changed_network(given)
        given["augmentation"] = self._changed_augmentation(given)
        if "patience" in given:
            patience = given.pop("patience")
            given["early_stopping"] = EarlyStopping(patience) if patience else None
        if given.get("schedule") == "plateau":
            given["schedule"] = self.schedule if isinstance(self.schedule, ReduceLROnPlateau) else ReduceLROnPlateau()
        if given.get("task") == "either":
            given["task"] = None
        return self.checked(**given)

    def _changed_network(self, given: dict[str, Any]) -> Network:
        """Takes the network's settings out of `given`."""
        network = given.pop("network", self.network)
        if not isinstance(network, Network):
            network = OwnNetwork(network)
        if (name := given.pop("architecture", network.name)) != network.name:
            if name not in ARCHITECTURES:
                raise GalaxyVoteError(f"architecture is {name!r}; choose from {', '.join(ARCHITECTURES)}.")
            network = ARCHITECTURES[name]()
        changes = {name: given.pop(name) for name in list(given) if name in {*_NETWORK_SETTINGS, *network.values()}}
        if lacking := changes.keys() - network.values().keys():
            raise GalaxyVoteError(f"The {network.name} network has no {' or '.join(sorted(lacking))} to set.")
        network = network.checked(**changes)
        require_effect(changes, network.unused())
        return network

    def _changed_augmentation(self, given: dict[str, Any]) -> Augmentation:
        """Takes the augmentation's settings out of `given`."""
        augmentation = given.pop("augmentation", self.augmentation)
        changes: dict[str, Any] = {}
        if isinstance(augmentation, dict):
            changes, augmentation = dict(augmentation), self.augmentation
        if not isinstance(augmentation, Augmentation):
            raise GalaxyVoteError(f"augmentation is {augmentation!r}; give its settings, or use aug.")
        turns = given.pop("aug", None)
        if turns == "none":
            return Augmentation().checked(**changes)
        if turns := turns or changes.get("turns"):
            changes["turns"] = STUDY_TURNS if turns == "generator" else turns
        return augmentation.checked(**changes)

    def scaled_to(self, galaxies: int) -> Self:
        """For a larger set: as many steps, on larger batches. Nine times the data costs three times the work."""
        factor = max(math.sqrt(galaxies / self.tuned_for), 1) if self.tuned_for else 1
        batch_size = self.batch_size * min(round(factor), 16)
        return replace(self, batch_size=batch_size, epochs=max(round(self.epochs / factor), 1))


def require_effect(given: Any, unused: dict[str, str]) -> None:
    """Refuse a setting in the mapping `given` that is switched on, but is among the `unused`."""
    for name, reason in unused.items():
        if given.get(name):
            raise GalaxyVoteError(f"{name} does nothing here, since {reason}. Leave it out.")
