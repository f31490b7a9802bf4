"""What dense and convolution layers share: named weights with their options, a bias and an activation."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import initializers
from tfcompat.models.layers import identifiers
from tfcompat.models.layers.base import Layer

ZEROS, ONES = initializers.Zeros(), initializers.Ones()
_OPTIONS = ("initializer", "regularizer", "constraint")


def option_names(*weights: str) -> tuple[str, ...]:
    return tuple(f"{weight}_{option}" for option in _OPTIONS for weight in weights)


def keep_options(layer: Layer, arguments: dict[str, Any]) -> None:
    """Stores each argument such as `kernel_initializer` or `activation` on the layer, resolving names."""
    for key, value in arguments.items():
        kind = key.rpartition("_")[2]
        if kind in (*_OPTIONS, "activation"):
            setattr(layer, key, getattr(identifiers, kind)(value))


def add_configured_weight(layer: Any, name: str, shape: Any, prefix: str = "", dtype: Any = None) -> Any:
    """Adds a weight with the layer's `<prefix>_initializer` and so on. The prefix defaults to the name."""
    options = {option: getattr(layer, f"{prefix or name}_{option}") for option in _OPTIONS}
    return layer.add_weight(name, shape=shape, dtype=dtype or layer.dtype, trainable=True, **options)


def apply_once(kind: Any, arguments: dict[str, Any], **extra: Any) -> Any:
    """The functional form of a layer: `arguments` are the function's own."""
    options = dict(arguments)
    inputs, reuse = options.pop("inputs"), options.pop("reuse")
    call_options = {"training": options.pop("training")} if "training" in options else {}
    return kind(**options, **extra, _scope=options["name"], _reuse=reuse).apply(inputs, **call_options)
