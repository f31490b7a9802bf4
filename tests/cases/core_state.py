"""Variable state: resource, reference and temporary variables, and what a session keeps."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"


def start():
    sess = tf.Session()
    sess.run(tf.global_variables_initializer())
    return sess


def both_kinds(value, **kwargs):
    """Returns a reference variable and a resource variable."""
    return [tf.Variable(value, use_resource=kind, **kwargs) for kind in (False, True)]


def sum_in_temporary(terms, first, shape, validate_shape=True):
    from tensorflow.python.ops import gen_state_ops

    scratch = gen_state_ops.temporary_variable(shape=shape, dtype=terms[0].dtype.base_dtype)
    total = tf.assign(scratch, first, validate_shape=validate_shape)
    with tf.control_dependencies([tf.assign_add(total, t, use_locking=True).op for t in terms]):
        return gen_state_ops.destroy_temporary_variable(total, var_name=scratch.op.name)


# Resource variables


def case_resource_variable_attributes():
    from tensorflow.python.ops.resource_variable_ops import ResourceVariable

    v = ResourceVariable([[1.0, 2.0]], name="w")
    return {
        "names": [v.name, v.op.name, v.handle.name, v.initializer.name],
        "types": [v.op.type, v.initializer.type, v.value().op.type],
        "dtypes": [v.dtype.name, v.handle.dtype.name],
        "shapes": [v.get_shape().as_list(), v.handle.shape.as_list()],
        "same": [v.handle.op is v.op, v._handle is v.handle, v in tf.trainable_variables()],
    }


def case_reference_variable_attributes():
    v = tf.Variable([[1.0, 2.0]], name="w")
    return {
        "names": [v.name, v.op.name, v.value().name, v.initializer.name, v.initial_value.name],
        "types": [v.op.type, v.initializer.type, v.value().op.type, v.assign_add([[1, 1]]).op.type],
        "dtypes": [v.dtype.name, v.dtype.base_dtype.name, (v + 1).dtype.name, v.assign(v).dtype.name],
        "flags": [v.trainable, v.graph is tf.get_default_graph(), hasattr(v, "handle")],
    }


def case_isinstance_relations():
    from tensorflow.python.framework import ops
    from tensorflow.python.ops import resource_variable_ops, variables

    classes = [
        tf.Variable,
        variables.Variable,
        variables.RefVariable,
        resource_variable_ops.ResourceVariable,
        ops.Tensor,
    ]
    objects = both_kinds(0) + [tf.constant(0)]
    table = [[isinstance(x, c) for c in classes] for x in objects]
    return table, [resource_variable_ops.is_resource_variable(x) for x in objects]


def case_use_resource_is_inherited_by_scopes():
    with tf.variable_scope("outer", use_resource=True) as outer:
        made = [tf.get_variable("a", []), tf.Variable(1.0), tf.get_variable("b", [], use_resource=False)]
        with tf.variable_scope("inner") as inner:
            made.append(tf.get_variable("c", []))
    made.append(tf.get_variable("d", []))
    return (
        [v.op.type for v in made],
        outer.use_resource,
        inner.use_resource,
        bool(tf.get_variable_scope().use_resource),
    )


def case_enable_resource_variables_switches_the_default():
    tf.enable_resource_variables()
    try:
        during = [tf.Variable(1).op.type, tf.get_variable("a", []).op.type, tf.resource_variables_enabled()]
    finally:
        tf.disable_resource_variables()
    return during, tf.Variable(1).op.type


def case_read_after_destroy_fails_until_initialised_again():
    from tensorflow.python.ops import resource_variable_ops as rv

    v = rv.ResourceVariable(7.0)
    sess = start()
    before = sess.run(v.value())
    sess.run(rv.destroy_resource_op(v.handle))
    after = raises(sess.run, v.value()), sess.run(v.is_initialized())
    sess.run(v.initializer)
    return before, after, sess.run(v)


def case_destroy_a_handle_that_was_never_filled():
    from tensorflow.python.ops import resource_variable_ops as rv

    handle = rv.var_handle_op(dtype=tf.int32, shape=[])
    sess = tf.Session()
    quiet = [rv.destroy_resource_op(handle, ignore_lookup_error=True), rv.destroy_resource_op(handle)]
    return sess.run(quiet), raises(sess.run, rv.destroy_resource_op(handle, ignore_lookup_error=False))


def case_strict_destroy_works_once():
    from tensorflow.python.ops import resource_variable_ops as rv

    v = rv.ResourceVariable([1, 2])
    destroy = rv.destroy_resource_op(v.handle, ignore_lookup_error=False)
    sess = start()
    return destroy.type, sess.run(destroy), raises(sess.run, destroy), raises(sess.run, v.assign_add([1, 1]))


def case_grouped_destroy_after_a_last_read():
    from tensorflow.python.ops import resource_variable_ops as rv

    a, b, kept = [rv.ResourceVariable(float(i), name=n) for i, n in enumerate(["a", "b", "kept"])]
    total = a + b + kept
    with tf.control_dependencies([total]):
        cleanup = tf.group(*[rv.destroy_resource_op(v.handle) for v in (a, b)])
    with tf.control_dependencies([cleanup]):
        done = tf.constant(0, tf.int64)
    sess = start()
    return sess.run([total, done]), sess.run(tf.report_uninitialized_variables())


def case_destroy_in_eager_mode():
    from tensorflow.python.eager import context
    from tensorflow.python.ops import resource_variable_ops as rv

    with context.eager_mode():
        v = rv.ResourceVariable(initial_value=lambda: tf.ones([2]), name="short_lived")
        value = v.read_value().numpy()
        rv.destroy_resource_op(v.handle, ignore_lookup_error=False)
        return value, raises(rv.destroy_resource_op, v.handle, ignore_lookup_error=False)


def case_dropping_an_eager_variable_frees_its_resource():
    import gc

    from tensorflow.python.eager import context
    from tensorflow.python.ops import resource_variable_ops as rv

    with context.eager_mode():
        v = rv.ResourceVariable(1.0, name="dropped")
        handle = v._handle
        del v
        gc.collect()
        return raises(rv.destroy_resource_op, handle, ignore_lookup_error=False)


def case_graph_mode_inside_eager_mode():
    from tensorflow.python.eager import context

    with context.eager_mode():
        modes = [tf.executing_eagerly()]
        with context.graph_mode(), tf.Graph().as_default():
            modes.append(tf.executing_eagerly())
            step = tf.Variable(4, use_resource=True).assign_add(1)
            value = start().run(step)
        modes.append(tf.executing_eagerly())
    return modes, tf.executing_eagerly(), value


def case_raw_handle_operations():
    from tensorflow.python.ops import gen_resource_variable_ops as gen

    handle = gen.var_handle_op(dtype=tf.int32, shape=[2], shared_name="raw", container="")
    read, ready = gen.read_variable_op(handle, dtype=tf.int32), gen.var_is_initialized_op(handle)
    sess = tf.Session()
    seen = [sess.run(ready), raises(sess.run, read)]
    for update in (
        gen.assign_variable_op,
        gen.assign_add_variable_op,
        gen.assign_add_variable_op,
        gen.assign_sub_variable_op,
    ):
        sess.run(update(handle, tf.constant([3, -5])))
        seen.append(sess.run(read))
    return seen, sess.run(ready), read.shape.as_list()


def case_handles_with_one_shared_name_are_one_variable():
    from tensorflow.python.ops import resource_variable_ops as rv

    v = rv.ResourceVariable(300.0, name="shared")
    alias = rv.var_handle_op(dtype=tf.float32, shape=[], shared_name="shared")
    elsewhere = rv.var_handle_op(dtype=tf.float32, shape=[], shared_name="shared", container="other")
    sess = start()
    sess.run(rv.assign_add_variable_op(alias, 1.0))
    return sess.run([v, rv.read_variable_op(alias, tf.float32), rv.var_is_initialized_op(elsewhere)])


def case_handle_passes_through_identity_and_cond():
    from tensorflow.python.ops import resource_variable_ops as rv

    a, b = rv.ResourceVariable(1.0), rv.ResourceVariable(2.0)
    first = tf.placeholder(tf.bool, [])
    chosen = tf.cond(first, lambda: tf.identity(a.handle), lambda: tf.identity(b.handle))
    bump = rv.assign_add_variable_op(chosen, 10.0)
    sess = start()
    for flag in (True, False, False):
        sess.run(bump, {first: flag})
    return sess.run([a, b])


def case_sparse_read():
    v = tf.Variable(np.arange(8.0).reshape(4, 2), use_resource=True)
    rows = v.sparse_read([[3, 0], [3, 1]], name="rows")
    (grad,) = tf.gradients(rows, v)
    sess = start()
    return (
        rows.shape.as_list(),
        type(grad).__name__,
        sess.run([rows, grad.indices]),
        raises(sess.run, v.sparse_read([4])),
    )


def case_moving_average_with_assign_sub_variable_op():
    from tensorflow.python.framework import ops
    from tensorflow.python.ops import gen_resource_variable_ops as gen

    mean = tf.Variable([0.0, 10.0], use_resource=True)
    batch = tf.placeholder(tf.float32, [2])
    with ops.name_scope(None, "Track", [mean, batch]) as scope, ops.colocate_with(mean):
        update = gen.assign_sub_variable_op(mean.handle, (mean.read_value() - batch) * 0.25, name=scope)
    sess = start()
    return update.name, [sess.run(update, {batch: [4, 2]}) for _ in range(2)], sess.run(mean)


def case_result_of_assign_add_is_usable_as_a_tensor():
    counts = tf.Variable([1, 1, 1], dtype=tf.int64, use_resource=True)
    labels = tf.placeholder(tf.int32, [None])
    updated = counts.assign_add(
        tf.reduce_sum(tf.one_hot(labels, counts.get_shape()[0].value, dtype=tf.int64), 0)
    )
    share = tf.truediv(updated, tf.reduce_sum(updated))
    sess = start()
    return [sess.run(share, {labels: batch}) for batch in ([0, 0, 2], [1])], sess.run(counts)


def case_initialize_resources_initialises_only_those_listed():
    from tensorflow.python.ops import resource_variable_ops, resources

    a, b, c = [resource_variable_ops.ResourceVariable([float(i)]) for i in range(3)]
    with tf.Session():
        resources.initialize_resources([a, b]).run()
        resources.initialize_resources([]).run()
        return a.eval(), b.eval(), raises(c.eval)


def case_registered_resources_are_reported_until_created():
    from tensorflow.python.ops import resource_variable_ops as rv
    from tensorflow.python.ops import resources

    handle = rv.var_handle_op(dtype=tf.float32, shape=[], shared_name="table", name="table")
    resources.register_resource(handle, rv.assign_variable_op(handle, 2.0), rv.var_is_initialized_op(handle))
    missing = resources.report_uninitialized_resources()
    sess = tf.Session()
    before = sess.run(missing)
    sess.run(resources.initialize_resources(resources.shared_resources()))
    return before, sess.run(missing), len(resources.local_resources())


def case_converting_variables_to_tensors():
    from tensorflow.python.framework import ops

    ref, resource = both_kinds(1.0, name="v")
    raw = [ops.internal_convert_to_tensor(v, as_ref=True) for v in (ref, resource)]
    plain = [tf.convert_to_tensor(v) for v in (ref, resource)]
    return (
        [(t.op.type, t.dtype.name) for t in raw + plain],
        raw[1].op.inputs[0].op.name,
        plain[0] is ref.value(),
    )


def case_resource_reads_are_snapshots():
    v = tf.Variable([1.0, 2.0], use_resource=True)
    before = v.read_value()
    with tf.control_dependencies([before]):
        bump = v.assign_add([10.0, 10.0], read_value=False)
    with tf.control_dependencies([bump]):
        late_use, after = before * 1.5, v * 1.5
    sess = start()
    return [sess.run([before, late_use, after]) for _ in range(2)]


def case_resource_assign_returns_the_value_unless_told_not_to():
    v = tf.Variable(1.0, use_resource=True)
    doubled = v.assign(5.0) * 2
    silent = v.assign(9.0, read_value=False)
    sess = start()
    return sess.run(doubled), isinstance(silent, tf.Operation), sess.run(silent), sess.run(v)


def case_assign_needs_no_initialiser_but_assign_add_does():
    results = []
    for v in both_kinds([1, 2]):
        sess = tf.Session()
        results.append(
            [
                raises(sess.run, v.assign_add([1, 1])),
                sess.run(v.assign([5, 6])),
                sess.run(v.assign_add([1, 1])),
            ]
        )
    return results


# Temporary variables


def case_temporary_variable_is_assigned_updated_and_released():
    from tensorflow.python.ops import gen_state_ops

    scratch = gen_state_ops.temporary_variable([2, 1], tf.float32, var_name="scratch")
    filled = tf.assign_sub(tf.assign_add(tf.assign(scratch, [[1.0], [2.0]]), [[0.5], [8.0]]), [[3.0], [3.0]])
    final = gen_state_ops.destroy_temporary_variable(filled, var_name="scratch")
    sess = tf.Session()
    facts = [(t.op.type, t.dtype.name, t.shape.as_list()) for t in (scratch, final)]
    return facts, sess.run(final), sess.run(final), tf.global_variables()


def case_temporary_variable_through_raw_ops():
    scratch = tf.raw_ops.TemporaryVariable(shape=[3], dtype=tf.int64, var_name="raw")
    filled = tf.assign_add(tf.assign(scratch, [1, 2, 2**40]), [1, 1, 1])
    return tf.Session().run(tf.raw_ops.DestroyTemporaryVariable(ref=filled, var_name="raw"))


def case_temporary_variables_with_one_name_collide():
    from tensorflow.python.ops import gen_state_ops

    a, b = [
        tf.assign(gen_state_ops.temporary_variable([2], tf.float32, var_name="twin"), [x, x])
        for x in (1.0, 2.0)
    ]
    sess = tf.Session()
    return raises(sess.run, a + b), sess.run(a * 2), sess.run(b * 2)


def case_temporary_variable_destroyed_twice():
    from tensorflow.python.ops import gen_state_ops

    filled = tf.assign(gen_state_ops.temporary_variable([2], tf.float32, var_name="once"), [1.0, 2.0])
    first = gen_state_ops.destroy_temporary_variable(filled, var_name="once")
    with tf.control_dependencies([first]):
        second = gen_state_ops.destroy_temporary_variable(filled, var_name="once")
    sess = tf.Session()
    return raises(sess.run, first + second), sess.run(first)


def case_destroying_a_temporary_variable_by_the_wrong_name():
    from tensorflow.python.ops import gen_state_ops

    scratch = gen_state_ops.temporary_variable([2], tf.float32)
    wrong = [gen_state_ops.destroy_temporary_variable(scratch, var_name="nobody") for _ in range(2)]
    sess = tf.Session()
    not_a_ref = raises(gen_state_ops.destroy_temporary_variable, tf.zeros([2]), var_name="x")
    return raises(sess.run, wrong[0]), raises(sess.run, wrong[0] + wrong[1]), not_a_ref


def case_undestroyed_temporary_variables_do_not_outlive_the_run():
    from tensorflow.python.ops import gen_state_ops

    a, b = [gen_state_ops.temporary_variable([3, 2], tf.float32, var_name=name) for name in "ab"]
    sess = tf.Session()
    return [(x.shape, x.dtype.name) for _ in range(2) for x in (sess.run(tf.identity(a)), sess.run(a + b))]


def case_scatter_into_a_temporary_variable():
    from tensorflow.python.ops import gen_state_ops

    rows = tf.placeholder(tf.int32, [None])
    scratch = gen_state_ops.temporary_variable([4, 2], tf.float32, "rows")
    filled = tf.assign(scratch, tf.zeros_like(scratch))
    filled = tf.scatter_add(tf.scatter_add(filled, rows, tf.ones([tf.size(rows), 2])), [0], [[5.0, 6.0]])
    with tf.control_dependencies([filled]):
        final = gen_state_ops.destroy_temporary_variable(filled, "rows")
    sess = tf.Session()
    return [sess.run(final, {rows: picked}) for picked in ([3, 3, 1], [0])]


def case_several_assign_adds_on_one_temporary_reference():
    x = tf.placeholder(tf.float32, [2])
    total = sum_in_temporary([x, x * 2, tf.constant([0.5, 0.25]), x], tf.zeros_like(x), [2])
    sess = tf.Session()
    return [sess.run(total, {x: value}) for value in ([1, 2], [8, -4])]


def case_temporary_accumulator_takes_its_shape_at_run_time():
    x = tf.placeholder(tf.int32)
    total = sum_in_temporary([x, x * x], tf.zeros_like(x), [0], validate_shape=False)
    sess = tf.Session()
    return [sess.run(total, {x: value}) for value in ([1, 2, 3], [[4], [5]])]


def case_temporary_variable_inside_a_registered_gradient():
    @tf.RegisterGradient("SummedInTemporary")
    def summed(op, grad):
        return sum_in_temporary([grad, grad * op.inputs[0]], tf.zeros([2]), [2])

    x = tf.constant([2.0, 3.0])
    with tf.get_default_graph().gradient_override_map({"Identity": "SummedInTemporary"}):
        y = tf.identity(x)
    return tf.Session().run(tf.gradients(y * y, x))


def case_accumulate_n_values():
    a, b = tf.constant([[1, -2], [3, 9]]), tf.constant([[0, 7], [1, 1]])
    x = tf.placeholder(tf.float64)
    sums = [
        tf.accumulate_n([a, b, b]),
        tf.accumulate_n([a], name="lone"),
        tf.accumulate_n([x, x, x], shape=[2], tensor_dtype=tf.float64),
    ]
    return tf.Session().run(sums, {x: [0.1, 1e10]}), [t.shape.as_list() for t in sums]


def case_accumulate_n_errors():
    a = tf.ones([2])
    return [
        raises(tf.accumulate_n, []),
        raises(tf.accumulate_n, [a, tf.ones([3])]),
        raises(tf.accumulate_n, [a, tf.ones([2], tf.int32)]),
        raises(tf.accumulate_n, [a, a], shape=[3]),
        raises(tf.accumulate_n, [a, a], tensor_dtype=tf.int32),
    ]


def case_accumulate_n_gradient():
    a, b = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 5.0])
    grads = tf.gradients(tf.square(tf.accumulate_n([a, b * 2, a])), [a, b])
    return start().run(grads)


# Reference variables and ordering


def case_reference_use_under_a_control_dependency_sees_the_update():
    v = tf.Variable(1.0)
    with tf.control_dependencies([tf.assign_add(v, 1.0)]):
        uses = [v * 10, tf.identity(v), v.read_value()]
    sess = start()
    return [sess.run(use) for use in uses], sess.run(uses)


def case_identity_of_a_reference_variable_is_not_a_copy():
    v = tf.Variable([1.0, 2.0])
    alias, computed = tf.identity(v), v * 3
    with tf.control_dependencies([alias, computed]):
        bump = tf.assign_add(v, [10.0, 10.0])
    with tf.control_dependencies([bump]):
        later = [alias * 2, computed * 2]
    return start().run(later)


def case_control_dependencies_order_writes():
    results = []
    for v in both_kinds(1.0):
        with tf.control_dependencies([v.assign(3.0)]):
            with tf.control_dependencies([v.assign(v.read_value() * 5)]):
                last = v.assign_sub(1.0)
        results.append(start().run(last))
    return results


def case_control_dependencies_reach_only_operations_made_inside():
    count = tf.Variable(0)
    outside = tf.constant(5) * 2
    with tf.control_dependencies([tf.assign_add(count, 1)]):
        same, wrapped = outside, tf.identity(outside)
        with tf.control_dependencies(None):
            cleared = tf.identity(outside)
        fresh = tf.Variable(3)
    sess = start()
    return [(sess.run(t), sess.run(count)) for t in (same, cleared, fresh, wrapped)]


def case_an_update_runs_once_per_run_and_only_when_needed():
    v = tf.Variable(0)
    bump, _unused = tf.assign_add(v, 1), tf.assign(v, 100)
    sess = start()
    sess.run([bump, bump, bump * 2, tf.group(bump, bump)])
    once = sess.run(v)
    sess.run(bump * 2, {bump: 50})
    return once, sess.run(v)


def case_swap_through_computed_values():
    a, b = tf.Variable([1.0]), tf.Variable([2.0])
    new_a, new_b = tf.tuple([a + b, a * 3])
    step = tf.group(a.assign(new_a), b.assign(new_b))
    sess = start()
    return [(sess.run(step), sess.run([a, b]))[1] for _ in range(3)]


def case_uninitialised_reads():
    variables = both_kinds([1.0], name="v")
    sess = tf.Session()
    errors = [raises(sess.run, t) for v in variables for t in (v, v + 1)]
    flags, report = [tf.is_variable_initialized(v) for v in variables], tf.report_uninitialized_variables()
    before = sess.run([flags, report])
    sess.run(variables[0].initializer)
    return errors, before, sess.run([flags, report])


def case_variables_initialised_from_other_variables():
    results = []
    for base in both_kinds([1.0, 2.0]):
        derived = tf.Variable(base.initialized_value() * 2)
        sess = start()
        first = sess.run(derived)
        sess.run(base.assign([5.0, 5.0]))
        sess.run(derived.initializer)
        results.append((first, sess.run([base, derived])))
    return results


def case_an_initial_value_may_use_an_uninitialised_reference_variable():
    base = tf.Variable([1.0, 2.0])
    derived = tf.Variable(base + 1)
    sess = tf.Session()
    sess.run(derived.initializer)
    return sess.run(derived), raises(sess.run, base), start().run([base, derived])


def case_initialiser_fed_from_a_placeholder_and_load():
    source = tf.placeholder(tf.float32, [2])
    table = tf.Variable(source, trainable=False, collections=[])
    sess = start()
    missing = raises(sess.run, table.initializer)
    sess.run(table.initializer, {source: [1, 2]})
    fed = sess.run(table)
    table.load([7, 8], sess)
    return missing, fed, table.eval(sess), tf.global_variables()


def case_local_and_global_initialisers_are_separate():
    shared = tf.Variable(1, name="shared")
    local = tf.Variable(2, name="local", collections=[tf.GraphKeys.LOCAL_VARIABLES], trainable=False)
    sess = tf.Session()
    sess.run(tf.initialize_all_variables())
    missing = raises(sess.run, local)
    sess.run([shared.assign(10), tf.local_variables_initializer()])
    sess.run(local.assign_add(5))
    sess.run(tf.variables_initializer([local]))
    return missing, sess.run([shared, local])


def case_validate_shape_false_lets_a_variable_grow():
    log = tf.Variable(tf.zeros([0]), validate_shape=False)
    item = tf.placeholder(tf.float32, [None])
    append = tf.assign(log, tf.concat([log, item], 0), validate_shape=False)
    total = tf.reduce_sum(log)
    sess = start()
    steps = [(sess.run(append, {item: x}), sess.run(total)) for x in ([1], [2, 3], [])]
    return log.shape.ndims, steps, sess.run(tf.shape(log))


def case_assign_checks_shape_and_dtype():
    ref, resource = both_kinds([1.0, 2.0])
    anything = tf.placeholder(tf.float32)
    sess = start()
    built = (
        [raises(v.assign, [1.0, 2.0, 3.0]) for v in (ref, resource)],
        raises(tf.assign, ref, tf.constant([1, 2])),
    )
    ran = [
        raises(sess.run, op, {anything: [1.0]})
        for op in (ref.assign(anything), ref.assign_add(anything), resource.assign_add(anything))
    ]
    return built, ran, sess.run([ref, resource])


def case_resource_variable_of_unknown_shape():
    v = tf.Variable([1.0], shape=tf.TensorShape(None), use_resource=True)
    doubled = v * 2
    sess = start()
    first = sess.run(doubled)
    sess.run(v.assign([[1.0, 2.0], [3.0, 4.0]]))
    return v.shape.ndims, first, sess.run(doubled)


def case_scatter_arithmetic_combines_duplicate_indices():
    results = []
    for scatter in (
        tf.scatter_add,
        tf.scatter_sub,
        tf.scatter_mul,
        tf.scatter_div,
        tf.scatter_max,
        tf.scatter_min,
    ):
        updates = [scatter(v, [2, 0, 2], [2.0, 16.0, 4.0]) for v in both_kinds([8.0, 8.0, 3.0])]
        results.append(start().run(updates))
    return results


def case_scatter_update_and_scatter_nd():
    results = []
    for v in both_kinds(np.zeros((3, 2), np.int32)):
        sess = start()
        results.append(sess.run(tf.scatter_update(v, [2, 0], [[1, 2], [3, 4]])))
        results.append(sess.run(tf.scatter_update(v, 1, [9, 9])))
        results.append(sess.run(tf.scatter_nd_add(v, [[0, 1], [0, 1], [2, 0]], [10, 20, 30])))
        results.append(sess.run(tf.scatter_nd_update(v, [[1]], [[-1, -2]])))
    return results


def case_scatter_rejects_indices_out_of_range():
    index = tf.placeholder(tf.int32, [1])
    updates = [tf.scatter_add(v, index, [1.0]) for v in both_kinds([0.0, 0.0])]
    sess = start()
    return [raises(sess.run, u, {index: [i]}) for u in updates for i in (2, -1)], sess.run(
        tf.global_variables()
    )


def case_assignment_to_a_slice():
    results = []
    for v in both_kinds(np.arange(6.0).reshape(2, 3)):
        sess = start()
        sess.run(v[0, 1:].assign([-1.0, -2.0]))
        results.append(sess.run(v[::-1, 0].assign([10.0, 20.0])))
    return results


def case_count_up_to_stops_at_the_limit():
    results = []
    for v in both_kinds(0):
        step, sess = v.count_up_to(2), start()
        results.append([sess.run(step), sess.run(step), raises(sess.run, step), sess.run(v)])
    return results


def case_variables_of_other_dtypes():
    values = [
        ("start", "end"),
        (True, False),
        (np.int64(2**40), 2**41 + 1),
        (np.float64(0.1), 1 + 1e-8),
        (np.uint8(3), 255),
        (1j, 2 - 1j),
    ]
    variables = [tf.Variable(first) for first, _ in values]
    sess = start()
    before = sess.run(variables)
    sess.run([v.assign(second) for v, (_, second) in zip(variables, values)])
    return before, sess.run(variables)


# What a session keeps


def case_containers_separate_variables_with_one_shared_name():
    def counter():
        return tf.raw_ops.VariableV2(shape=[], dtype=tf.int32, shared_name="count")

    with tf.container("left"):
        a, twin, named = counter(), counter(), tf.Variable(0, use_resource=True)
    with tf.container("right"):
        b = counter()
    sess = tf.Session()
    sess.run(tf.assign(a, 4))
    return [x.op.get_attr("container") for x in (a, b, named)], sess.run(twin), raises(sess.run, b)


def case_two_sessions_on_one_graph_have_their_own_state():
    variables = both_kinds(0)
    bump = [v.assign_add(1) for v in variables]
    one, two = start(), start()
    for sess in (one, one, two, one):
        sess.run(bump)
    seen = one.run(variables), two.run(variables)
    one.close()
    return seen, two.run(bump), [raises(tf.Session().run, v) for v in variables]


def case_a_failed_run_keeps_the_updates_that_came_before_the_failure():
    results = []
    for early, late in zip(both_kinds(0), both_kinds(0)):
        ok = tf.placeholder(tf.bool, [])
        with tf.control_dependencies([early.assign_add(1)]):
            check = tf.Assert(tf.identity(ok), ["stop"])
        with tf.control_dependencies([check]):
            step = late.assign_add(1)
        sess = start()
        results.append(
            [
                raises(sess.run, step, {ok: False}),
                sess.run([early, late]),
                sess.run(step, {ok: True}),
                sess.run(early),
            ]
        )
    return results


def case_a_fetched_array_is_the_callers_own():
    results = []
    for v in both_kinds(np.ones(64, np.float32)):
        bump, sess = v.assign_add(tf.ones([64])), start()
        read, updated, scribbled = sess.run(v), sess.run(bump), sess.run(v)
        scribbled[:] = -1
        sess.run(bump)
        results.append([read[0], updated[0], sess.run(v)[0]])
    return results


def case_changing_a_fed_array_afterwards_leaves_the_variable_alone():
    source = tf.placeholder(tf.float32, [64])
    v = tf.Variable(tf.zeros([64]))
    store, sess, pool, seen = v.assign(source), start(), np.empty(80, np.float32), set()
    for offset in range(16):  # one of these is aligned well enough to be used without a copy
        pool[:] = 1
        sess.run(store.op, {source: pool[offset : offset + 64]})
        pool[:] = 2
        seen.update(sess.run(v).tolist())
    return sorted(seen)


def case_changing_an_initial_array_afterwards_leaves_the_graph_alone():
    array = np.ones(3, np.float32)
    made = both_kinds(array) + [tf.constant(array)]
    array[:] = 5
    return start().run(made)


def case_copying_one_variable_to_another_does_not_link_them():
    results = []
    for source, target in zip(both_kinds([1.0, 2.0]), both_kinds([0.0, 0.0])):
        sess = start()
        sess.run(target.assign(source))
        sess.run(source.assign_add([5.0, 5.0]))
        sess.run(tf.scatter_update(source, [0], [-1.0]))
        results.append(sess.run([source, target]))
    return results


def case_state_on_two_devices_feeds_an_unsaved_variable():
    with tf.Session(target="", config=tf.ConfigProto(device_count={"CPU": 2})) as sess:
        with sess.graph.device("/cpu:0"):
            left = tf.Variable(6, name="left")
        with sess.graph.device("/cpu:1"):
            right = tf.Variable(7, name="right")
        derived = tf.Variable(0, trainable=False, collections=[])
        setup = tf.group(tf.assign(derived, left * right), name="setup")
        tf.initialize_all_variables().run()
        setup.run()
        return left.device, right.device, derived.eval(), [v.name for v in tf.global_variables()]
