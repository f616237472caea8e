"""Galaxy10 DECaLS, whose files number their classes."""

from collections.abc import Sequence

from galaxyvote.sources.stacks import Stack

CLASSES = (
    "Disturbed_Galaxies",
    "Merging_Galaxies",
    "Round_Smooth_Galaxies",
    "In_Between_Round_Smooth_Galaxies",
    "Cigar_Shaped_Smooth_Galaxies",
    "Barred_Spiral_Galaxies",
    "Unbarred_Tight_Spiral_Galaxies",
    "Unbarred_Loose_Spiral_Galaxies",
    "Edge_On_Galaxies_Without_Bulge",
    "Edge_On_Galaxies_With_Bulge",
)
HDF5_COLUMNS = {"ans", "ra", "dec", "redshift", "pxscale"}
HDF5_PICTURES = (256, 256, 3)  # the older SDSS file has other classes, and 69 px
SHARDED_COUNTS = (15_962, 1_774, 15_962 + 1_774)  # Hugging Face's training shards, its test shard, and both


def class_names(stacks: Sequence[Stack], column: str) -> Sequence[str]:
    """The names of the numbers in `column`, if these files are Galaxy10's."""
    hdf5 = all(set(it.table.headings) == HDF5_COLUMNS and it.picture_shape == HDF5_PICTURES for it in stacks)
    shards = all(it.table.headings == ["label"] for it in stacks)
    count = sum(stack.table.count for stack in stacks)
    is_galaxy10 = (hdf5 and column == "ans") or (shards and count in SHARDED_COUNTS)
    return CLASSES if is_galaxy10 else ()
