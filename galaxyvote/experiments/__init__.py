"""Sets of variations, trained over several seeds and compared. Each TOML file here is one, as a user would write it."""

from pathlib import Path

FILES = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
NAMES = sorted([*FILES, "argmax", "pitfalls"])
