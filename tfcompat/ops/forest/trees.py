"""A decision tree as arrays with a row for each node, and as the protocol buffer of a checkpoint."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tfcompat.framework import protos

AT_MOST, BELOW, EQUAL = 0, 1, 2  # How an example's value is compared with a threshold, to go left.
LEAF = -1
SPARSE = 1


class Split(NamedTuple):
    feature: int
    test: int
    threshold: float


def goes_left(values: np.ndarray, tests: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return ((values < thresholds) & (tests != EQUAL)) | ((values == thresholds) & (tests != BELOW))


def write_split(node: Any, split: Split) -> None:
    feature, value = {"id": {"value": str(split.feature)}}, {"float_value": split.threshold}
    if split.test == EQUAL:
        node.custom_left_child_test.Pack(protos.MatchingValuesTest(feature_id=feature, value=[value]))
    else:
        test = protos.InequalityTest(feature_id=feature, type=split.test, threshold=value)
        node.inequality_left_child_test.CopyFrom(test)


def read_split(node: Any) -> Split:
    test, matching = node.inequality_left_child_test, protos.MatchingValuesTest()
    if node.HasField("inequality_left_child_test") and test.type in (AT_MOST, BELOW):
        feature, kind, value = test.feature_id, test.type, test.threshold
    elif node.custom_left_child_test.Unpack(matching) and len(matching.value) == 1 and not matching.inverse:
        feature, kind, value = matching.feature_id, EQUAL, matching.value[0]
    else:
        raise ValueError("a node has a test that tensor_forest does not make")
    if not 0 <= int(feature.id.value) < 2**31:
        raise ValueError(f"a node tests the feature {feature.id.value}")
    return Split(int(feature.id.value), kind, _number(value))


def _number(value: Any) -> float:
    return getattr(value, value.WhichOneof("value") or "float_value")


def write_values(values: np.ndarray, dense: Any, sparse: Any = None) -> None:
    """Fills `sparse` if it is given, and else `dense`."""
    (dense if sparse is None else sparse).SetInParent()
    for index, value in enumerate(values.tolist()):
        if sparse is None:
            dense.value.add(float_value=value)
        elif value:
            sparse.sparse_value[index].float_value = value


def read_values(width: int, dense: Any, sparse: Any = None) -> np.ndarray:
    values = np.zeros(width, np.float32)
    for index, value in [*enumerate(dense.value), *(sparse.sparse_value.items() if sparse else ())]:
        if not 0 <= index < width:
            raise ValueError(f"it has output {index}, but num_classes is {width}")
        values[index] = _number(value)
    return values


class Tree:
    """A leaf's values are the weight of each class that has reached it, or the mean of each output."""

    def __init__(self, settings: Any, size: int = 1) -> None:
        self.settings = settings
        self.children = np.full((size, 2), LEAF, np.int32)
        self.features, self.tests = np.zeros(size, np.int32), np.zeros(size, np.int8)
        self.thresholds = np.zeros(size, np.float32)
        self.values = np.zeros((size, settings.num_outputs), np.float32)

    def __len__(self) -> int:
        return len(self.children)

    @property
    def used_features(self) -> np.ndarray:
        return self.features[self.children[:, 0] != LEAF]

    def levels(self, data: np.ndarray) -> list[np.ndarray]:
        """Each example's node at each depth. An example stays at its leaf."""
        found, rows = [np.zeros(len(data), np.int32)], np.arange(len(data))
        while (rows := rows[self.children[found[-1][rows], 0] != LEAF]).size:
            nodes, below = found[-1][rows], found[-1].copy()
            left = goes_left(data[rows, self.features[nodes]], self.tests[nodes], self.thresholds[nodes])
            below[rows] = self.children[nodes, 1 - left]
            found.append(below)
        return found

    def divide(self, node: int, split: Split, values: np.ndarray) -> int:
        """Gives a leaf two children with these rows of values, and returns the first."""
        first = len(self)
        self.children = np.concatenate([self.children, np.full((2, 2), LEAF, np.int32)])
        for name in ("features", "tests", "thresholds"):
            setattr(self, name, np.resize(getattr(self, name), first + 2))
        self.values = np.concatenate([self.values, values])
        self.children[node] = first, first + 1
        self.features[node], self.tests[node], self.thresholds[node] = split
        return first

    def write_node(self, proto: Any, node: int) -> None:
        if node:
            proto.node_id.value = node
        left, right = self.children[node].tolist()
        if left == LEAF:
            sparse = proto.leaf.sparse_vector if self.settings.leaf_type == SPARSE else None
            write_values(self.values[node], proto.leaf.vector, sparse)
        else:
            proto.binary_node.left_child_id.value, proto.binary_node.right_child_id.value = left, right
            split = Split(int(self.features[node]), int(self.tests[node]), float(self.thresholds[node]))
            write_split(proto.binary_node, split)

    def to_bytes(self) -> bytes:
        model = protos.Model()
        for node in range(len(self)):
            self.write_node(model.decision_tree.nodes.add(), node)
        return model.SerializeToString(deterministic=True)

    @classmethod
    def from_bytes(cls, settings: Any, data: bytes) -> Tree:
        nodes = protos.Model.FromString(data).decision_tree.nodes
        if data and not nodes:
            raise ValueError("it holds no decision tree")
        tree = cls(settings, max(len(nodes), 1))
        for index, node in enumerate(nodes):
            if node.HasField("binary_node"):
                children = node.binary_node.left_child_id.value, node.binary_node.right_child_id.value
                if not all(index < child < len(nodes) for child in children):  # So no walk can go round.
                    raise ValueError(f"node {index} of {len(nodes)} has the children {children}")
                tree.children[index] = children
                tree.features[index], tree.tests[index], tree.thresholds[index] = read_split(node.binary_node)
            else:
                tree.values[index] = read_values(
                    settings.num_outputs, node.leaf.vector, node.leaf.sparse_vector
                )
        return tree
