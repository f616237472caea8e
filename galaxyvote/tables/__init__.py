"""Reading and writing tables, whatever their format. In memory they are Arrow's, with units in the fields."""

from galaxyvote.tables.reading import from_memory, is_in_memory, parse, read, read_ids
from galaxyvote.tables.table import Table
from galaxyvote.tables.writing import write

__all__ = ["Table", "from_memory", "is_in_memory", "parse", "read", "read_ids", "write"]
