"""The ops that make, save, train and ask trees. A tree and its growth are two resources, on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.formats.hashes import hash64
from tfcompat.framework import errors, protos, specs
from tfcompat.framework.call import Array, Call, Handle
from tfcompat.framework.specs import Shape, Spec
from tfcompat.ops.forest.growth import Growth
from tfcompat.ops.forest.settings import categorical_columns, parsed
from tfcompat.ops.forest.trees import LEAF, Tree
from tfcompat.ops.strings.tools import host_op, mapped, packed

_PARAMS, _SPEC = "params: string", "input_spec: string; params: string"
_TREE, _STATS = "tree_handle: resource", "stats_handle: resource"
_SPARSE = "sparse_input_indices: int64, sparse_input_values: float32, sparse_input_shape: int64"
_DATA = f"input_data: float32, {_SPARSE}"
_LABELS = "input_labels: float32, input_weights: float32"
_CPP_HASH_SEED = 0xC70F6907  # TensorFlow uses GNU C++'s std::hash here.


def _nothing(*inputs: Spec) -> list[Shape]:
    return []


def _vector(*inputs: Spec) -> Shape:
    return (None,)


def _held(k: Call, handle: Handle, kind: type) -> Any:
    held = k.peek(handle.key)
    if held is None:
        k.fail(
            f"The resource {handle.key[1]} does not exist: it was destroyed, or never made. Run"
            " resources.initialize_resources(resources.shared_resources()) first.",
            errors.NotFoundError,
        )
    if not isinstance(held, kind):
        k.fail(f"The name {handle.key[1]} is in use for another kind of resource")
    return held


def _register_resource(kind: Any, argument: str, handle_op: str, stem: str) -> None:
    """Trees and statistics have the same five ops."""
    config = argument.replace("_handle: resource", "_config: string")

    def restore(k: Call, handle: Handle, data: Array, *, params: str) -> None:
        from google.protobuf.message import DecodeError

        if data.shape != ():
            k.fail(f"The configuration must be a scalar, but has shape {list(data.shape)}")
        try:
            k.write(handle, kind.from_bytes(parsed(params), data.item()))
        except (DecodeError, ValueError) as error:
            k.fail(f"Unable to parse the saved {handle.key[1]}: {error}")

    def create(k: Call, handle: Handle, data: Array, *, params: str) -> None:
        if not k.holds(handle):
            restore(k, handle, data, params=params)

    host_op(
        handle_op,
        " -> resource: resource",
        "container: string = ''; shared_name: string = ''",
        specs.scalar,
        cell=lambda node: (node.attrs["container"], node.attrs["shared_name"] or node.name),
    )(lambda k: Handle(k.own.key))
    for name, kernel in ((f"Create{stem}Variable", create), (f"{stem}Deserialize", restore)):
        host_op(name, f"{argument}, {config} -> ", _PARAMS, _nothing, effect="assign")(kernel)
    host_op(f"{stem}IsInitializedOp", f"{argument} -> is_initialized: bool", "", specs.scalar, effect="read")(
        lambda k, handle: np.array(k.holds(handle))
    )
    attrs = _PARAMS if kind is Growth else ""
    host_op(f"{stem}Serialize", f"{argument} -> {config}", attrs, specs.scalar, effect="read")(
        lambda k, handle: packed([_held(k, handle, kind).to_bytes()], ())
    )


_register_resource(Tree, _TREE, "DecisionTreeResourceHandleOp", "Tree")
_register_resource(Growth, _STATS, "FertileStatsResourceHandleOp", "FertileStats")


@host_op("ReinterpretStringToFloat", "input_data: string -> output_data: float32")
def _strings_as_numbers(k: Call, strings: Array) -> Array:
    return mapped(lambda x: hash64(x, _CPP_HASH_SEED), strings, dtype=np.uint64).astype(np.float32)


@host_op("TreeSize", f"{_TREE} -> tree_size: int32", "", specs.scalar, effect="read")
def _size(k: Call, handle: Handle) -> Array:
    return np.array(len(_held(k, handle, Tree)))


@host_op("FeatureUsageCounts", f"{_TREE} -> feature_counts: int32", _PARAMS, _vector, effect="read")
def _usage(k: Call, handle: Handle, *, params: str) -> Array:
    used, count = _held(k, handle, Tree).used_features, parsed(params).num_features
    if used.max(initial=-1) >= count:
        k.fail(f"The tree tests feature {used.max()}, but num_features is {count}")
    return np.bincount(used, minlength=count)


def _check_data(k: Call, data: Array, sparse_values: Array, features: np.ndarray) -> None:
    if sparse_values.size:
        k.fail("tfcompat does not support sparse input to tensor_forest", errors.UnimplementedError)
    if data.ndim != 2 or data.shape[1] <= features.max(initial=0):
        needed = features.max(initial=0) + 1
        k.fail(f"The data must be a matrix with at least {needed} columns, but has shape {list(data.shape)}")


def _levels(k: Call, tree: Tree, data: Array, sparse_values: Array) -> list[np.ndarray]:
    _check_data(k, data, sparse_values, tree.used_features)
    return tree.levels(data)


def _rows(data: Spec) -> int | None:
    return data.shape[0] if data.shape else None


@host_op(
    "TraverseTreeV4",
    f"{_TREE}, {_DATA} -> leaf_ids: int32",
    _SPEC,
    lambda handle, data, *sparse: (_rows(data),),
    effect="read",
)
def _traverse(k: Call, handle: Handle, data: Array, indices: Array, values: Array, shape: Array) -> Array:
    return _levels(k, _held(k, handle, Tree), data, values)[-1]


def _prediction_shapes(handle: Spec, data: Spec, *sparse: Spec) -> list[Shape]:
    return [(_rows(data), None), (None,)]


@host_op(
    "TreePredictionsV4",
    f"{_TREE}, {_DATA} -> predictions: float32, tree_paths: string",
    _SPEC,
    _prediction_shapes,
    effect="read",
)
def _predict(
    k: Call, handle: Handle, data: Array, indices: Array, values: Array, shape: Array, *, params: str
) -> list[Array]:
    tree, settings = _held(k, handle, Tree), parsed(params)
    levels = _levels(k, tree, data, values)
    predictions, paths = tree.values[levels[-1]], []
    if not settings.is_regression:
        sums = predictions.sum(1, keepdims=True)
        predictions /= np.where(sums > 0, sums, 1)
    for nodes in np.transpose(levels).tolist() if settings.inference_tree_paths else ():
        path = protos.TreePath()
        for node in dict.fromkeys(nodes):
            tree.write_node(path.nodes_visited.add(), node)
        paths.append(path.SerializeToString(deterministic=True))
    return [predictions, packed(paths)]


def _targets(k: Call, tree: Tree, leaves: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """A class or a row of outputs, and a weight, for each example. It checks before anything is changed."""
    count, outputs = leaves.size, tree.settings.num_outputs
    _check_leaves(k, tree, leaves)
    width = outputs if tree.settings.is_regression else 1
    if labels.size != count * width or labels.shape[:1] != (count,):
        k.fail(f"The labels of {count} examples must have shape {[count, width]}, not {list(labels.shape)}")
    if weights.size not in (0, count):
        k.fail(f"There are {weights.size} weights for {count} examples")
    if tree.settings.is_regression:  # TensorFlow's trees ignore the weights here.
        return labels.reshape(count, width), np.ones(count, np.float32)
    weights = weights.ravel() if weights.size else np.ones(count, np.float32)
    if (outside := labels[~((labels > -1) & (labels < outputs))]).size:
        k.fail(f"The label {outside[0]:g} is not in [0, {outputs}). Is num_classes right?")
    return labels.ravel().astype(np.int64), weights


def _check_leaves(k: Call, tree: Tree, nodes: Array) -> None:
    if nodes.ndim != 1 or ((nodes < 0) | (nodes >= len(tree))).any() or (tree.children[nodes] != LEAF).any():
        k.fail("The ids must be a vector of the tree's leaves")


@host_op("UpdateModelV4", f"{_TREE}, leaf_ids: int32, {_LABELS} -> ", _PARAMS, _nothing, effect="update")
def _update(k: Call, handle: Handle, leaves: Array, labels: Array, weights: Array) -> None:
    tree = _held(k, handle, Tree)
    labels, weights = _targets(k, tree, leaves, labels, weights)
    if not tree.settings.is_regression:  # As in TensorFlow, a mean is set once, when its leaf is made.
        np.add.at(tree.values, (leaves, labels), weights)


@host_op(
    "ProcessInputV4",
    f"{_TREE}, {_STATS}, {_DATA}, {_LABELS}, leaf_ids: int32 -> finished_nodes: int32",
    f"random_seed: int; {_SPEC}",
    _vector,
    effect="update",
)
def _process(k: Call, *inputs: Any, random_seed: int, input_spec: str) -> Array:
    tree_handle, stats_handle, data, _, sparse_values, _, labels, weights, leaves = inputs
    tree, growth = _held(k, tree_handle, Tree), _held(k, stats_handle, Growth)
    _check_data(k, data, sparse_values, growth.features)
    categorical = categorical_columns(input_spec)
    if data.shape != (leaves.size, categorical.size):
        k.fail(f"The data must have shape {[leaves.size, categorical.size]}, not {list(data.shape)}")
    labels, weights = _targets(k, tree, leaves, labels, weights)
    return np.array(growth.add(leaves, data, labels, weights, categorical, random_seed), np.int32)


@host_op("GrowTreeV4", f"{_TREE}, {_STATS}, finished_nodes: int32 -> ", _PARAMS, _nothing, effect="update")
def _grow(k: Call, tree_handle: Handle, stats_handle: Handle, finished: Array, *, params: str) -> None:
    tree, growth = _held(k, tree_handle, Tree), _held(k, stats_handle, Growth)
    _check_leaves(k, tree, finished)
    for node in finished.tolist():
        if len(tree) >= parsed(params).max_nodes or node not in growth.slots:
            continue
        depth = int(growth.depths[growth.slots[node]])
        try:
            growth.wanted_at(depth + 1)
        except ValueError as error:
            k.fail(f"At depth {depth + 1}, {error}")
        if best := growth.best(node):
            growth.hand_down(node, tree.divide(node, *best))
        else:
            growth.start(node, depth)
