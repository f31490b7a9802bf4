"""`tf.flags`: absl's flags, parsed from `sys.argv` on first use."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import absl.app  # noqa: F401  Defines its own flags now, and not on top of the program's later.
from absl import flags as absl_flags

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}

# `--help` lists a flag under the module that called DEFINE_*, which must not be this one.
absl_flags.disclaim_key_flags()
# Programs from before TensorFlow used absl often define a flag of this name.
absl_flags.FLAGS["log_dir"].allow_override = True


class _ParsedOnUse:
    """Stands in for absl's FLAGS, which refuses to give values before it has been called."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(absl_flags.FLAGS)

    def __getattr__(self, name: str) -> Any:
        if not hasattr(type(absl_flags.FLAGS), name) or name == "flag_values_dict":
            self._parse_flags()
        return getattr(absl_flags.FLAGS, name)

    def _parse_flags(self) -> None:
        if not absl_flags.FLAGS.is_parsed():
            absl_flags.FLAGS(sys.argv, known_only=True)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(absl_flags.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(absl_flags.FLAGS, name)

    def __getitem__(self, name: str) -> Any:
        return absl_flags.FLAGS[name]

    def __setitem__(self, name: str, flag: Any) -> None:
        absl_flags.FLAGS[name] = flag

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return absl_flags.FLAGS(*args, **kwargs)

    def __contains__(self, name: str) -> bool:
        return name in absl_flags.FLAGS

    def __iter__(self) -> Iterator[str]:
        return iter(absl_flags.FLAGS)

    def __len__(self) -> int:
        return len(absl_flags.FLAGS)

    def __dir__(self) -> list[str]:
        return dir(absl_flags.FLAGS)

    def __str__(self) -> str:
        return str(absl_flags.FLAGS)


def _taking_old_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return define(*args, **{_OLD_KEYWORDS.get(key, key): value for key, value in kwargs.items()})

    return wrapper


__all__ = sorted({*absl_flags.__all__, "FLAGS"})
globals().update({name: getattr(absl_flags, name) for name in __all__})
FLAGS = _ParsedOnUse()
DEFINE_string = _taking_old_keywords(absl_flags.DEFINE_string)
DEFINE_integer = _taking_old_keywords(absl_flags.DEFINE_integer)
DEFINE_float = _taking_old_keywords(absl_flags.DEFINE_float)
DEFINE_boolean = DEFINE_bool = _taking_old_keywords(absl_flags.DEFINE_boolean)
