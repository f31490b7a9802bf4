"""`HParams`: named settings whose types are fixed by their first values."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Iterator
from typing import Any

_TARGET = re.compile(r"([a-zA-Z][\w.]*)(?:\[\s*(\d+)\s*\])?\s*=\s*")
_VALUE = re.compile(r"(?:\[([^\]]*)\]|([^,\[]*))(?:,\s*|$)")
_BOOLEANS = {"true": True, "True": True, "false": False, "False": False}
_NO_PROTOS = "tfcompat lacks the HParamDef proto; use HParams.to_json and HParams.parse_json"


def _clauses(text: str) -> Iterator[tuple[str, str | None, str | list[str]]]:
    """The name, index and value or values of each `name[index]=value`."""
    at = 0
    while at < len(text):
        target = _TARGET.match(text, at)
        value = target and _VALUE.match(text, target.end())
        if not target or not value:
            raise ValueError(f"Malformed hyperparameter value: {text[at:]}")
        listed, single = value.groups()
        yield (
            target[1],
            target[2],
            single if listed is None else [item for item in re.split("[ ,]", listed) if item],
        )
        at = value.end()


def _parsed(name: str, kind: Any, text: str) -> Any:
    try:
        if kind is bool:
            return _BOOLEANS[text] if text in _BOOLEANS else bool(int(text))
        return kind(text)
    except ValueError:
        raise ValueError(
            f"Could not parse hparam '{name}' of type '{kind.__name__}' with value '{text}'"
        ) from None


def parse_values(values: str, type_map: dict[str, Any], ignore_unknown: bool = False) -> dict[str, Any]:
    """Reads "a=1,b=[2,3],c[0]=4" as `{"a": 1, "b": [2, 3], "c": {0: 4}}`."""
    found: dict[Any, Any] = {}
    for name, index, text in _clauses(values):
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        if isinstance(text, list):
            if index is not None:
                raise ValueError(f"Assignment of a list to a list index: {name}[{index}] in {values}")
            value = [_parsed(name, type_map[name], item) for item in text]
        else:
            value = _parsed(name, type_map[name], text)
        holder, key = (found, name) if index is None else (found.setdefault(name, {}), int(index))
        if not isinstance(holder, dict) or key in holder:
            raise ValueError(f"Multiple assignments to variable '{name}' in {values}")
        holder[key] = value
    return found


def _converted(name: str, kind: type, value: Any) -> Any:
    """Converts only where nothing is lost or invented: an int makes a float, but not the reverse."""
    if kind is type(None) or type(value) is kind:
        return value
    families: tuple[Any, ...] = ((str, bytes), numbers.Integral, numbers.Number)
    strays = any(issubclass(kind, family) and not isinstance(value, family) for family in families)
    if strays or issubclass(kind, bool) != isinstance(value, bool):
        raise ValueError(f"Could not cast hparam '{name}' of type '{kind}' from value {value!r}")
    return kind(value)


class HParams:
    _HAS_DYNAMIC_ATTRIBUTES = True

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def:
            raise NotImplementedError(_NO_PROTOS)
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # The type, and whether it is a list of them.
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        many = isinstance(value, list | tuple)
        if many and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = (type(value[0] if many else value), many)
        setattr(self, name, value)

    def _checked(self, name: str, value: Any) -> Any:
        kind, many = self._hparam_types[name]
        if many != isinstance(value, list):
            wording = "Must pass a list for multi" if many else "Must not pass a list for single"
            raise ValueError(f"{wording}-valued parameter: {name}")
        return [_converted(name, kind, item) for item in value] if many else _converted(name, kind, value)

    def set_hparam(self, name: str, value: Any) -> None:
        setattr(self, name, self._checked(name, value))

    def del_hparam(self, name: str) -> None:
        if hasattr(self, name):
            delattr(self, name)
            del self._hparam_types[name]

    def override_from_dict(self, values_dict: dict[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: dict[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def parse(self, values: str) -> HParams:
        return self.override_from_dict(
            parse_values(values, {name: kind for name, (kind, _) in self._hparam_types.items()})
        )

    def parse_json(self, values_json: Any) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        """A default that does not fit the setting's type is an error even when it is not needed."""
        if key not in self._hparam_types:
            return default
        if default is not None:
            self._checked(key, default)
        return getattr(self, key)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def to_proto(self, export_scope: Any = None) -> Any:
        raise NotImplementedError(_NO_PROTOS)

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: Any = None) -> Any:
        raise NotImplementedError(_NO_PROTOS)

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"
