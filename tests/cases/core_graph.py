"""Building a graph: names, scopes, collections, static shapes, dtypes and the nodes that are made."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def run(fetches, feed=None):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run(fetches, feed)


def nodes():
    return ["%s %s" % (op.name, op.type) for op in tf.get_default_graph().get_operations()]


def shapes(*tensors):
    return [None if t.shape.ndims is None else t.shape.as_list() for t in tensors]


def floats(*shape):
    return tf.placeholder(tf.float32, shape)


def names(items):
    return [item.name for item in items]


# Names and scopes


def case_names_are_made_unique():
    wanted = ["a", "a", "a_1", "a", "A", "b/c", "b/c", "b", None, None]
    graph = tf.get_default_graph()
    made = [tf.constant(0, name=name).op.name for name in wanted]
    return made, graph.unique_name("a", mark_as_used=False), graph.unique_name("a"), graph.unique_name("a")


def case_name_scopes_nest_repeat_and_reopen():
    made = []
    with tf.name_scope("net") as net:
        with tf.name_scope("layer") as layer:
            made.append(tf.constant(0, name="c"))
        with tf.name_scope(None), tf.name_scope(""):
            made.append(tf.constant(0, name="c"))
    with tf.name_scope("net") as again:
        made.append(tf.constant(0, name="c"))
        with tf.name_scope(layer):
            made += [tf.constant(0, name="c"), tf.constant(0, name=net)]
    return [net, layer, again], names(made)


def case_name_scope_default_name_and_values():
    graph = tf.Graph()
    with graph.as_default():
        x = tf.constant(1.0)
    with tf.name_scope(None, "Fallback", [x]) as scope:
        y = tf.identity(tf.constant(2.0), name=scope)
    return y.name, y.graph is graph, (x + 1).graph is graph, raises(tf.add, x, tf.constant(1.0))


def case_invalid_names():
    errors = [raises(tf.constant, 0, name=name) for name in ("has space", "a:0", "_hidden")]
    with tf.name_scope("outer"):
        return errors, tf.constant(0, name="_hidden").name, tf.constant(0, name="1.x-y").name


def case_name_scope_applies_to_variable_but_not_get_variable():
    with tf.name_scope("ops"), tf.variable_scope("vars"):
        plain, shared = tf.Variable(0.0, name="v"), tf.get_variable("v", [])
        total = plain + shared
    with tf.variable_scope("vars", reuse=True):
        later = tf.get_variable("v") * 2
    with tf.variable_scope("vars"):
        repeat = tf.Variable(0.0, name="v")
    return names([plain, shared, total, later, repeat])


def case_variable_scope_default_names_count_up():
    def layer():
        with tf.variable_scope(None, default_name="layer"):
            return tf.get_variable("w", [])

    made = [layer(), layer()]
    with tf.variable_scope("tower"):
        made += [layer(), layer()]
    with tf.variable_scope("tower", reuse=True):
        made += [layer(), layer()]
    return names(made + [layer()]), made[2] is made[4]


def case_entering_a_saved_variable_scope():
    with tf.variable_scope("saved") as saved:
        first = tf.get_variable("w", [])
    with tf.variable_scope("other"):
        with tf.variable_scope(saved):
            made = [tf.get_variable("x", []), tf.constant(0)]
        with tf.variable_scope(saved, auxiliary_name_scope=False), tf.name_scope(saved.original_name_scope):
            made.append(tf.constant(0))
    return saved.name, saved.original_name_scope, names([first] + made), names(saved.trainable_variables())


def case_reuse_is_inherited_and_ends_with_the_scope():
    with tf.variable_scope("s") as scope:
        first = tf.get_variable("w", [2])
        flags = [bool(scope.reuse)]
        scope.reuse_variables()
        with tf.variable_scope("inner", reuse=False):
            flags.append(bool(tf.get_variable_scope().reuse))
        same = tf.get_variable("w") is first
    with tf.variable_scope("s"):
        flags.append(bool(tf.get_variable_scope().reuse))
    return flags, same, len(tf.global_variables())


def case_get_variable_errors():
    tf.get_variable("w", [2])
    tf.Variable(0.0, name="plain")
    errors = [
        raises(tf.get_variable, "w", [2]),
        raises(tf.get_variable, "shapeless"),
        raises(tf.get_variable, "open", [None, 2]),
    ]
    errors.append(raises(tf.get_variable, "both", [2], initializer=tf.zeros([2])))
    with tf.variable_scope(tf.get_variable_scope(), reuse=True):
        errors += [
            raises(tf.get_variable, *args)
            for args in (["absent"], ["plain"], ["w", [3]], ["w", [2], tf.int32])
        ]
    return errors


def case_auto_reuse_creates_then_shares():
    def weight(name):
        with tf.variable_scope("s", reuse=tf.AUTO_REUSE), tf.variable_scope("inner"):
            return tf.get_variable(name, [1])

    return weight("a") is weight("a"), weight("b") is weight("a"), names(tf.global_variables())


def case_get_variable_initialiser_forms():
    with tf.variable_scope("s", initializer=tf.constant_initializer(3), dtype=tf.float64):
        made = [tf.get_variable("scoped", [2]), tf.get_variable("own", [], tf.int32, tf.ones_initializer)]
    made += [
        tf.get_variable("array", initializer=np.array([1.5, 2.5])),
        tf.get_variable("list", initializer=[1, 2]),
        tf.get_variable("call", [2], initializer=lambda shape, dtype, partition_info: tf.fill(shape, 4.0)),
        tf.get_variable("count", 2, tf.int64),
        tf.get_variable("reshaped", [2, 2], initializer=tf.constant_initializer([1, 2, 3, 4])),
        tf.get_variable("eye", [2, 3], initializer=tf.initializers.identity(2.0)),
    ]
    return run(made)


def case_custom_getters_nest():
    calls = []

    def scaled(factor):
        def getter(inner, name, *args, **kwargs):
            calls.append((factor, name, kwargs["dtype"].name))
            return inner(name, *args, **kwargs) * factor + 1

        return getter

    with tf.variable_scope("a", custom_getter=scaled(10)), tf.variable_scope("b", custom_getter=scaled(2)):
        value = tf.get_variable("w", initializer=1.0)
    return calls, run(value), names(tf.trainable_variables())


def case_regularisers_are_collected_once_per_variable():
    with tf.variable_scope("s", regularizer=tf.nn.l2_loss, reuse=tf.AUTO_REUSE):
        for _ in range(2):
            tf.get_variable("w", initializer=[1.0, 2.0])
        tf.get_variable("b", initializer=[5.0], regularizer=tf.no_regularizer)
    tf.get_variable("u", initializer=[-3.0], regularizer=lambda v: tf.reduce_sum(tf.abs(v)))
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    return names(losses), run(losses), len(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES, "s/"))


def case_partitioned_variable():
    values = np.arange(10, dtype=np.float32).reshape(5, 2)
    table = tf.get_variable("table", [5, 2], initializer=values, partitioner=tf.fixed_size_partitioner(2))
    lookups = [tf.nn.embedding_lookup(table, [0, 1, 4], partition_strategy=s) for s in ("mod", "div")]
    return (
        names(table),
        shapes(*table),
        table.get_shape().as_list(),
        run([tf.convert_to_tensor(table)] + lookups),
    )


def case_templates_share_their_variables():
    def scale(x):
        return x * tf.get_variable("gain", initializer=2.0)

    first, second = tf.make_template("scale", scale), tf.make_template("scale", scale)
    with tf.variable_scope("caller"):
        outputs = [first(1.0)]
    outputs += [first(2.0), second(3.0)]
    leaky = tf.make_template("leaky", lambda: tf.Variable(0.0))
    leaky()
    return names(tf.global_variables()), names(first.trainable_variables), run(outputs), raises(leaky)


def case_collections():
    for item in (1, "two", 1):
        tf.add_to_collection("things", item)
    tf.get_collection("things").append("lost")
    tf.get_collection_ref("things").remove("two")
    tf.add_to_collections(["things", "others"], 3)
    seen = tf.get_collection("things"), tf.get_collection("others"), tf.get_collection("absent")
    tf.get_default_graph().clear_collection("things")
    return seen, tf.get_collection("things")


def case_collection_scope_filter_is_a_regular_expression_prefix():
    for name in ("gen/w", "gen_1/w", "generator/b", "disc/gen"):
        tf.Variable(0.0, name=name)
    tf.Variable(0.0, name="gen/frozen", trainable=False)
    found = [names(tf.trainable_variables(scope)) for scope in ("gen", "gen/", ".*/w", "w")]
    return found, names(tf.global_variables("gen/")), [tf.GraphKeys.GLOBAL_VARIABLES, tf.GraphKeys.UPDATE_OPS]


def case_operation_introspection():
    x, gate = floats(2, 2), tf.no_op("gate")
    with tf.control_dependencies([gate]):
        y = tf.matmul(x, x, transpose_b=True, name="y")
    op, graph = y.op, tf.get_default_graph()
    links = [
        names(op.inputs),
        names(op.outputs),
        names(op.control_inputs),
        sorted(set(names(x.consumers()))),
        list(op.node_def.input),
    ]
    attrs = [op.get_attr("transpose_b"), op.get_attr("T").name, raises(op.get_attr, "nope"), y.value_index]
    lookups = [
        graph.get_tensor_by_name("y:0") is y,
        raises(graph.get_tensor_by_name, "y"),
        raises(graph.get_operation_by_name, "z"),
    ]
    return links, attrs, lookups


# Static shapes


def case_tensor_shape_methods():
    s, unknown = tf.TensorShape([None, 3, 4]), tf.TensorShape(None)
    derived = [
        s[1:],
        s.concatenate([5]),
        s.merge_with([2, None, 4]),
        unknown.with_rank(2),
        s.most_specific_compatible_shape([1, 3, 5]),
    ]
    facts = [
        len(s),
        s.ndims,
        s.num_elements(),
        s[1:].num_elements(),
        s.is_fully_defined(),
        s.is_compatible_with([7, 3, None]),
        s[1:] == [3, 4],
        bool(unknown),
    ]
    errors = [
        raises(unknown.as_list),
        raises(len, unknown),
        raises(s.merge_with, [1, 2, 4]),
        raises(s.assert_has_rank, 2),
        raises(tf.TensorShape, [-2]),
    ]
    return [d.as_list() for d in derived], facts, errors, [str(s), str(unknown), str(s[2:])]


def case_dimension_arithmetic():
    batch, width = floats(None, 6).get_shape()
    results = [width * 2, 2 * width, width + 1, width - 1, width // 4, width % 4, batch * 2, batch + width]
    compared = [width == 6, batch == 6, batch != 6, width > 2, batch > 2]
    used = [
        int(width),
        list(range(width))[-1],
        str(batch),
        int(np.prod([width, width])),
        raises(int, batch),
        raises(lambda: width / 2),
    ]
    return type(width).__name__, [d.value for d in results], compared, used


def case_dimensions_are_accepted_as_sizes():
    x = floats(None, 3, 2)
    rows, columns = x.shape[1], x.shape[2]
    made = [
        tf.zeros([rows, columns]),
        tf.ones(x.shape[1:]),
        tf.reshape(x, [-1, rows * columns]),
        tf.get_variable("w", [columns, 4]),
        tf.range(rows),
    ]
    return shapes(*made), raises(tf.zeros, x.shape), raises(tf.reshape, x, [x.shape[0], 6])


def case_set_shape_refines_and_rejects():
    x = tf.placeholder(tf.float32)
    before = x * 2
    x.set_shape([None, 3])
    x.set_shape([2, None])
    return (
        shapes(x, before, x * 2, tf.ensure_shape(before, [None, 3])),
        raises(x.set_shape, [2, 4]),
        raises(x.set_shape, [2]),
    )


def case_broadcasting_with_unknown_dimensions():
    anything = tf.placeholder(tf.float32)
    pairs = [
        ((None, 3), (3,)),
        ((None, 1), (1, None)),
        ((None, None), (4, 1)),
        ((None,), (2, 1, 1)),
        ((0,), (1,)),
    ]
    return shapes(*[floats(*a) + floats(*b) for a, b in pairs]), shapes(
        anything + floats(2), tf.reduce_sum(anything), tf.matmul(floats(2, None), floats(None, None))
    )


def case_reshape_infers_through_pieces_of_tf_shape():
    x = floats(None, 4, 6)
    size = tf.shape(x)
    return shapes(
        tf.reshape(x, [-1, 24]),
        tf.reshape(x, [size[0], 3, 8]),
        tf.reshape(x, size),
        tf.reshape(x, tf.concat([size[:1], [24]], 0)),
        tf.reshape(floats(2, 6), [-1, 4]),
        tf.reshape(x, tf.placeholder(tf.int32, [2])),
        tf.reshape(x, tf.placeholder(tf.int32, [None])),
    )


def case_builders_infer_through_pieces_of_tf_shape():
    x = floats(None, 5)
    n = tf.shape(x)[0]
    made = [
        tf.zeros([n, 7]),
        tf.fill(tf.stack([2, n]), 1.0),
        tf.random_normal(tf.shape(x)),
        tf.ones_like(x),
        tf.tile(x, [n, 2]),
    ]
    return shapes(*made), shapes(
        tf.shape(x), tf.range(n), tf.eye(n), tf.one_hot(tf.range(n), 3), tf.broadcast_to(1.0, [n, 2])
    )


def case_array_operations_with_an_unknown_batch():
    x = floats(None, 4, 6)
    return shapes(
        tf.concat([x, x], 0), tf.concat([x, floats(2, None, 1)], 2), tf.stack([x, x], -1), tf.transpose(x), tf.expand_dims(x, -2),
        tf.split(x, [1, -1], 2)[1], tf.unstack(x, axis=1)[3], tf.pad(x, [[1, 1], [0, 2], [0, 0]]), tf.slice(x, [0, 1, 0], [-1, -1, 2]),
        tf.gather(x, [[0, 1]], axis=1), tf.gather_nd(x, [[0, 1]]), tf.squeeze(floats(None, 1)), tf.squeeze(floats(None, 1), [1]),
        x[:, ::3, -1], x[:2], x[..., None, 1:], tf.where(x > 0), tf.boolean_mask(x, x[:, 0, 0] > 0),
    )  # fmt: skip


def case_math_and_nn_operations_with_an_unknown_batch():
    image, kernel = floats(None, 9, None, 3), floats(4, 2, 3, 5)
    return shapes(
        tf.nn.conv2d(image, kernel, [1, 2, 2, 1], "SAME"), tf.nn.conv2d(image, kernel, [1, 2, 2, 1], "VALID"),
        tf.nn.max_pool(image, [1, 2, 2, 1], [1, 2, 2, 1], "VALID"), tf.nn.moments(image, [0, 1, 2])[1],
        tf.reduce_mean(image, [1, -1], keepdims=True), tf.argmax(image, 1), tf.nn.top_k(image, 2).indices,
        tf.tensordot(image, floats(3, 7), 1), tf.einsum("bhwc,cd->bdh", image, floats(3, 7)),
        tf.nn.conv2d_transpose(floats(None, 2, 2, 5), kernel, [tf.shape(image)[0], 4, 4, 3], [1, 2, 2, 1]),
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.placeholder(tf.int32, [None, 4]), logits=floats(None, 4, 6)),
    )  # fmt: skip


def case_static_values():
    x = floats(2, 3)
    known = [
        tf.constant([1, 2]),
        tf.shape(x),
        tf.size(x),
        tf.rank(floats(None)),
        tf.range(3),
        tf.cast(2, tf.float32),
        tf.stack([1, tf.size(x)]),
    ]
    return [np.asarray(tf.get_static_value(t)).tolist() for t in known], [
        tf.get_static_value(t) for t in (x, tf.shape(floats(None)))
    ]


def case_shape_mismatches_fail_at_build_time():
    x = floats(None, 3)
    attempts = [
        lambda: x + floats(4), lambda: tf.matmul(x, floats(2, 3)), lambda: tf.matmul(x, floats(3)), lambda: tf.concat([x, floats(2, 4)], 0),
        lambda: tf.reshape(floats(2, 3), [4, -1]), lambda: tf.split(x, 2, 1), lambda: tf.unstack(x), lambda: tf.squeeze(x, [1]),
        lambda: x[0, 3], lambda: x[0, 0, 0], lambda: tf.reduce_sum(x, 2), lambda: tf.nn.bias_add(x, floats(2)),
        lambda: tf.nn.max_pool(floats(1, 2, 2, 1), [1, 4, 4, 1], [1, 1, 1, 1], "VALID"), lambda: tf.Variable(x),
    ]  # fmt: skip
    return [raises(attempt) for attempt in attempts]


# Dtypes, conversion and operators


def case_dtype_mismatches_fail_at_build_time():
    f32, f64, i32, i64 = [tf.ones([1, 1], d) for d in (tf.float32, tf.float64, tf.int32, tf.int64)]
    attempts = [
        lambda: f32 + f64, lambda: f32 * i32, lambda: tf.equal(i32, i64), lambda: i32 * 0.5, lambda: i32 / i64,
        lambda: tf.matmul(f32, f64), lambda: tf.concat([f32, i32], 0), lambda: tf.sqrt(i32), lambda: tf.gather(f32, f32),
        lambda: tf.logical_and(i32, i32), lambda: tf.reduce_sum(f32 > 0), lambda: tf.convert_to_tensor(f32, tf.float64),
    ]  # fmt: skip
    return [raises(attempt) for attempt in attempts]


def case_default_dtypes_of_python_and_numpy_values():
    values = [
        1,
        1.0,
        True,
        1j,
        "s",
        2**40,
        [1, 2.5],
        [],
        [[]],
        np.float64(1),
        np.arange(2),
        np.ones(1, np.float16),
        [np.float64(1), 2.0],
        (1, 2),
        [tf.constant(1.0), 2],
    ]
    return [(t.dtype.name, t.shape.as_list()) for t in map(tf.convert_to_tensor, values)]


def case_constant_arguments():
    made = [
        tf.constant(7, shape=[2, 2]),
        tf.constant([1, 2, 3, 4], tf.float64, [2, 2]),
        tf.constant([1, 2], shape=[4]),
        tf.constant(np.array([1.5]), tf.float32),
    ]
    errors = [
        raises(tf.constant, *args)
        for args in ([1.5, tf.int32], [[1, 2, 3], None, [2]], [[[1], [2, 3]]], [None], ["a", tf.float32])
    ]
    return run(made), errors, raises(tf.constant, [1, 2], shape=[1, 2], verify_shape=True)


def case_python_and_numpy_operands_take_the_tensors_dtype():
    half, single, double, long = [
        tf.constant([1, 2], d) for d in (tf.float16, tf.float32, tf.float64, tf.int64)
    ]
    array = np.array([0.1, 0.2])
    return run(
        [
            half * 2,
            0.1 * double,
            single + array,
            array * single,
            np.float64(2) - single,
            long + 2**40,
            [1, 2] * long,
            tf.maximum(double, 1.5),
            tf.add(single, 1),
        ]
    )


def case_dtype_objects():
    converted = [
        tf.as_dtype(d).name
        for d in ("float", "double", "half", "int64", np.uint8, np.dtype("float64"), bool, np.bytes_, 1)
    ]
    facts = [
        tf.int8.min,
        tf.uint16.max,
        tf.float64.size,
        tf.bool.is_integer,
        tf.half.is_floating,
        tf.complex64.real_dtype.name,
        tf.int64.as_datatype_enum,
    ]
    equal = [
        tf.float32 == np.float32,
        tf.float32 == "float32",
        tf.Variable(0.0).dtype == tf.float32,
        tf.float32.is_compatible_with(tf.Variable(0.0).dtype),
    ]
    return (
        converted,
        [np.asarray(f).item() for f in facts],
        equal,
        tf.int32.as_numpy_dtype is np.int32,
        str(tf.float32),
        raises(tf.as_dtype, "nope"),
    )


def case_arithmetic_operators():
    i, x = tf.constant([7, -7]), tf.constant([[1.5, -2.0]])
    return run(
        [
            i / 2,
            i // 2,
            i % 3,
            10 % i,
            i**2,
            -i,
            abs(i),
            2**x,
            3 / x,
            1 - x,
            x // 0.4,
            x @ tf.transpose(x),
            sum([i, i]),
        ]
    )


def case_comparison_and_logical_operators():
    x = tf.constant([1, 2, 3])
    low, high = x <= 2, 2 <= x
    identity = [x == x, x == tf.identity(x), x != 1, {x: "key"}[x], x in [low, x]]
    return run([low & high, low | high, low ^ high, ~low, True & (x > 2)]), identity


def case_a_symbolic_tensor_is_not_a_python_value():
    x = floats(None)

    def refused(function, *args):
        try:
            function(*args)
        except TypeError:
            return True

    flags = [
        refused(bool, x > 0),
        refused(len, x),
        refused(float, x),
        refused(list, x),
        refused(range, tf.size(x)),
        refused(x.__getitem__, 1.5),
    ]
    return flags, hasattr(x, "numpy"), hasattr(x, "__setitem__"), str(x)


def case_basic_slicing():
    x, i = tf.constant(np.arange(12).reshape(3, 4)), tf.constant(1)
    return run(
        [
            x[1],
            x[-1, -2],
            x[::-1, 1::2],
            x[2:0:-1, :-9],
            x[:, None, 0],
            x[..., 3],
            x[1:99],
            x[i, i : i + 2],
            x[np.int64(0)],
            x[()],
            x[x[:, 0] > 2],
        ]
    )


def case_nested_lists_of_tensors_are_packed():
    x = tf.constant(2.0)
    return run(
        [
            tf.convert_to_tensor([[x, 1], [3, x * x]]),
            tf.reduce_sum([x, x, 1.0]),
            tf.identity([tf.Variable(1.0), x]),
            tf.concat([[x], [5.0]], 0),
        ]
    )


def case_registered_conversion_function():
    class Metres:
        value = 3.0

    tf.register_tensor_conversion_function(
        Metres, lambda m, dtype=None, name=None, as_ref=False: tf.constant(m.value, dtype, name=name)
    )
    return run([tf.square(Metres()), tf.constant(1.0, tf.float64) + Metres()]), [
        tf.is_tensor(x) for x in (tf.Variable(1), tf.ones([]), np.ones(1))
    ]


# The nodes that builders make: they decide default names, and seeds that follow from the graph's seed


def case_nodes_of_variables():
    tf.Variable(1.0)
    tf.Variable(tf.zeros([2]), name="small")
    tf.Variable(tf.zeros([100, 10]), name="large")
    tf.Variable([1], use_resource=True, name="resource")
    tf.global_variables_initializer()
    return nodes()


def case_nodes_of_get_variable():
    tf.get_variable("w", [2, 3])
    tf.get_variable("b", [3], initializer=tf.zeros_initializer())
    tf.get_variable("c", [3], initializer=tf.constant_initializer(0.1))
    tf.get_variable("t", [3], initializer=tf.truncated_normal_initializer(stddev=0.1))
    tf.get_variable("r", [3], initializer=tf.variance_scaling_initializer(), use_resource=True)
    return nodes()


def case_nodes_of_random_builders():
    tf.random_normal([2], stddev=0.1)
    tf.truncated_normal([2])
    tf.random_uniform([2], -1, 1)
    tf.random_uniform([2], 0, 5, tf.int32)
    tf.multinomial(tf.random_shuffle([[0.0]]), 1)
    return nodes()


def case_nodes_of_dropout():
    x, keep = floats(None, 3), floats()
    tf.nn.dropout(x, keep)
    tf.nn.dropout(floats(2, 3), rate=0.25)
    return nodes()


def case_nodes_of_operators_and_reductions():
    x = floats(None, 3)
    y = tf.nn.relu(tf.matmul(x, tf.Variable(tf.ones([3, 3]))) + 1)
    tf.reduce_mean(tf.square(2 * y - x) / 3)
    tf.reduce_sum(-(x**2), 1)
    tf.cast(tf.equal(tf.argmax(x, 1), 0), tf.float32)
    tf.cast(x, tf.float32)
    return nodes()


def case_nodes_of_cross_entropies():
    logits, labels = floats(None, 3), floats(None, 3)
    tf.nn.softmax(logits)
    tf.nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits)
    tf.nn.sparse_softmax_cross_entropy_with_logits(labels=tf.placeholder(tf.int32, [None]), logits=logits)
    tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)
    return nodes()


def case_nodes_of_array_and_convolution_builders():
    x = tf.reshape(floats(None, 16), [-1, 4, 4, 1])
    y = tf.nn.bias_add(tf.nn.conv2d(x, floats(2, 2, 1, 2), [1, 1, 1, 1], "SAME"), floats(2))
    tf.nn.max_pool(y, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    tf.concat([tf.transpose(x, [0, 2, 1, 3]), tf.expand_dims(x[..., 0], -1)], 3)
    tf.nn.embedding_lookup(floats(5, 2), [1])
    return nodes()
