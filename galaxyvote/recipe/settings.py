"""What all settings share. They are plain dataclasses, so that `--help` need not wait for pydantic."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any, ClassVar, Self

from galaxyvote.errors import GalaxyVoteError

Rules = list[tuple[bool, str]]  # whether each holds, and what to say if it does not

_KINDS: dict[str, type[Settings]] = {}


@dataclass(frozen=True)
class Settings:
    __pydantic_config__: ClassVar = {"arbitrary_types_allowed": True}

    def __init_subclass__(cls) -> None:
        _KINDS[cls.__name__] = cls

    def rules(self) -> Rules:
        return []

    def values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def checked(self, /, **changes: Any) -> Self:
        """A copy with these changes, in which every value has its field's type and every rule holds."""
        from pydantic import ValidationError

        if unknown := changes.keys() - self.values().keys():
            raise GalaxyVoteError(f"Unknown setting: {', '.join(sorted(unknown))}.")
        given = self.values() | changes
        given |= {name: value.checked() for name, value in given.items() if isinstance(value, Settings)}
        try:
            copy: Self = _validator(type(self).__name__).validate_python(given)
        except ValidationError as error:
            first = error.errors()[0]
            name, wanted = str(first["loc"][0]), first["msg"].replace("Input", "it")
            raise GalaxyVoteError(f"{name} is {given[name]!r}; {wanted}.") from None
        for holds, message in copy.rules():
            if not holds:
                raise GalaxyVoteError(message)
        return copy

    def to_json(self) -> dict[str, Any]:
        stored = {name: it.to_json() if isinstance(it, Settings) else it for name, it in self.values().items()}
        return {"kind": type(self).__name__, **stored}


def from_json(stored: Any) -> Any:
    """The settings that `to_json` described. A field that they lack has its default."""
    if not isinstance(stored, dict):
        return stored
    return _KINDS[stored["kind"]](**{name: from_json(value) for name, value in stored.items() if name != "kind"})


@cache
def _validator(kind: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(_KINDS[kind])
