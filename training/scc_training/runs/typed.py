"""From parsed JSON to a dataclass, checked against its annotations."""

import math
import reprlib
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

from scc_env.checks import InputError, one_of

T = TypeVar("T")
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "an object",
}


def from_json(kind: type[T], value: object, name: str = "") -> T:
    """Every field must be there. Other keys are skipped, since a later version may add them."""
    return cast(T, _read(kind, value, name))


def _read(kind: Any, value: Any, name: str) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is Any:
        return value
    if origin is UnionType:  # always `X | None`
        return None if value is None else _read(parts[0], value, name)
    if origin is Literal:
        return one_of(name, value, parts)
    plain = dict if is_dataclass(kind) else origin
    if not _is(plain, value):
        raise InputError(f"{name} must be {_WORDS[plain]}, not {reprlib.repr(value)}")
    if origin is list:
        return [_read(parts[0], item, f"{name}[{index}]") for index, item in enumerate(value)]
    if origin is dict:
        return {key: _read(parts[1], item, f"{name}.{key}") for key, item in value.items()}
    if plain is not dict:
        return value
    found = {}
    for each in fields(kind):
        path = f"{name}.{each.name}".removeprefix(".")
        if each.name not in value:
            raise InputError(f"{path} is missing")
        found[each.name] = _read(each.type, value[each.name], path)
    return kind(**found)


def _is(plain: type, value: Any) -> bool:
    if plain is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is plain
