"""Nested structures."""

import collections

from tensorflow.python.util import nest

REFERENCE = "tf1"
Point = collections.namedtuple("Point", "x y")
Size = collections.namedtuple("Size", "w h")
TREES = [1, None, "ab", [], [1, 2], (1, 2), Point(1, [2]), Point(1, 2), Size(1, 2), [1, (2, 3)], [1, 2, 3]]
TREES += [{"b": 1, "a": 2}, {"a": 1, "c": 2}, collections.OrderedDict([("b", 1), ("a", [2, 3])])]


def outcome(function, *args):
    try:
        return str(function(*args))
    except (TypeError, ValueError) as error:
        return type(error).__name__


def case_flatten_with_paths():
    return [(nest.flatten(tree), nest.flatten_with_joined_string_paths(tree)) for tree in TREES]


def case_pack_keeps_classes_and_key_order():
    packed = [nest.pack_sequence_as(tree, list(range(len(nest.flatten(tree))))) for tree in TREES]
    return [
        (type(tree).__name__, list(tree.items()) if isinstance(tree, dict) else str(tree)) for tree in packed
    ]


def case_pack_refuses():
    return [outcome(nest.pack_sequence_as, *pair) for pair in [([1, 2], [1]), (1, [1, 2]), ([1], "a")]]


def case_same_structure():
    return [
        [outcome(nest.assert_same_structure, a, b, check) for a in TREES for b in TREES]
        for check in (True, False)
    ]


def case_flatten_up_to():
    # TensorFlow fails with a stray KeyError on a plain tuple against a namedtuple.
    return [[outcome(nest.flatten_up_to, a, b) for b in TREES] for a in TREES if type(a) is not tuple]


def case_mapping():
    return (
        nest.map_structure(lambda a, b: a + b, {"a": [1, 2]}, {"a": (3, 4)}, check_types=False),
        nest.map_structure_up_to([0, 0], lambda a, b: sum(a) * b, [(1, 2), [3]], [2, 3]),
        nest.map_structure_with_paths(lambda path, a, k: "%s=%d" % (path, a * k), {"a": [1, 2]}, k=3),
        nest.flatten_dict_items({("a", ("b",)): (1, (2,)), "c": [3]}),
        nest.get_traverse_shallow_structure(lambda s: not isinstance(s, tuple), [1, (2, 3), [4]]),
    )
