"""Regular expressions, by RE2 as in TensorFlow: its syntax differs from Python's; its time is linear."""

from __future__ import annotations

import functools
import re
from typing import Any

from tfcompat.framework.call import Array, Call
from tfcompat.ops.strings.tools import as_bytes, first_with_scalars, host_op, mapped, shown

_GLOBAL = "replace_global: bool = True"
_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)


@functools.lru_cache(256)
def _compiled(pattern: bytes) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(shown(reason) if isinstance(reason, bytes) else reason) from None


def _regex(k: Call, pattern: bytes) -> Any:
    try:
        return _compiled(pattern)
    except ValueError as error:
        k.fail(f"Invalid pattern: {shown(pattern)}, error: {error}")


def _matches(k: Call, input: Array, pattern: bytes) -> Array:
    regex = _regex(k, pattern)
    return mapped(lambda text: regex.fullmatch(text) is not None, input, dtype=bool)


def _rewritten(rewrite: bytes, match: Any) -> bytes:
    """A backslash quotes itself or names a group. RE2 stops at any other."""
    pieces = _ESCAPE.split(rewrite)
    result = pieces[0]
    for mark, literal in zip(pieces[1::2], pieces[2::2], strict=True):
        if mark != b"\\" and not (mark.isdigit() and int(mark) <= match.re.groups):
            break
        result += (mark if mark == b"\\" else match.group(int(mark)) or b"") + literal
    return result


def _replaced(k: Call, input: Array, pattern: bytes, rewrite: bytes, everywhere: bool) -> Array:
    regex = _regex(k, pattern)

    def replace(text: bytes) -> bytes:
        pieces, copied, position, last_end = [], 0, 0, -1
        while position <= len(text) and (match := regex.search(text, position)):
            start, end = match.span()
            if start == end == last_end:  # An empty match may not touch the one before: skip a character.
                position += 1
                while position < len(text) and text[position] & 0xC0 == 0x80:
                    position += 1
                continue
            pieces += [text[copied:start], _rewritten(rewrite, match)]
            copied = position = last_end = end
            if not everywhere:
                break
        return b"".join([*pieces, text[copied:]])

    return mapped(replace, input)


@host_op("RegexFullMatch", "input: string, pattern: string -> output: bool", "", first_with_scalars)
def _full_match(k: Call, input: Array, pattern: Array) -> Array:
    return _matches(k, input, pattern.item())


@host_op("StaticRegexFullMatch", "input: string -> output: bool", "pattern: string")
def _static_full_match(k: Call, input: Array, *, pattern: str) -> Array:
    return _matches(k, input, as_bytes(pattern))


@host_op(
    "RegexReplace",
    "input: string, pattern: string, rewrite: string -> output: string",
    _GLOBAL,
    first_with_scalars,
)
def _replace(k: Call, input: Array, pattern: Array, rewrite: Array, *, replace_global: bool) -> Array:
    return _replaced(k, input, pattern.item(), rewrite.item(), replace_global)


@host_op(
    "StaticRegexReplace", "input: string -> output: string", f"pattern: string; rewrite: string; {_GLOBAL}"
)
def _static_replace(k: Call, input: Array, *, pattern: str, rewrite: str, replace_global: bool) -> Array:
    return _replaced(k, input, as_bytes(pattern), as_bytes(rewrite), replace_global)
