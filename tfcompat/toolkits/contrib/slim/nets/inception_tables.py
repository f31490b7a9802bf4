"""The layers of Inception 1, 2 and 3. The irregular names are those of the published checkpoints."""

from __future__ import annotations

from typing import Any, NamedTuple


class Step(NamedTuple):
    """A convolution, or a pool if it has no depth. The window is the end of the name unless given."""

    name: str
    depth: int = 0
    stride: int = 1
    padding: str = "SAME"
    stddev: float | None = None
    window: str = ""


# A stage is a Step, or a name with its branches. Within a branch, a list holds steps that run side by side.
Stage = Step | tuple[str, list[list[Any]]]


def _conv(label: str, depth: int, *more: Any, **options: Any) -> Step:
    return Step(f"Conv2d_{label}", depth, *more, **options)


def _run(windows: str, *depths: int, stddev: float | None = None) -> list[Step]:
    """Convolutions labelled 0a, 0b and so on. `stddev` is for the first."""
    return [
        _conv(f"0{letter}_{window}", depth, stddev=stddev if letter == "a" else None)
        for letter, window, depth in zip("abcde", windows.split(), depths)
    ]


def _pooled(kind: str, depth: int, stddev: float | None = None) -> list[Step]:
    return [Step(f"{kind}Pool_0a_3x3"), _conv("0b_1x1", depth, stddev=stddev)]


def _mixed_v1(label: str, a: int, b1: int, b2: int, c1: int, c2: int, d: int, wide: str = "0b_3x3") -> Stage:
    third = [_conv("0a_1x1", c1), _conv(wide, c2)]
    return f"Mixed_{label}", [_run("1x1", a), _run("1x1 3x3", b1, b2), third, _pooled("Max", d)]


V1: list[Stage] = [
    _conv("1a_7x7", 64, 2),
    Step("MaxPool_2a_3x3", stride=2),
    _conv("2b_1x1", 64),
    _conv("2c_3x3", 192),
    Step("MaxPool_3a_3x3", stride=2),
    _mixed_v1("3b", 64, 96, 128, 16, 32, 32),
    _mixed_v1("3c", 128, 128, 192, 32, 96, 64),
    Step("MaxPool_4a_3x3", stride=2),
    _mixed_v1("4b", 192, 96, 208, 16, 48, 64),
    _mixed_v1("4c", 160, 112, 224, 24, 64, 64),
    _mixed_v1("4d", 128, 128, 256, 24, 64, 64),
    _mixed_v1("4e", 112, 144, 288, 32, 64, 64),
    _mixed_v1("4f", 256, 160, 320, 32, 128, 128),
    Step("MaxPool_5a_2x2", stride=2),
    _mixed_v1("5b", 256, 160, 320, 32, 128, 128, "0a_3x3"),
    _mixed_v1("5c", 384, 192, 384, 48, 128, 128),
]


def _mixed_v2(label: str, a: int, b1: int, b2: int, c1: int, c2: int, d: int, pool: str = "Avg") -> Stage:
    deep = _run("1x1 3x3 3x3", c1, c2, c2, stddev=0.09)
    return f"Mixed_{label}", [
        _run("1x1", a),
        _run("1x1 3x3", b1, b2, stddev=0.09),
        deep,
        _pooled(pool, d, 0.1),
    ]


def _halving_v2(label: str, a1: int, a2: int, b1: int, b2: int) -> Stage:
    short = [*_run("1x1", a1, stddev=0.09), _conv("1a_3x3", a2, 2)]
    deep = [*_run("1x1 3x3", b1, b2, stddev=0.09), _conv("1a_3x3", b2, 2)]
    return f"Mixed_{label}", [short, deep, [Step("MaxPool_1a_3x3", stride=2)]]


SEPARABLE_STEM = _conv("1a_7x7", 64, 2, stddev=1.0)
V2: list[Stage] = [
    SEPARABLE_STEM,
    Step("MaxPool_2a_3x3", stride=2),
    _conv("2b_1x1", 64, stddev=0.1),
    _conv("2c_3x3", 192),
    Step("MaxPool_3a_3x3", stride=2),
    _mixed_v2("3b", 64, 64, 64, 64, 96, 32),
    _mixed_v2("3c", 64, 64, 96, 64, 96, 64),
    _halving_v2("4a", 128, 160, 64, 96),
    _mixed_v2("4b", 224, 64, 96, 96, 128, 128),
    _mixed_v2("4c", 192, 96, 128, 96, 128, 128),
    _mixed_v2("4d", 160, 128, 160, 128, 160, 96),
    _mixed_v2("4e", 96, 128, 192, 160, 192, 96),
    _halving_v2("5a", 128, 192, 192, 256),
    _mixed_v2("5b", 352, 192, 320, 160, 224, 128),
    _mixed_v2("5c", 352, 192, 320, 192, 224, 128, "Max"),
]

_HALVE: dict[str, Any] = {"stride": 2, "padding": "VALID"}


def _grid_35(label: str, pooled: int, second: list[Step] | None = None) -> Stage:
    second = second or _run("1x1 5x5", 48, 64)
    return f"Mixed_{label}", [
        _run("1x1", 64),
        second,
        _run("1x1 3x3 3x3", 64, 96, 96),
        _pooled("Avg", pooled),
    ]


def _grid_17(label: str, inner: int) -> Stage:
    once, twice = _run("1x1 1x7 7x1", inner, inner, 192), _run("1x1 7x1 1x7 7x1 1x7", *[inner] * 4, 192)
    return f"Mixed_{label}", [_run("1x1", 192), once, twice, _pooled("Avg", 192)]


def _grid_8(label: str, tall: str) -> Stage:
    short: list[Any] = [*_run("1x1", 384), [_conv("0b_1x3", 384), _conv(tall, 384)]]
    deep: list[Any] = [*_run("1x1 3x3", 448, 384), [_conv("0c_1x3", 384), _conv("0d_3x1", 384)]]
    return f"Mixed_{label}", [_run("1x1", 320), short, deep, _pooled("Avg", 192)]


def _halving_v3(label: str, last: str, *branches: tuple[list[Step], int]) -> Stage:
    strided = [[*steps, _conv(last, depth, window="3x3", **_HALVE)] for steps, depth in branches]
    return f"Mixed_{label}", [*strided, [Step("MaxPool_1a_3x3", **_HALVE)]]


V3: list[Stage] = [
    _conv("1a_3x3", 32, **_HALVE),
    _conv("2a_3x3", 32, padding="VALID"),
    _conv("2b_3x3", 64),
    Step("MaxPool_3a_3x3", **_HALVE),
    _conv("3b_1x1", 80, padding="VALID"),
    _conv("4a_3x3", 192, padding="VALID"),
    Step("MaxPool_5a_3x3", **_HALVE),
    _grid_35("5b", 32),
    _grid_35("5c", 64, [_conv("0b_1x1", 48), Step("Conv_1_0c_5x5", 64)]),
    _grid_35("5d", 64),
    _halving_v3("6a", "1a_1x1", ([], 384), (_run("1x1 3x3", 64, 96), 96)),
    _grid_17("6b", 128),
    _grid_17("6c", 160),
    _grid_17("6d", 160),
    _grid_17("6e", 192),
    _halving_v3("7a", "1a_3x3", (_run("1x1", 192), 320), (_run("1x1 1x7 7x1", 192, 192, 192), 192)),
    _grid_8("7b", "0b_3x1"),
    _grid_8("7c", "0c_3x1"),
]
