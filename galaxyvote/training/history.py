"""A run's learning curves, as history.csv and as TensorBoard events."""

import time
from pathlib import Path

import pandas as pd
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from galaxyvote import files

Row = dict[str, float]


def write(logs: Path, rows: list[Row], new: int) -> None:
    """Make the logs show `rows`. TensorBoard follows a growing file, so it gets only the last `new` ones."""
    files.write(logs / "history.csv", pd.DataFrame(rows).to_csv(index=False, float_format="%.6g"))
    path = logs / "tensorboard" / "events.out.tfevents.galaxyvote"
    with files.naming(path):
        path.parent.mkdir(exist_ok=True)
        with path.open("wb" if new == len(rows) else "ab") as file:
            for row in rows[-new:]:
                values = [{"tag": name, "simple_value": value} for name, value in row.items() if name != "epoch"]
                event = Event(wall_time=time.time(), step=int(row["epoch"]), summary={"value": values})
                RecordWriter(file).write(event.SerializeToString())
