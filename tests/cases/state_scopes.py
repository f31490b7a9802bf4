"""Variable scopes, templates and partitioned variables."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.eager import context
from tensorflow.python.ops import variable_scope

REFERENCE = "tf1"


def described(scope):
    return scope.name, scope.original_name_scope, str(scope.reuse), tf.constant(0).op.name


def case_names_of_scopes():
    seen = []

    def visit(*args, **kwargs):
        with tf.variable_scope(*args, **kwargs) as scope:
            seen.append(described(scope))
            for _ in range(2):
                with tf.variable_scope(None, "layer") as inner:
                    seen.append(described(inner))
        return scope

    root, first = tf.get_variable_scope(), visit("a")
    for target in ("a", first, root, "", "b/c", "d/"):
        visit(target)
        with tf.variable_scope("outer", reuse=tf.AUTO_REUSE), tf.name_scope("ops"):
            visit(target)
            visit(target, auxiliary_name_scope=False, reuse=True)
    visit(None, "a"), visit(None, "a", auxiliary_name_scope=False)
    return [" ".join(row) for row in seen]


def case_reuse_is_inherited_and_does_not_leak():
    with tf.variable_scope("a") as scope:
        v = tf.get_variable("v", [2])
        twice = raises(tf.get_variable, "v", [2])
        with tf.variable_scope(scope):
            tf.get_variable_scope().reuse_variables()
        after = scope.reuse
    with tf.variable_scope("a", reuse=True), tf.variable_scope(tf.get_variable_scope(), reuse=False):
        errors = [raises(tf.get_variable, *row) for row in [("w", [2]), ("v", [3]), ("v", [2], tf.int32)]]
        return twice, after, errors, tf.get_variable("v") is v


def case_bad_arguments():
    def enter(*args, **kwargs):
        with tf.variable_scope(*args, **kwargs):
            pass

    return [
        raises(enter, None),
        raises(enter, 3),
        raises(enter, "a b"),
        raises(enter, None, "a", reuse=True),
        raises(enter, "a", auxiliary_name_scope=None),
        raises(tf.get_variable, "v"),
        raises(tf.get_variable, "v", [None]),
        raises(tf.get_variable, "v", [2], tf.complex64),
        raises(tf.get_variable, "v", [2], initializer=1.0),
        raises(tf.get_variable, "v", dtype=tf.float32, initializer=tf.constant(1)),
        raises(tf.get_variable, "v", [2], custom_getter=3),
    ]


def case_truthy_reuse():
    def outcome(reuse):
        try:
            with tf.variable_scope("a", reuse=reuse):
                return tf.get_variable("v", [1]).name
        except ValueError:
            return "ValueError"

    return [outcome(reuse) for reuse in (0, 1, np.bool_(True), True)]


def case_initializers_and_defaults():
    tf.set_random_seed(1)
    with tf.variable_scope("a", dtype=tf.float64, regularizer=tf.reduce_sum, constraint=tf.abs):
        made = [
            tf.get_variable("default", [2, 2]),
            tf.get_variable("count", 2, tf.int32, regularizer=tf.no_regularizer),
            tf.get_variable("class", [1], initializer=tf.ones_initializer),
            tf.get_variable("array", dtype=tf.float32, initializer=np.ones(2, "f")),
            tf.get_variable("thunk", initializer=lambda: 3.0),
            tf.get_local_variable("local", [2]),
        ]
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        return (
            [(repr(v), v.trainable, v.constraint is tf.abs) for v in made],
            [x.name for x in losses],
            session.run([made, losses]),
        )


def case_custom_getters_chain():
    calls = []

    def getter_named(label):
        def custom(getter, name, *args, **kwargs):
            calls.append((label, name, sorted(kwargs)))
            return getter(name + label, *args, **kwargs)

        return custom

    with tf.variable_scope("a", custom_getter=getter_named("_outer")):
        with tf.variable_scope("b", custom_getter=getter_named("_inner")):
            return tf.get_variable("v", [1]).name, calls


def case_templates_share_their_variables():
    def scaled(x, size):
        return x * tf.get_variable("scale", [size])

    with tf.variable_scope("made"):
        early = tf.make_template("t", scaled, create_scope_now_=True, size=1)
        late, other = tf.make_template("t", scaled, size=2), tf.make_template("t", scaled, size=3)
    with tf.variable_scope("called"):
        outputs = [template(1.0).name for template in (early, late, other, late, early)]
    careless = tf.make_template("careless", lambda: tf.Variable(1.0))
    careless()
    return (
        outputs,
        [[v.name for v in t.trainable_variables] for t in (early, late, other)],
        late.variable_scope_name,
        raises(careless),
    )


def case_eager_stores_and_templates():
    with context.eager_mode():
        store = variable_scope.EagerVariableStore()
        with store.as_default():
            same = tf.get_variable("v", [1]) is tf.get_variable("v", [1])
        fresh = tf.get_variable("v", [1]) is tf.get_variable("v", [1])
        template = tf.make_template(
            "t", lambda: tf.get_variable("n", initializer=0.0).assign_add(1.0).numpy()
        )
        return (
            same,
            fresh,
            [v.name for v in store.variables()],
            template(),
            template(),
            [v.name for v in template.variables],
        )


def case_partitioned_variables():
    tf.set_random_seed(2)
    with tf.variable_scope("a", partitioner=tf.fixed_size_partitioner(3)):
        drawn = tf.get_variable("drawn", [5, 2])
        scalar = tf.get_variable("scalar", [])
    with tf.variable_scope("a", reuse=True):
        same = tf.get_variable("drawn") is drawn
    given = tf.get_variable(
        "given",
        initializer=tf.reshape(tf.range(6.0), [2, 3]),
        partitioner=tf.fixed_size_partitioner(2, axis=1),
    )
    listed = tf.create_partitioned_variables([4], [2], tf.ones([4]))
    specs = [(v.name, v._save_slice_info.spec) for v in list(drawn) + list(given) + listed]
    with tf.Session() as session:
        tf.global_variables_initializer().run()
        values = session.run([tf.convert_to_tensor(drawn), given.as_tensor()])
        return (
            specs,
            scalar.name,
            same,
            values,
            session.run(given.assign_add(tf.ones([2, 3]))),
            raises(tf.get_variable, "given", [2, 3]),
        )


def case_partitioners():
    partitioners = [
        tf.fixed_size_partitioner(4, axis=1),
        tf.variable_axis_size_partitioner(100),
        tf.variable_axis_size_partitioner(10, axis=1, max_shards=2),
        tf.min_max_variable_partitioner(8, min_slice_size=64),
    ]
    shapes = [([10, 3], tf.float32), ([7, 5], tf.string), ([1, 9], tf.int8)]
    return [[p(shape=tf.TensorShape(shape), dtype=dtype) for shape, dtype in shapes] for p in partitioners]
