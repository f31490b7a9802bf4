"""What the layers share: the scope that makes model variables, and the steps after the main op.

A layer hands its own arguments (`locals()`) to these helpers, which pick what they need by name.
"""

from __future__ import annotations

from typing import Any

from tfcompat.builders import initializers, nn, state
from tfcompat.framework import scopes
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.toolkits.contrib.framework.variables import model_variable
from tfcompat.toolkits.contrib.layers import utils
from tfcompat.toolkits.contrib.layers.initializers import xavier_initializer

Arguments = dict[str, Any]
XAVIER, ZEROS, ONES = xavier_initializer(), initializers.Zeros(), initializers.Ones()
_FORWARDED = (
    *("shape", "dtype", "initializer", "regularizer", "trainable", "collections", "caching_device"),
    *("partitioner", "use_resource", "synchronization", "aggregation"),
)


def layer_scope(arguments: Arguments, default_name: str, **renames: str) -> Any:
    """A variable scope in which every variable is a model variable, renamed as contrib names it."""

    def rename(getter: Any, name: str, **options: Any) -> Any:
        folder, slash, last = name.rpartition("/")
        kept = {key: options[key] for key in _FORWARDED if key in options}
        return model_variable(folder + slash + renames.get(last, last), custom_getter=getter, **kept)

    return state.variable_scope(
        arguments["scope"],
        default_name,
        [arguments["inputs"]],
        reuse=arguments.get("reuse"),
        custom_getter=rename,
    )


def plain_scope(arguments: Arguments, default_name: str) -> Any:
    return state.variable_scope(
        arguments["scope"], default_name, [arguments["inputs"]], reuse=arguments["reuse"]
    )


def layout(data_format: str | None, *allowed: str | None) -> str:
    """Checks a format such as "NHWC", and returns the `tf.layers` word for it."""
    if data_format not in allowed:
        choices = " or ".join(sorted(map(str, allowed)))
        raise ValueError(f"data_format has to be either {choices}. Got {data_format!r}.")
    return "channels_first" if data_format and data_format.startswith("NC") else "channels_last"


def add_variable(
    arguments: Arguments, name: str, shape: Any, dtype: Any, role: str = "", **options: Any
) -> Any:
    """A model variable, in the collections that the caller asked for under `role` or else `name`."""
    keys = utils.get_variable_collections(arguments["variables_collections"], role or name)
    options.setdefault("trainable", arguments["trainable"])
    return model_variable(name, shape=shape, dtype=dtype, collections=keys, **options)


def file_variable(arguments: Arguments, variable: Any, role: str) -> None:
    """Adds a variable made by a `tf.layers` layer to the collections asked for under `role`."""
    if variable is None:
        return
    for key in utils.get_variable_collections(arguments["variables_collections"], role) or ():
        present = set(map(id, scopes.get_collection(key)))
        for part in variable if isinstance(variable, state.PartitionedVariable) else [variable]:
            if id(part) not in present:
                scopes.add_to_collection(key, part)


def has_bias(arguments: Arguments) -> bool:
    return not arguments["normalizer_fn"] and arguments["biases_initializer"] is not None


def add_biases(arguments: Arguments, outputs: Any, depth: int) -> Any:
    if not has_bias(arguments):
        return outputs
    options = {key: arguments[f"biases_{key}"] for key in ("initializer", "regularizer")}
    biases = add_variable(arguments, "biases", [depth], outputs.dtype.base_dtype, **options)
    return nn.bias_add(outputs, biases, arguments.get("data_format"))


def finish(arguments: Arguments, scope: Any, outputs: Any) -> Any:
    """Normalizes, activates and records the outputs, as far as the layer has arguments for that."""
    if arguments.get("normalizer_fn") is not None:
        outputs = arguments["normalizer_fn"](outputs, **(arguments["normalizer_params"] or {}))
    if arguments.get("activation_fn") is not None:
        outputs = arguments["activation_fn"](outputs)
    return utils.collect_named_outputs(arguments["outputs_collections"], scope.name, outputs)


def apply_weighted(
    kind: Any, arguments: Arguments, scope: Any, kernels: tuple[str, ...] = ("kernel",), **options: Any
) -> Any:
    """Applies a `tf.layers` class whose weights are the attributes `kernels`, with a bias."""
    inputs = convert_to_tensor(arguments["inputs"])
    for kernel in kernels:
        for option in ("initializer", "regularizer"):
            options.setdefault(f"{kernel.removesuffix('_kernel')}_{option}", arguments[f"weights_{option}"])
    layer = kind(
        use_bias=has_bias(arguments),
        bias_initializer=arguments["biases_initializer"],
        bias_regularizer=arguments["biases_regularizer"],
        trainable=arguments["trainable"],
        name=scope.name,
        dtype=inputs.dtype.base_dtype,
        _scope=scope,
        _reuse=arguments["reuse"],
        **options,
    )
    outputs = layer.apply(inputs)
    for kernel in kernels:
        file_variable(arguments, getattr(layer, kernel), "weights")
    file_variable(arguments, layer.bias, "biases")
    return finish(arguments, scope, outputs)
