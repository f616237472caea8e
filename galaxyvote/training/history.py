"""A run's learning curves, as history.csv and as TensorBoard events."""

from pathlib import Path
from typing import Any

import pandas as pd
from tensorboard.summary import Writer

from galaxyvote import files

Row = dict[str, float]


class History:
    """It starts empty, so a continued run gives it the earlier epochs again. Close it to stop TensorBoard's thread."""

    def __init__(self, logs: Path, metric: str) -> None:
        self.logs = logs
        self.columns = ("loss", metric, "val_loss", f"val_{metric}", "learning_rate", "seconds")
        self.rows: list[Row] = []
        self._events: Writer | None = None

    def row(self, epoch: int, logs: dict[str, Any]) -> Row:
        return {"epoch": epoch, **{name: logs[name] for name in self.columns if name in logs}}

    def extend(self, rows: list[Row]) -> None:
        self.rows += rows
        files.write(self.logs / "history.csv", pd.DataFrame(self.rows).to_csv(index=False, float_format="%.6g"))
        folder = self.logs / "tensorboard"
        with files.naming(folder):
            if self._events is None:
                for earlier in folder.glob("events.out.tfevents.*"):
                    earlier.unlink()
                self._events = Writer(str(folder))
            for row in rows:
                for name in filter(row.__contains__, self.columns):
                    self._events.add_scalar(name, row[name], int(row["epoch"]))
            self._events.flush()

    def close(self) -> None:
        if self._events:
            self._events.close()
