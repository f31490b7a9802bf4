"""Eager conversions, tapes, queues and functions in TensorFlow 1."""

import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.python.eager import context, wrap_function

REFERENCE = "tf1"


def case_conversion_errors():
    with context.eager_mode():
        one, pair = tf.constant(1), tf.constant([1.0, 2.0])
        return [
            raises(lambda: one + 1.5),
            raises(lambda: one * [2.0]),
            raises(lambda: 1.5 + one),
            raises(tf.constant, [1, "a"]),
            raises(tf.constant, object()),
            raises(tf.convert_to_tensor, [1.0, None]),
            raises(tf.constant, one, tf.float32),
            raises(tf.constant, [1, 2], shape=[3]),
            raises(int, pair),
            raises(float, pair),
        ], tf.constant(one, tf.int32, [2]).numpy()


def case_watched_variables_come_in_order_of_creation():
    with context.eager_mode():
        first, second = tf.Variable(1.0), tf.Variable(2.0)
        with tf.GradientTape() as tape:
            y = tf.stack([second * 3.0, first * 4.0])
        refusal = raises(tape.jacobian, y, first, experimental_use_pfor=False)
        return [each.numpy() for each in tape.watched_variables()], refusal


def case_eager_queues_keep_their_items():
    with context.eager_mode():
        queues = [tf.FIFOQueue(4, tf.int32, [()]), tf.RandomShuffleQueue(4, 0, tf.int32, [()])]
        for queue in queues:
            queue.enqueue_many([[3, 1, 2]])
        return [(np.sort(queue.dequeue_many(3).numpy()), queue.size().numpy()) for queue in queues]


def case_function_waits_for_an_outer_op():
    counter = tf.Variable(1.0)
    step = counter.assign_add(1.0)

    @tf.function
    def after_step():
        with tf.control_dependencies([step]):
            return 5.0

    with tf.Session() as session:
        session.run(counter.initializer)
        return session.run(after_step()), session.run(counter)


def case_names_of_parameters():
    with context.eager_mode():
        add = tf.function(lambda x, **more: x + 2 * more["b"] + 3 * more["a"])
        plain, named = tf.TensorSpec([]), tf.TensorSpec([], name="first")
        traces = [add.get_concrete_function(x, b=plain, a=plain) for x in (named, plain)]
        one = tf.constant(1.0)
        value = traces[0](first=one, a=one * 10, b=one * 100).numpy()
        misfit = raises(tf.function(lambda x: x, [plain]), tf.ones([2]))
        return [[x.op.name for x in trace.inputs] for trace in traces], value, misfit


def case_pruning():
    tf.multiply(tf.placeholder(tf.float32, [], "x"), 3.0, "y")
    graph_def = tf.get_default_graph().as_graph_def()
    with context.eager_mode():
        weight = tf.Variable(2.0)
        wrapped = tf.wrap_function(lambda x: tf.multiply(x, weight, "y"), [tf.TensorSpec([])])
        pruned = wrapped.prune(wrapped.inputs, wrapped.graph.get_tensor_by_name("y:0"))
        imported = wrap_function.function_from_graph_def(graph_def, "x:0", "y:0")
        return [function(tf.constant(5.0)).numpy() for function in (pruned, imported)]


def case_initialization_function():
    with context.eager_mode():
        made = []

        @tf.function
        def scaled(x):
            if not made:
                made.append(tf.Variable(2.0))
            return made[0] * x

        initialize = scaled.get_initialization_function(tf.constant(1.0))
        before = tf.raw_ops.VarIsInitializedOp(resource=made[0].handle).numpy()
        initialize()
        return before, scaled(tf.constant(3.0)).numpy(), raises(scaled.get_initialization_function, 1.0)
