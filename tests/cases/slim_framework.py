"""tf.contrib.framework, HParams, the model analyzer and the MNIST reader."""

import contextlib
import gzip
import io
import struct

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
framework, slim, HParams = tf.contrib.framework, tf.contrib.slim, tf.contrib.training.HParams


def names(variables):
    return [v.name for v in variables]


def attempt(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__


def case_arg_scopes():
    from tensorflow.contrib.framework.python.ops import add_arg_scope, arg_scope
    from tensorflow.contrib.framework.python.ops.arg_scope import has_arg_scope

    @add_arg_scope
    def one(x, a=1, b=2):
        return x, a, b

    with arg_scope([one], a=3) as first:
        with arg_scope([one], b=4), arg_scope(first):
            replaced = one(0)
        twice = raises(one, 0, 1)
        with arg_scope({}):
            cleared = one(0), framework.current_arg_scope()
    misuse = [raises(arg_scope(*args, a=1).__enter__) for args in ([first], [one])]
    return (
        replaced,
        twice,
        cleared,
        misuse,
        framework.arg_scoped_arguments(one),
        has_arg_scope(one),
        one.__name__,
    )


def case_finding_variables():
    with tf.variable_scope("a") as a:
        slim.model_variable("w", [1], collections=["extra"])
        slim.variable("w_1", [1], trainable=False)
        slim.local_variable(0, name="count")
    with tf.variable_scope("ab"):
        parts = slim.model_variable("w", [2], partitioner=tf.fixed_size_partitioner(2))
    everything = slim.get_variables()
    found = [
        slim.get_variables(a),
        slim.get_variables("a/", "w"),
        slim.get_model_variables(),
        slim.get_local_variables("a"),
        slim.get_trainable_variables("a/"),
        slim.get_variables_by_name("w"),
        slim.get_variables_by_suffix("_1"),
        slim.get_variables_to_restore(["ab", "a/"], ["a/w_"]),
        slim.filter_variables(everything, ["w"], ["part_0"]),
        slim.filter_variables(everything, ["w", "ab"], reg_search=False),
        [slim.get_unique_variable("a/w")],
        tf.get_collection("extra"),
    ]
    errors = raises(slim.get_unique_variable, "a"), raises(slim.get_variables_to_restore, "a")
    return [names(each) for each in found], errors, [slim.get_variable_full_name(v) for v in parts]


def case_devices_of_variables():
    with slim.arg_scope([slim.model_variable], device=slim.VariableDeviceChooser(2)):
        slim.model_variable("w", [1])
        slim.model_variable("v", [1], device="/cpu:1")
        slim.model_variable("u", [1])
    with slim.arg_scope([slim.model_variable, slim.variable], device="/cpu:0"):
        slim.fully_connected(tf.ones([1, 1]), 1)
    chooser = slim.VariableDeviceChooser(2, "store", replica=1)
    return [v.device for v in tf.global_variables()], [chooser(None) for _ in range(3)]


def case_assigning_values_and_zeros():
    w, z = slim.variable("w", [2, 1]), slim.variable("z", [2])
    slim.variable("w_1", [1])
    zeroed = slim.zero_initializer(z)
    with tf.Session() as sess:
        slim.assign_from_values_fn({"w:0": np.array([1.0, 2.0])})(sess)
        first = sess.run([w, zeroed])
        return first, raises(sess.run, zeroed), raises(slim.assign_from_values, {"absent": np.ones(1)})


def case_tensor_helpers():
    x, free, sess = tf.ones([2, 3]), tf.placeholder(tf.float32), tf.Session()
    checked, alike = framework.with_shape([2, 1], free), framework.with_same_shape(free, x)
    nested = framework.py_func(
        lambda a, b: {"sum": a + b["c"], "more": (a,)},
        [x],
        {"b": {"c": x}},
        {"sum": tf.float32, "more": (tf.float32,)},
        lambda a, b: {"sum": a.shape, "more": ([2, None],)},
    )
    spec = framework.BoundedTensorSpec([2], tf.int32, 0, [1, 2])
    return [
        checked.shape.as_list(),
        [attempt(sess.run, checked, {free: np.ones(shape)}) for shape in ([2, 1], [2, 2], [2])],
        [attempt(sess.run, alike, {free: np.ones(shape)}) for shape in ([2, 3], [3, 2])],
        raises(framework.with_shape, [3, 2], x),
        sess.run(
            [
                framework.reduce_sum_n([x, x[0]]),
                framework.remove_squeezable_dimensions(x[:, :1], x[:, 0]),
                nested,
            ]
        ),
        nested["more"][0].shape.as_list(),
        raises(framework.assert_scalar_int, 1.0),
        [framework.prepend_name_scope(name, "in") for name in ("a/b", "^a", "loc:@a")],
        [framework.strip_name_scope(name, "in") for name in ("in/b", "^in/a", "loc:@in/a", "inner/a")],
        names(framework.get_placeholders(framework.get_graph_from_inputs([x]))),
        (
            spec.maximum,
            spec == framework.BoundedTensorSpec.from_spec(spec),
            raises(type(spec), [2], tf.int32, 0, [1, 2, 3]),
        ),
    ]


def case_model_analyzer():
    tf.constant([1.0, 2.0]) * tf.placeholder(tf.float32, [None, 2])
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        ops = slim.model_analyzer.analyze_ops(tf.get_default_graph(), True)
        variables = slim.model_analyzer.analyze_vars([slim.variable("w", [2, 3]), tf.Variable(0)], True)
    return ops, variables, printed.getvalue()


def settings():
    return HParams(n=1, x=0.5, s="a", on=False, ns=[1, 2], ss=("p",), nothing=None, **{"a.b": 1})


def case_hparams_parsing():
    texts = [
        *("", "n=2,", "n = 3, x=-1e3", "s=", "s=a b=c", "s=/a/b.c,on=1", "on=False", "on=yes", "a.b=4"),
        *("ns=[]", "ns=[3 4, 5]", "ss=[u,v]", "ns=3", "n=[3]", "ns[0]=3", "n=1.5", "x=2", "n=1,n=2"),
        *("n", "=1", " n=2", "n=2 ,x=1", "ns=[1", "ns=[1]x", "z=1", "nothing=1", "n=2,,x=1", "s=a\n"),
    ]
    indexed = [
        "a[1]=2,a[ 0 ]=3",
        "a[0]=1,a[0]=2",
        "a=1,a[0]=2",
        "a[0]=1,a=2",
        "a=[1],a[0]=2",
        "a[0]=[1]",
        "b=1,a=2",
    ]
    parse_values = tf.contrib.training.parse_values
    return (
        {text: attempt(lambda: settings().parse(text).to_json(sort_keys=True)) for text in texts},
        {text: attempt(lambda: str(parse_values(text, {"a": int}, ignore_unknown=True))) for text in indexed},
    )


def case_hparams_types_and_methods():
    def changed(name, value):
        return repr(getattr(settings().override_from_dict({name: value}), name))

    values = [2, 2.0, True, "t", None, [2], (2,), [2.5]]
    params = settings()
    params.del_hparam("x")
    params.del_hparam("absent")
    params.n = 7
    params.add_hparam("nothing", 3)
    return [
        {
            name: [attempt(changed, name, value) for value in values]
            for name in ("n", "x", "s", "on", "ns", "nothing", "z")
        },
        {name: [attempt(settings().get, name, value) for value in values] for name in ("x", "ns", "z")},
        (str(params), repr(params), "x" in params, params.parse_json('{"ns": [4], "s": "b"}').values()),
        (
            raises(HParams, empty=[]),
            raises(HParams, values=1),
            HParams(model_structure="m").get_model_structure(),
        ),
    ]


def case_mnist_batches():
    from tensorflow.contrib.learn.python.learn.datasets import mnist
    from tensorflow.examples.tutorials.mnist import input_data

    for part, count in (("train", 7), ("t10k", 2)):
        with gzip.open(part + "-images-idx3-ubyte.gz", "wb") as file:
            file.write(struct.pack(">4I", 2051, count, 1, 2) + bytes(range(100, 100 + 2 * count)))
        with gzip.open(part + "-labels-idx1-ubyte.gz", "wb") as file:
            file.write(struct.pack(">2I", 2049, count) + bytes(range(count)))
    read = lambda **options: input_data.read_data_sets(".", source_url="file:///absent/", **options)
    sets = read(validation_size=2, seed=4)
    batches = [sets.train.next_batch(size) for size in (2, 3, 1, 5, 2)], sets.train.epochs_completed
    tf.set_random_seed(9)
    raw = read(validation_size=0, one_hot=True, dtype=tf.uint8, reshape=False)
    fake = read(fake_data=True, one_hot=True).train
    return [
        batches,
        (sets.validation.images, sets.test.labels, [each.num_examples for each in sets]),
        (raw.train.next_batch(2), raw.test.next_batch(3, shuffle=False)),
        (fake.num_examples, fake.next_batch(2, fake_data=True)[1]),
        (
            raises(read),
            raises(read, validation_size=1, dtype=tf.int32),
            mnist.dense_to_one_hot(np.array([1, 0]), 2),
        ),
    ]
