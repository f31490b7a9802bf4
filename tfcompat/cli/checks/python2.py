"""Finds Python 2 in a source, and rewrites its syntax line for line so that the rest can be read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tfcompat.cli.checks.findings import Finding, Level

_STRING_OR_COMMENT = re.compile(
    r"""\#[^\n]* | (?:(?<!\w)(?P<prefix>[bBfFrRuU]{1,2}))?
    (?: (?P<long>'{3}|"{3}) (?:\\.|(?!(?P=long))[^\\])*+ (?P=long)?
      | (?P<short>['"]) (?P<text>(?:\\.|(?!(?P=short))[^\\\n])*+) (?P=short)? )""",
    re.VERBOSE | re.DOTALL,
)
_START = r"((?:^[ \t\f]*+|[:;][ \t]*+))"
# (what it is, its pattern, what parses in its place, what to write). They see one statement at a time.
_SYNTAX = [
    (
        "the print statement",
        _START + r"print\b(?:[ \t]*+>>|[ \t]++(?![(=.,)\]\n;]|$)|(?=[\"{%-]))",
        r"\1(), ",
        "print(...)",
    ),
    ("the exec statement", _START + r"exec\b(?:[ \t]++(?![(=.,\n]|$)|(?=\"))", r"\1(), ", "exec(...)"),
    (
        "`except E, name`",
        r"^([ \t]*+except\b[^:\n]{1,500}?),[ \t]*+(\w+[ \t]*:)",
        r"\1 as \2",
        "except E as name",
    ),
    ("`raise E, message`", _START + r"raise([ \t]++[\w.]++[ \t]*+,)", r"\1(),\2", "raise E(message)"),
    ("backticks", r"`([^`]*)`", r"(\1)", "repr(x)"),
    ("`<>`", r"<>", "!=", "!="),
    ("a long literal", r"(?<![\w.\"])(\d++|0[xX][\da-fA-F]++)[lL]\b", r"\1", "the number without its L"),
    ("an octal literal", r"(?<![\w.\"])(?<!\d[eE][-+])0++([1-7][0-7]*+)(?![\w.])", r"\1", "0o755 for 0755"),
]
_PARAMETERS = re.compile(r"(\blambda\b)([^:]{0,500})(?=:)|(\bdef[ \t]+\w+[ \t]*\()([^:]{0,500})(?=\)[ \t]*:)")
_TUPLE = re.compile(r"(^|,)(\s*)\((?:[\w\s,]|\([\w\s,]*\))*\)")

BUILTINS = {
    "basestring": "str",
    "cmp": "(a > b) - (a < b)",
    "execfile": "exec(open(path).read())",
    "long": "int",
    "raw_input": "input",
    "reduce": "functools.reduce",
    "reload": "importlib.reload",
    "unichr": "chr",
    "unicode": "str",
    "xrange": "range",
}
MODULES = {
    "ConfigParser": "configparser",
    "HTMLParser": "html.parser",
    "Queue": "queue",
    "SocketServer": "socketserver",
    "StringIO": "io",
    "Tkinter": "tkinter",
    "__builtin__": "builtins",
    "cPickle": "pickle",
    "cStringIO": "io",
    "commands": "subprocess",
    "httplib": "http.client",
    "urllib2": "urllib.request",
    "urlparse": "urllib.parse",
}
METHODS = {"has_key": "key in d", "iteritems": "items()", "iterkeys": "keys()", "itervalues": "values()"}


def finding(what: str, instead: str, line: int, level: Level = "error") -> Finding:
    return Finding(level, "python-2", what.strip("`"), f"Python 2: {what}", f"Write {instead}.", line)


def masked(text: str, found: list[Finding]) -> str:
    """The text without comments, and with only the strings that could be names. No line moves."""
    position, line = 0, 1

    def replace(match: re.Match[str]) -> str:
        nonlocal position, line
        if match[0][0] == "#":
            return ""
        if (match["prefix"] or "").lower() == "ur":
            position, line = match.start(), line + text.count("\n", position, match.start())
            found.append(finding("a ur string", "r'...'", line))
        kept = match["text"] if re.fullmatch(r"[\w.]+", match["text"] or "") else ""
        return f'"{kept}"' + ' \\\n""' * match[0].count("\n") + " "

    return _STRING_OR_COMMENT.sub(replace, text)


def statements(text: str) -> Iterator[tuple[int, str]]:
    """The logical lines of masked text, each with the number of its first line."""
    lines: list[str] = []
    depth = number = 0
    for number, line in enumerate(text.split("\n"), 1):
        lines.append(line)
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if depth <= 0 and not line.endswith("\\"):
            yield number - len(lines) + 1, "\n".join(lines)
            lines, depth = [], 0
    if lines:
        yield number - len(lines) + 1, "\n".join(lines)


def _without_tuples(match: re.Match[str]) -> str:
    head, parameters = match[1] or match[3], match[2] or match[4] or ""
    plain = _TUPLE.sub(lambda x: x[1] + x[2] + re.sub(r"[()]", " ", x[0][len(x[1] + x[2]) :]), parameters)
    return match[0] if "=" in parameters.rpartition("(")[0] else head + plain


def modernised(text: str) -> tuple[str, list[Finding]]:
    """Text that uses the same names on the same lines, and is not meant to be run."""
    found: list[Finding] = []
    rewritten = []
    for line, statement in statements(masked(text, found)):
        for what, pattern, replacement, instead in _SYNTAX:
            if first := re.search(pattern, statement):
                found.append(finding(what, instead, line + statement.count("\n", 0, first.start())))
                statement = re.sub(pattern, replacement, statement)
        if (plain := _PARAMETERS.sub(_without_tuples, statement)) != statement:
            found.append(finding("a tuple as a parameter", "one parameter, and unpack it", line))
        rewritten.append(plain.expandtabs(8))
    return "\n".join(rewritten), found
