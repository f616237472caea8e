"""Checks shared by the dataclasses of settings, whose values may come from a user's file or program."""

from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from galaxyvote.errors import GalaxyVoteError

_KINDS: dict[object, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    int | None: (Integral | None, "a whole number"),
    float: (Real, "a number"),
    bool: (Integral, "true or false"),
}


def check_types(settings: Any) -> None:
    for setting in fields(settings):
        value, choices = getattr(settings, setting.name), get_args(setting.type)
        if get_origin(setting.type) is Literal and value not in choices:
            raise GalaxyVoteError(f"{setting.name} is {value!r}; choose from {', '.join(choices)}.")
        kind, wanted = _KINDS.get(setting.type, (object, ""))
        if not isinstance(value, kind):
            raise GalaxyVoteError(f"{setting.name} is {value!r}; give {wanted}.")


def replaced(settings: Any, changes: dict[str, Any]) -> Any:
    if unknown := set(changes) - {setting.name for setting in fields(settings)}:
        raise GalaxyVoteError(f"Unknown setting: {', '.join(sorted(unknown))}.")
    return replace(settings, **changes)
