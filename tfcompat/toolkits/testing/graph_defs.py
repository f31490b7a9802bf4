"""Comparing and searching GraphDefs and MetaGraphDefs."""

from __future__ import annotations

import copy
import re
from typing import Any

from tfcompat.framework import protos

_SHARD_FOLDER = re.compile(rb"_temp_[0-9a-z]{32}/part")
_TABLE_NAME = re.compile(rb"hash_table_[0-9a-z-]{36}")


def assert_equal_graph_def(
    actual: Any, expected: Any, checkpoint_v2: bool = False, hash_table_shared_name: bool = False
) -> None:
    """Ignores versions, attrs that start with `_`, and the order of nodes and of control inputs.

    The two options also ignore the random parts of a sharded saver's paths and of tables' names.
    """
    for role, graph_def in ("actual", actual), ("expected", expected):
        if not isinstance(graph_def, protos.GraphDef):
            raise TypeError(f"Expected tf.GraphDef for {role}, got {type(graph_def).__name__}")
    got, want = (
        {node.name: _comparable(node, checkpoint_v2, hash_table_shared_name) for node in graph_def.node}
        for graph_def in (actual, expected)
    )
    for name, node in want.items():
        if name not in got:
            raise AssertionError(f"Did not find expected node '{name}'")
        if got[name].SerializeToString(deterministic=True) != node.SerializeToString(deterministic=True):
            raise AssertionError(f"Node named '{name}' is\n{got[name]}but expected\n{node}")
    for name in got.keys() - want.keys():
        raise AssertionError(f"Found unexpected node '{name}'")


def assert_equal_graph_def_v2(expected: Any, actual: Any) -> None:
    assert_equal_graph_def(actual, expected, checkpoint_v2=True, hash_table_shared_name=True)


def _comparable(original: Any, checkpoint_v2: bool, hash_table_shared_name: bool) -> Any:
    node = copy.deepcopy(original)
    controls = sorted({name for name in node.input if name.startswith("^")})
    node.input[:] = [name.removesuffix(":0") for name in node.input if not name.startswith("^")] + controls
    for key, attr in list(node.attr.items()):
        if key.startswith("_"):
            del node.attr[key]
        elif checkpoint_v2 and any(map(_SHARD_FOLDER.match, attr.tensor.string_val)):
            del node.attr[key]
        elif hash_table_shared_name and key == "shared_name" and _TABLE_NAME.match(attr.s):
            del node.attr[key]
    return node


def assert_meta_graph_protos_equal(tester: Any, a: Any, b: Any) -> None:
    assert_equal_graph_def(a.graph_def, b.graph_def, checkpoint_v2=True)
    tester.assertProtoEquals(a.graph_def.versions, b.graph_def.versions)
    a, b = copy.deepcopy(a), copy.deepcopy(b)
    for each in a, b:
        each.ClearField("graph_def")
    tester.assertProtoEquals(a, b)


def assert_ops_in_graph(expected_ops: dict[str, str], graph: Any) -> dict[str, Any]:
    """Checks that each name has its op type, and returns the NodeDefs by name."""
    found = {node.name: node for node in graph.as_graph_def().node if node.name in expected_ops}
    types = {name: node.op for name, node in found.items()}
    if types != expected_ops:
        raise ValueError(f"Not all expected ops are present. Expected {expected_ops}, found {types}")
    return found


def get_node_def_from_graph(node_name: str, graph_def: Any) -> Any:
    return next((node for node in graph_def.node if node.name == node_name), None)
