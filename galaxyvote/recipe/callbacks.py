"""Arguments for Keras's callbacks of the same names. All watch the validation RMSE, or a classifier's loss."""

from dataclasses import dataclass

from galaxyvote.recipe.settings import Rules, Settings


@dataclass(frozen=True)
class ModelCheckpoint(Settings):
    save_best_only: bool = True  # or else the last epoch


@dataclass(frozen=True)
class ReduceLROnPlateau(Settings):
    factor: float = 0.1
    patience: int = 5
    min_delta: float = 1e-4
    min_lr: float = 0.0

    def rules(self) -> Rules:
        return [
            (0 < self.factor < 1, "ReduceLROnPlateau's factor must be above 0 and below 1."),
            (min(self.patience, self.min_delta, self.min_lr) >= 0, "ReduceLROnPlateau takes no negative number."),
        ]


@dataclass(frozen=True)
class EarlyStopping(Settings):
    patience: int
    min_delta: float = 0.0

    def rules(self) -> Rules:
        return [(min(self.patience, self.min_delta) >= 0, "EarlyStopping takes no negative number.")]
