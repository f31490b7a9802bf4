"""Dtypes, shapes, errors, device names and string helpers."""

import operator
import pathlib
import pickle

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.framework import device, dtypes, tensor_shape

REFERENCE = "tf1"
SHAPES = [None, [], [3], [None], [0, 2], [None, 2], [3, None], [3, 2]]


def outcome(function, *args):
    try:
        return repr(function(*args))
    except (TypeError, ValueError, IndexError) as error:
        return type(error).__name__


def case_dtype_properties():
    names = """name base_dtype real_dtype is_bool is_integer is_unsigned is_floating is_complex is_quantized
    is_numpy_compatible _is_ref_dtype _as_ref""".split()
    every = [tf.as_dtype(number + offset) for number in range(1, 24) for offset in (0, 100)]
    return [" ".join(repr(getattr(dtype, name)) for name in names) for dtype in every]


def case_dtype_ranges():
    numeric = [tf.int8, tf.uint16, tf.int32, tf.float32, tf.float64]
    return (
        [(t.min, t.max, t.limits, t.size) for t in numeric],
        raises(lambda: tf.string.min),
        raises(lambda: tf.bool.max),
    )


def case_as_dtype():
    values = [float, bool, object, "float", "half", "int32_ref", 9, np.int16, np.bool_, np.dtype("S3")]
    values += [np.dtype("U1"), np.dtype("c8"), tf.qint8.as_numpy_dtype, None, "f4", 0, [1], np.floating]
    return [outcome(tf.as_dtype, value) for value in values], [bool(tf.float32 == value) for value in values]


def case_dtype_compatibility_and_pickling():
    pair = tf.float32, dtypes.float32_ref
    return [a.is_compatible_with(b) for a in pair for b in pair], pickle.loads(
        pickle.dumps(tf.int8)
    ) is tf.int8


def case_dimension_operators():
    names = "add sub mul floordiv truediv mod eq ne lt le gt ge".split()
    operands = [tf.Dimension(6), tf.Dimension(None), 4, 2.0]
    pairs = [(a, b) for a in operands for b in operands if tf.Dimension in (type(a), type(b))]
    return {name: [outcome(getattr(operator, name), a, b) for a, b in pairs] for name in names}


def case_dimension_conversions():
    made = [outcome(tf.Dimension, value) for value in (-1, 1.5, 2.0, "2", np.int64(3), tf.float32, [1])]
    return made, [0] * tf.Dimension(2), raises(int, tf.Dimension(None)), repr(np.prod(tf.TensorShape([2, 3])))


def case_shape_pairs():
    names = """merge_with concatenate is_compatible_with most_specific_compatible_shape assert_same_rank
    __eq__ __ne__""".split()
    return {
        name: [outcome(getattr(tf.TensorShape(a), name), tf.TensorShape(b)) for a in SHAPES for b in SHAPES]
        for name in names
    }


def case_shape_queries():
    queries = [str, len, bool, list, lambda s: s.as_list(), lambda s: s.num_elements(), lambda s: s.dims]
    queries += [lambda s: s.with_rank(2), lambda s: s.with_rank_at_least(1), lambda s: s.with_rank_at_most(1)]
    queries += [lambda s: [1] + s, lambda s: tf.TensorShape(s.as_proto()), lambda s: s.is_fully_defined()]
    keys = [0, -1, slice(1, None), slice(1, 3), slice(None, -1), slice(None, None, -1)]
    queries += [operator.itemgetter(key) for key in keys]
    return [[outcome(query, tf.TensorShape(sizes)) for query in queries] for sizes in SHAPES]


def case_v2_shapes():
    tf.enable_v2_tensorshape()
    try:
        shape = tf.TensorShape([None, 2])
        return (
            shape[0],
            shape[1],
            list(shape),
            str(shape),
            repr(shape),
            repr(tensor_shape.dimension_at_index(shape, 1)),
        )
    finally:
        tf.disable_v2_tensorshape()


def case_error_codes():
    classes = [tf.errors.exception_type_from_error_code(code) for code in range(1, 17)]
    copies = [pickle.loads(pickle.dumps(cls(None, None, "why"))) for cls in classes]
    codes = [tf.errors.error_code_from_exception_type(cls) for cls in classes]
    return [(type(e).__name__, e.error_code, e.message, str(e), e.op) for e in copies], codes


def case_device_names():
    names = [
        "",
        "/gpu:0",
        "gpu",
        "CPU:1",
        "/device:gpu:*",
        "/job:a/replica:1/task:2/cpu:0",
        "/device:XLA_CPU:0",
    ]
    names += ["/foo", "/cpu:0/gpu:0", "/device:foo", "/task:x"]
    spec = tf.DeviceSpec.from_string("/job:ps/gpu:1")
    merged = spec.make_merged_spec(tf.DeviceSpec(task=3, device_type="cpu")).to_string()
    replaced = spec.replace(job=None).to_string()
    spec.merge_from(tf.DeviceSpec(job="worker"))
    spec.task = "4"
    return (
        [outcome(device.canonical_name, name) for name in names],
        merged,
        replaced,
        spec.to_string(),
        spec.task,
    )


def case_text():
    functions = tf.compat.as_bytes, tf.compat.as_text, tf.compat.as_str_any, tf.compat.path_to_str
    with tf.compat.forward_compatibility_horizon(2030, 1, 2):
        inside = tf.compat.forward_compatible(2030, 1, 1)
    results = [
        [outcome(f, value) for value in ("é", b"a", 1, pathlib.PurePosixPath("a/b"))] for f in functions
    ]
    return results, inside, tf.compat.forward_compatible(2030, 1, 1)
