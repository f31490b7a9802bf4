"""Settles the arguments of convolution and pooling layers, and the lengths that follow from them."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import control, state

_LAYOUTS = {"channels_last": ("NWC", "NHWC", "NDHWC"), "channels_first": ("NCW", "NCHW", "NCDHW")}


def convert_data_format(data_format: str, ndim: int) -> str:
    if data_format not in _LAYOUTS:
        raise ValueError(f"Invalid data_format: {data_format!r}")
    if ndim not in (3, 4, 5):
        raise ValueError(f"Input rank not supported: {ndim}")
    return _LAYOUTS[data_format][ndim - 3]


def normalize_tuple(value: Any, n: int, name: str) -> tuple[Any, ...]:
    if isinstance(value, int):
        return (value,) * n
    try:
        items = tuple(value)
        if len([int(item) for item in items]) == n:
            return items
    except (TypeError, ValueError):
        pass
    raise ValueError(f"The `{name}` argument must be a tuple of {n} integers. Received: {value}")


def _one_of(name: str, value: str, allowed: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value.lower() not in allowed:
        raise ValueError(f"The `{name}` argument must be one of {', '.join(allowed)}. Received: {value}")
    return value.lower()


def normalize_data_format(value: str) -> str:
    return _one_of("data_format", value, tuple(_LAYOUTS))


def normalize_padding(value: str) -> str:
    return _one_of("padding", value, ("valid", "same"))


def _growth(window: int, padding: str) -> int:
    """How much longer the output is than the input, at stride 1."""
    growths = {"same": 0, "causal": 0, "valid": 1 - window, "full": window - 1}
    return growths[_one_of("padding", padding, tuple(growths))]


def conv_output_length(
    input_length: Any, filter_size: int, padding: str, stride: int, dilation: int = 1
) -> Any:
    if input_length is None:
        return None
    return -(-(input_length + _growth((filter_size - 1) * dilation + 1, padding)) // stride)


def conv_input_length(output_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    if output_length is None:
        return None
    margin = {"same": filter_size // 2, "valid": 0, "full": filter_size - 1}[padding]
    return (output_length - 1) * stride + filter_size - 2 * margin


def deconv_output_length(input_length: Any, filter_size: int, padding: str, stride: int) -> Any:
    if input_length is None:
        return None
    length = input_length * stride
    if padding == "same":
        return length
    return length + (max(filter_size - stride, 0) if padding == "valid" else 2 - stride - filter_size)


def spatial(items: Any, data_format: str) -> list[Any]:
    """The entries of a per-axis sequence other than those for batch and channels."""
    return list(items[2:] if data_format == "channels_first" else items[1:-1])


def laid_out(batch: Any, lengths: Any, channels: Any, data_format: str) -> list[Any]:
    return [batch, channels, *lengths] if data_format == "channels_first" else [batch, *lengths, channels]


def channel_axis(data_format: str) -> int:
    return 1 if data_format == "channels_first" else -1


def constant_value(pred: Any) -> bool | None:
    """The value of a Python or constant predicate; None for one that is known only when run."""
    return None if isinstance(pred, state.VariableV2) else control.smart_constant_value(pred)


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    choose = control.cond if isinstance(pred, state.VariableV2) else control.smart_cond
    return choose(pred, true_fn=true_fn, false_fn=false_fn, name=name)
