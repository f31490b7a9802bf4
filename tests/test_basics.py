"""Laws of nests, shapes, specs and protos, on seeded random inputs."""

import collections
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from tfcompat.framework import composite, devices, dtypes, nest, node_defs, protos
from tfcompat.framework.protos.descriptors import schema
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor_protos import make_ndarray, make_tensor_proto

Point = collections.namedtuple("Point", "x y")


class Pair(composite.CompositeTensor):
    def __init__(self, *parts):
        self.parts = parts

    @property
    def _type_spec(self):
        return PairSpec(TensorShape([len(self.parts)]))


class PairSpec(composite.TypeSpec):
    value_type = Pair
    _component_specs = ("first", "second")

    def __init__(self, shape):
        self.shape = shape

    def _serialize(self):
        return (self.shape,)

    def _to_components(self, value):
        return value.parts

    def _from_components(self, components):
        return Pair(*components)


def random_tree(rng, depth=3):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([None, "text", rng.random()])
    children = [random_tree(rng, depth - 1) for _ in range(rng.randrange(4))]
    items = list(zip(rng.sample("abcd", 4), children))
    mappings = [dict(items), collections.OrderedDict(items), collections.defaultdict(list, items)]
    return rng.choice([children, tuple(children), Point(children, 0), *mappings])


def random_shape(rng):
    sizes = [rng.choice([None, 1, 2]) for _ in range(rng.randrange(3))]
    return TensorShape(None if rng.random() < 0.2 else sizes)


def test_nests_round_trip():
    rng = random.Random(0)
    for _ in range(300):
        tree = random_tree(rng)
        leaves = nest.flatten(tree)
        assert repr(nest.pack_sequence_as(tree, leaves)) == repr(tree)
        assert [leaf for _, leaf in nest.flatten_with_tuple_paths(tree)] == leaves
        deeper = nest.map_structure(lambda leaf: [leaf], tree)
        assert nest.flatten_up_to(tree, deeper) == [[leaf] for leaf in leaves]


def test_composites_expand_only_on_request():
    tree = {"a": Pair(1, Pair(2, 3))}
    assert nest.flatten(tree) == [tree["a"]]
    doubled = nest.map_structure(lambda leaf: 2 * leaf, tree, expand_composites=True)
    assert doubled["a"].parts[1].parts == (4, 6)
    spec = tree["a"]._type_spec
    assert nest.pack_sequence_as(spec, [5, 6], expand_composites=True).parts == (5, 6)
    nest.assert_same_structure(spec, tree["a"], expand_composites=True)


def test_shape_and_spec_laws():
    rng = random.Random(1)
    for _ in range(500):
        a, b = random_shape(rng), random_shape(rng)
        loose = a.most_specific_compatible_shape(b)
        assert a.is_subtype_of(loose) and b.is_subtype_of(loose)
        assert loose.merge_with(a).sizes == a.sizes
        assert PairSpec(a).most_specific_compatible_type(PairSpec(b)) == PairSpec(loose)
        assert PairSpec(a).is_compatible_with(PairSpec(b)) == a.is_compatible_with(b)
        assert hash(pickle.loads(pickle.dumps(PairSpec(a)))) == hash(PairSpec(a))
        if a.is_compatible_with(b):
            assert a.merge_with(b).sizes == b.merge_with(a).sizes
            assert a.merge_with(b).is_subtype_of(a)
        else:
            with pytest.raises(ValueError):
                a.merge_with(b)


def test_inner_device_fields_win():
    assert devices.merge("/job:a/task:1/gpu:1", "/task:2/cpu:0") == "/job:a/task:2/device:CPU:0"


@pytest.mark.parametrize("dtype", sorted(dtypes.TF_VALUE_DTYPES, key=hash), ids=repr)
def test_tensors_round_trip(dtype):
    rng = np.random.default_rng(2)
    for shape in [(), (1,), (0, 2), (3, 2)]:
        array = np.asarray(rng.uniform(0, 100, shape))
        array = array.astype(bytes).astype(object) if dtype is dtypes.string else array.astype(dtype.numpy)
        array = array.T.view(dtype.as_numpy_dtype)
        result = make_ndarray(protos.TensorProto.FromString(make_tensor_proto(array).SerializeToString()))
        assert (result.dtype, result.shape, result.tolist()) == (array.dtype, array.shape, array.tolist())
        assert result.flags.writeable


@pytest.mark.parametrize(
    "dtype, sizes, fields",
    [
        (1, [2**40], {"float_val": [1]}),
        (7, [2**62, 2**62], {}),
        (1, [-1], {}),
        (1, [2], {"tensor_content": b"abc"}),
        (1, [1], {"float_val": [1, 2]}),
        (7, [2], {"tensor_content": b"\x7f\x01ab"}),
    ],
)
def test_huge_and_corrupt_tensors_are_refused(dtype, sizes, fields):
    proto = protos.TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": n} for n in sizes]}, **fields)
    with pytest.raises(ValueError, match="TensorProto"):
        make_ndarray(proto)


@pytest.mark.parametrize(
    "kind, values",
    {
        "int": (0, -(2**40)),
        "float": (0.0, 0.5),
        "bool": (False, True),
        "string": ("", "é", b"\xff"),
        "type": (dtypes.int8, dtypes.float32_ref),
        "shape": (None, (), (None, 2)),
    }.items(),
)
def test_attrs_round_trip(kind, values):
    cases = [(kind, value) for value in values] + [(f"list({kind})", values), (f"list({kind})", ())]
    for each, value in cases:
        proto = protos.AttrValue.FromString(node_defs.to_attr_value(each, value).SerializeToString())
        assert node_defs.from_attr_value(proto) == value
        assert node_defs.to_attr_value(node_defs.kind_of(proto), value) == proto


def test_function_attrs_keep_their_bindings():
    proto = protos.AttrValue(func={"name": "f", "attr": {"T": protos.AttrValue(placeholder="U")}})
    assert node_defs.to_attr_value("func", node_defs.from_attr_value(proto)) == proto


def test_every_message_builds_and_pickles():
    modules = [protos.module(name) for name in schema().files]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    assert protos.GraphDef in classes
    for cls in classes:
        classes += [getattr(cls, nested.name) for nested in cls.DESCRIPTOR.nested_types]
        assert type(pickle.loads(pickle.dumps(cls()))) is cls


BESIDE_ANOTHER_COPY = """
import pickle, sys
from tfcompat.framework import protos
assert "google.protobuf" not in sys.modules
from google.protobuf import descriptor_pb2, descriptor_pool
file = descriptor_pb2.FileDescriptorProto(name="a.proto", package="tensorflow")
file.message_type.add(name="Summary")
descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
assert pickle.loads(pickle.dumps(protos.Summary.Value(tag="a"))).tag == "a"
info = protos.MetaGraphDef().meta_info_def.any_info
info.Pack(protos.SaverDef())
assert info.type_url.endswith("/tensorflow.SaverDef")
"""


def test_protos_load_beside_another_definition():
    subprocess.run([sys.executable, "-c", BESIDE_ANOTHER_COPY], check=True)
