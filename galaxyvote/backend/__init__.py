"""Everything that depends on the Keras backend or the hardware. Import Keras from here."""

from galaxyvote.backend.devices import Device, choose_device
from galaxyvote.backend.operations import normalise_batch, silu
from galaxyvote.backend.running import feed, inference_function, naming_memory_errors
from galaxyvote.backend.start import TENSORFLOW, building, keras, tf, versions

__all__ = [
    "TENSORFLOW",
    "Device",
    "building",
    "choose_device",
    "feed",
    "inference_function",
    "keras",
    "naming_memory_errors",
    "normalise_batch",
    "silu",
    "tf",
    "versions",
]
