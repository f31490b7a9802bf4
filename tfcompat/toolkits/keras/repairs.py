"""What Keras 2.15 needs changed to run here. It is done to the loaded modules; no file is touched."""

from __future__ import annotations

import contextlib
import importlib.machinery
import random
import sys
from types import ModuleType
from typing import Any

import numpy as np

from tfcompat.framework import context, nest, protos, registry
from tfcompat.framework.conversion import convert


class _Amended:
    """A module as one importer sees it, with some names added or replaced."""

    def __init__(self, module: ModuleType, **names: Any) -> None:
        vars(self).update(names, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _Random(random.Random):
    """Keras passes 1e9 as a bound, which Python refuses from 3.12."""

    def randint(self, a: Any, b: Any) -> int:
        return super().randint(int(a), int(b))


def _repeat_op(layer: Any, inputs: Any) -> Any:
    """Applies the one op that a `TensorFlowOpLayer` stands for."""
    tensors, node = nest.flatten(inputs), layer.node_def
    graph = tensors[0].graph
    with graph.as_default():
        for position, value in sorted(layer.constants.items()):
            if isinstance(value, dict):
                value = sys.modules["keras.src.saving.serialization_lib"].deserialize_keras_object(value)
            argument = _argument_at(node, position)
            dtype = argument.dtype or (node.attr[argument.type_attr].type or None)
            tensors.insert(position, convert(value, dtype))
        attrs = {name: value for name, value in node.attr.items() if not name.startswith("_")}
        outputs = graph.create_op(node.op, tensors, name=node.name, attrs=attrs).outputs
    return outputs[0] if len(outputs) == 1 else outputs


def _argument_at(node: Any, position: int) -> Any:
    """The declaration of a node's input. A saved constant has lost its dtype, which this gives."""
    op_def = registry.lookup(node.op)
    for argument in op_def.inputs:
        if argument.count_attr:
            position -= node.attr[argument.count_attr].i
        else:
            position -= len(node.attr[argument.type_attr].list.type) if argument.is_list else 1
        if position < 0:
            return argument
    raise ValueError(f"The op '{node.name}' ({node.op}) has too many inputs.")


def _outline_of_dataset(dataset: Any) -> Any:
    """The types of the ops that make a dataset, among which Keras looks for a shuffle."""
    ops = [dataset._variant_tensor.op] if hasattr(dataset._variant_tensor, "op") else []
    for op in ops:
        ops += [x.op for x in op.inputs if x.dtype.name == "variant"]
    return protos.GraphDef(node=[{"op": op.type} for op in ops])


def repair() -> None:
    def loaded(name: str) -> Any:
        return sys.modules[f"keras.src.{name}"]

    loaded("callbacks").np = loaded("utils.data_utils").np = _Amended(np, Inf=np.inf, unicode_=np.str_)
    loaded("utils.tf_utils").random = _Amended(
        random, Random=_Random, randint=lambda a, b: random.randint(int(a), int(b))
    )
    # These layers would trace a cuDNN twin of their loop. XLA compiles the loop itself on every device.
    for layer in loaded("layers.rnn.lstm").LSTM, loaded("layers.rnn.gru").GRU:
        layer._could_use_gpu_kernel = property(lambda self: False, lambda self, value: None)
    # These two reach into TensorFlow's C library.
    loaded("engine.base_layer").TensorFlowOpLayer._make_op = _repeat_op
    loaded("engine.training_utils_v1").get_dataset_graph_def = _outline_of_dataset
    if not context.process.v2_behavior:
        # TensorFlow 1.15's checkpoints hold `lstm/kernel`, not Keras 2.15's `lstm/lstm_cell/kernel`.
        unscoped = _Amended(loaded("backend"), name_scope=contextlib.nullcontext)
        loaded("layers.rnn.base_rnn").backend = loaded("layers.rnn.stacked_rnn_cells").backend = unscoped


class _RepairingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if getattr(module, "__version__", "").startswith("2.15."):
            repair()


def find_keras() -> importlib.machinery.ModuleSpec | None:
    """The spec of the `keras` package, which is repaired once it has loaded."""
    spec = importlib.machinery.PathFinder.find_spec("keras")
    if spec is None or type(spec.loader) is not importlib.machinery.SourceFileLoader:
        return None
    spec.loader = _RepairingLoader(spec.loader.name, spec.loader.path)
    return spec
