"""Each architecture's own settings. Its layers are in the file of the same name in models/."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, Literal

from galaxyvote.recipe.settings import Rules, Settings


@dataclass(frozen=True)
class Network(Settings):
    name: ClassVar[str]
    size_step: ClassVar[int] = 1  # the picture's side must be a multiple of this
    optimizers: ClassVar[tuple[str, ...]] = ("adam", "muon")

    @property
    def orientations(self) -> int:
        """How many poses of a picture get the same answer: 1, the 4 quarter-turns, or 8 with their mirrors."""
        return 1

    def features(self, x: Any) -> Any:
        """Add the layers that take scaled (size, size, 3) pixels to (features,)."""
        layers = getattr(import_module(f"galaxyvote.models.{self.name}"), self.name)
        return layers(x, self)

    def unused(self) -> dict[str, str]:
        """The settings that the others leave without effect, and why."""
        return {}


def _width_and_dropout(width: int, dropout: float = 0.0) -> Rules:
    return [
        (width >= 1, "The width must be at least 1."),
        (0 <= dropout < 1, "The dropout must be at least 0 and below 1."),
    ]


@dataclass(frozen=True)
class Convnet(Network):
    name = "convnet"
    optimizers = ("adam",)

    width: int = 32  # filters in the first block
    dropout: float = 0.2
    dropout_at: Literal["blocks", "dense"] = "blocks"
    batch_norm: bool = True

    def rules(self) -> Rules:
        return _width_and_dropout(self.width, self.dropout)

    def unused(self) -> dict[str, str]:
        return {} if self.dropout else {"dropout_at": "the dropout is 0"}


@dataclass(frozen=True)
class DenseNet(Network):
    name = "densenet"
    optimizers = ("adam",)

    depth: int = 64  # layers
    width: int = 10  # the growth rate
    l2: float = 1e-4  # the weight of the kernels' penalty in the loss

    def rules(self) -> Rules:
        return [
            *_width_and_dropout(self.width),
            (self.depth >= 10 and self.depth % 6 == 4, "The depth must be 10, 16, 22, ..."),
            (self.l2 >= 0, "The l2 penalty must be at least 0."),
        ]


@dataclass(frozen=True)
class Galaxy10Net(Network):
    name = "galaxy10"

    width: int = 48  # filters in the first block
    dropout: float = 0.3

    def rules(self) -> Rules:
        return _width_and_dropout(self.width, self.dropout)


@dataclass(frozen=True)
class Equivariant(Network):
    name = "equivariant"
    size_step = 16

    width: int = 24  # filters in the first convolution
    depth: int = 1  # residual blocks in each stage
    activation: Literal["relu", "silu"] = "silu"
    dropout: float = 0.0
    mirrors: bool = False  # tie each kernel over mirrors too, so that one view is enough. It needs more galaxies

    @property
    def orientations(self) -> int:
        return 8 if self.mirrors else 4

    def rules(self) -> Rules:
        return [
            *_width_and_dropout(self.width, self.dropout),
            (
                self.width % self.orientations == 0,
                f"The width must be a multiple of {self.orientations}, the orientations.",
            ),
            (self.depth >= 0, "The depth must be at least 0."),
        ]


@dataclass(frozen=True)
class OwnNetwork(Network):
    """A user's function from scaled pixels to features. A checkpoint keeps its layers, and never its code."""

    name = "own"

    function: Callable[[Any], Any] | None = None

    def features(self, x: Any) -> Any:
        assert self.function, "a stored network gets its function from its checkpoint"
        return self.function(x)

    def to_json(self) -> dict[str, Any]:
        return {"kind": type(self).__name__}


ARCHITECTURES: dict[str, type[Network]] = {kind.name: kind for kind in (Convnet, DenseNet, Galaxy10Net, Equivariant)}
