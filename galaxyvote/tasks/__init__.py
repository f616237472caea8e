"""What is predicted. Each kind of task is a subclass of `Task` in a file here. Importing them needs no Keras."""

import pkgutil
from importlib import import_module

from galaxyvote.tasks.task import KINDS, Calibration, LabelColumns, LabelRequest, Task, from_json

for module in pkgutil.iter_modules(__path__):  # each kind enters itself in KINDS
    import_module(f"{__name__}.{module.name}")

__all__ = ["KINDS", "Calibration", "LabelColumns", "LabelRequest", "Task", "from_json"]
