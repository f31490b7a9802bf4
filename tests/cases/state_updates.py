"""Reads and writes of variables, each for a reference variable and for a resource."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
TABLE = np.arange(1, 13).reshape(4, 3)


def for_both_kinds(function):
    def case():
        results = {}
        for kind in ("reference", "resource"):
            with tf.Graph().as_default(), tf.Session():
                tf.get_variable_scope().set_use_resource(kind == "resource")
                results[kind] = function()
        return results

    return case


def ready(value, dtype=tf.float32):
    v = tf.Variable(value, dtype=dtype)
    v.initializer.run()
    return v


def fed(value, dtype):
    """A tensor of unknown shape, so that checks are left to the run."""
    return tf.placeholder_with_default(tf.constant(value, dtype), None)


@for_both_kinds
def case_row_scatters():
    results = {}
    for dtype in (tf.float32, tf.int32):
        v = ready(TABLE * -7, dtype)
        for name in "update add sub mul div min max".split():
            scatter = getattr(tf, "scatter_" + name)
            for label, ids, updates in [
                ("repeats", [[3, 0], [3, 1]], TABLE.reshape(2, 2, 3) * 2 - 9),
                ("scalar", [2], 3),
            ]:
                v.initializer.run()
                results[" ".join([dtype.name, name, label])] = scatter(
                    v, ids, tf.constant(updates, dtype)
                ).eval()
    return results


@for_both_kinds
def case_scatters_over_several_axes():
    v = ready(TABLE)
    steps = [
        tf.scatter_nd_update(v, [[1, 2], [0, 0]], [-1.0, -2.0]),
        tf.scatter_nd_add(v, [[3], [3]], np.ones([2, 3], "f")),
        tf.scatter_nd_sub(v, tf.constant([[[2, 1]], [[2, 1]]], tf.int64), [[0.5], [0.25]]),
        tf.scatter_nd_add(v, tf.zeros([0, 2], tf.int32), tf.zeros([0])),
        tf.scatter_add(v, tf.zeros([0], tf.int32), tf.zeros([0, 3])),
        tf.batch_scatter_update(v, [[0], [2], [1], [1]], [[20.0], [21.0], [22.0], [23.0]]),
        v.scatter_sub(tf.IndexedSlices(tf.ones([1, 3]), [1])),
        v.scatter_nd_update([[0, 1]], [9.0]),
    ]
    return [(step.shape.as_list(), step.eval()) for step in steps]


@for_both_kinds
def case_scatters_of_strings_and_booleans():
    words, flags = ready(["a", "b"], tf.string), ready([False, False], tf.bool)
    return tf.scatter_update(words, [1], ["c"]).eval(), tf.scatter_update(flags, 0, True).eval()


@for_both_kinds
def case_refused_writes_leave_the_value():
    v = ready(TABLE)
    ids = tf.placeholder(tf.int32)
    writes = [
        (tf.scatter_add(v, ids, tf.ones([1, 3])), [4]),
        (tf.scatter_update(v, ids, tf.ones([1, 3])), [-1]),
        (tf.scatter_nd_add(v, ids, [1.0]), [[0, 3]]),
        (tf.scatter_nd_update(v, ids, [1.0]), [[0, 0, 0]]),
        (tf.assign_add(v, fed([1, 2, 3], tf.float32)), [0]),
    ]
    return [raises(write.op.run, {ids: value}) for write, value in writes], v.eval()


@for_both_kinds
def case_writes_refused_while_building():
    v = tf.Variable(TABLE, dtype=tf.float32)
    return [
        raises(v.assign, [1.0]),
        raises(v.assign_add, tf.ones([4, 3], tf.int32)),
        raises(v.scatter_add, tf.ones([4, 3])),
        raises(tf.Variable, None),
        raises(tf.Variable, 1.0, collections="one"),
        raises(tf.Variable, 1.0, constraint=3),
        raises(tf.Variable, 1.0, aggregation="mean"),
        raises(tf.while_loop, lambda i: i < 1, lambda i: i + tf.Variable(i), [0]),
    ]


@for_both_kinds
def case_updates_need_a_value():
    v = tf.Variable([1.0])
    updates = [v.assign_add([1.0]), tf.scatter_add(v, [0], [1.0]), tf.gather(v, [0])]
    return [raises(update.eval) for update in updates], raises(tf.assert_variables_initialized().eval)


@for_both_kinds
def case_slice_assignments():
    v, row = ready(TABLE), tf.placeholder(tf.int32, [])
    steps = [
        v[::-2, 1].assign([0.0, -1.0]),
        v[row].assign([7.0, 8.0, 9.0]),
        v[None, 0, 1:].assign([[5.0, 4.0]]),
    ]
    return [tf.get_default_session().run(step, {row: -2}) for step in steps]


def case_resource_gathers_and_their_gradients():
    v = tf.Variable(TABLE.reshape(2, 3, 2), dtype=tf.float32, use_resource=True)
    ids = tf.placeholder(tf.int32, [None])
    reads = [v.sparse_read(ids), v.sparse_read(1), v.gather_nd([[0, 2], [0, 2]]), v.gather_nd([[1], [1]])]
    gradients = [tf.gradients(read * read, v)[0] for read in reads]
    batched = tf.raw_ops.ResourceGather(resource=v.handle, indices=[[2], [0]], dtype=tf.float32, batch_dims=1)
    with tf.Session() as session:
        v.initializer.run()
        return (
            [read.shape.as_list() for read in reads],
            [type(gradient).__name__ for gradient in gradients],
            session.run([reads, batched, [tf.convert_to_tensor(g) for g in gradients]], {ids: [1, 0, 1]}),
            raises(session.run, reads[0], {ids: [2]}),
        )


@for_both_kinds
def case_node_names():
    v = tf.Variable([1.0, 2.0])
    tf.Variable(lambda: tf.constant(1.0), name="late", caching_device="/cpu:0")
    tf.get_variable("got", [2], regularizer=tf.identity)
    v.assign([1.0, 2.0]), tf.assign_add(v, [1.0, 2.0], name="more"), tf.scatter_add(v, [0], [1.0])
    v.read_value(), v + 1, -v, v < 1, v[0].assign(1.0), tf.is_variable_initialized(v)
    tf.global_variables_initializer()
    return [" ".join([op.name, op.type] + [x.name for x in op.inputs]) for op in v.graph.get_operations()]


@for_both_kinds
def case_seeds_after_a_variable_that_depends_on_another():
    tf.set_random_seed(3)
    first = tf.Variable(tf.random_uniform([2]))
    second = tf.Variable(first.initialized_value() * 2)
    third = tf.Variable(first * 3)
    last = tf.Variable(tf.random_uniform([2]))
    first.initializer.run()
    tf.variables_initializer([second, third, last]).run()
    return [v.eval() for v in (first, second, third, last)]


@for_both_kinds
def case_protos():
    with tf.name_scope("outer"):
        v = tf.Variable([1, 2], name="v", trainable=False, aggregation=tf.VariableAggregation.SUM)
    v._set_save_slice_info(tf.Variable.SaveSliceInfo("outer/whole", [4], [2], [2]))
    twin = (
        tf.Variable.from_proto(v.to_proto("outer"), "outer")
        if v.dtype._is_ref_dtype
        else type(v)(variable_def=v.to_proto())
    )
    twin.initializer.run()
    return (
        str(v.to_proto("outer")),
        v.to_proto("other"),
        twin.name,
        twin.trainable,
        twin._save_slice_info.spec,
        twin.eval(),
    )


def case_writes_are_placed_with_their_variable():
    with tf.device("/job:ps"):
        v = tf.Variable(1.0, name="v")
    with tf.device("/job:worker"):
        write = v.assign_add(1.0).op
    return write.device, write.colocation_groups(), write.inputs[1].device


def case_creators_nest():
    seen = []

    def named(label):
        def creator(next_creator, **arguments):
            seen.append((label, sorted(arguments)))
            return next_creator(**dict(arguments, name=arguments["name"] + label))

        return creator

    with tf.variable_creator_scope(named("_outer")), tf.variable_creator_scope(named("_inner")):
        return tf.Variable(1.0, name="v").name, tf.get_variable("w", []).name, seen
