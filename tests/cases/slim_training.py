"""Training steps, summaries and restoring, as tf.contrib and slim offer them."""

import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
framework, layers, slim, training = (
    tf.contrib.framework,
    tf.contrib.layers,
    tf.contrib.slim,
    tf.contrib.training,
)


def summaries(sess):
    merged = tf.summary.merge_all()
    values = [] if merged is None else tf.Summary.FromString(sess.run(merged)).value
    return {each.tag: (each.simple_value, each.histo.num) for each in values}


def trained(make_step):
    """Two steps on a dense and a sparse gradient, beside an update op and a variable that is not used."""
    with tf.Graph().as_default():
        w, table, _ = (
            tf.Variable(v, name=n) for n, v in (("w", [1.0, -2.0]), ("table", [[3.0], [4.0]]), ("idle", 0.0))
        )
        tf.add_to_collection("update_ops", tf.Variable(0, False, name="updates").assign_add(1))
        tf.train.create_global_step()
        step = make_step(tf.reduce_sum(w**2) + tf.reduce_sum(tf.gather(table, [1, 1]) ** 2), w)
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            losses = [sess.run(step) for _ in range(2)]
            values = sess.run({v.name: v for v in tf.global_variables()})
            return losses, values, summaries(sess), step.name, len(tf.get_collection("train_op"))


def case_create_train_op():
    sgd = tf.train.GradientDescentOptimizer
    rows = {
        "plain": lambda loss, w: training.create_train_op(loss, sgd(0.1), summarize_gradients=True),
        "chosen": lambda loss, w: training.create_train_op(
            loss, sgd(0.1), None, [], [w], training.clip_gradient_norms_fn(1.0)
        ),
        "slim": lambda loss, w: slim.learning.create_train_op(
            loss, sgd(0.1), clip_gradient_norm=5.0, gradient_multipliers={w: 0.5, "table": 2}
        ),
    }
    w = tf.Variable(0.0)
    step = training.create_train_op(tf.log(w), sgd(0.1))
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        errors = [
            raises(sess.run, step),
            raises(training.create_train_op, w * w, sgd(0.1), variables_to_train=[tf.Variable(0.0, False)]),
            raises(training.multiply_gradients, [(None, w)], {w: 2.0}),
            raises(training.multiply_gradients, [(w, w)], {}),
        ]
    tags = [each.op.name for each in slim.learning.add_gradients_summaries([(w * 2, w), (None, w)])]
    return {name: trained(row) for name, row in rows.items()}, errors, tags


def case_optimize_loss():
    def adaptive(**options):
        return slim.adaptive_clipping_fn(0.5, 0.5, report_summary=False, **options)

    decay = lambda rate, step: rate / 2
    rows = {
        "momentum": lambda loss, w: layers.optimize_loss(
            loss, None, 0.1, "Momentum", learning_rate_decay_fn=decay
        ),
        "class": lambda loss, w: layers.optimize_loss(
            loss,
            None,
            tf.constant(0.1),
            tf.train.AdamOptimizer,
            0.0,
            {"w:0": 0.5},
            2.0,
            summaries=layers.OPTIMIZER_SUMMARIES,
        ),
        "function": lambda loss, w: layers.optimize_loss(
            loss,
            None,
            None,
            lambda: tf.train.GradientDescentOptimizer(0.1),
            update_ops=[],
            variables=[w],
            name="mine",
            increment_global_step=False,
        ),
        "adaptive": lambda loss, w: layers.optimize_loss(
            loss, None, 0.1, "SGD", clip_gradients=adaptive(static_max_norm=4.0), summaries=[]
        ),
    }
    loss = tf.Variable(1.0) ** 2
    bad = [
        (0.1, "Best"),
        (None, "SGD"),
        (1, "SGD"),
        (-0.1, "SGD"),
        (0.1, lambda rate: 3),
        (0.1, "SGD", None, None, 1),
    ]
    errors = [raises(layers.optimize_loss, loss, None, *arguments) for arguments in bad]
    return {name: trained(row) for name, row in rows.items()}, errors


def case_summaries_of_layers():
    x = tf.constant([-1.0, 0.0, 7.0], name="x")
    for activation in (tf.nn.relu, tf.nn.relu6, tf.tanh):
        tf.add_to_collection("activations", activation(x))
    tf.Variable(2.0, name="kept"), tf.Variable([1.0], name="other")
    layers.summarize_activations()
    layers.summarize_collection("variables", "ke")
    skipped = layers.summarize_tensors([x, tf.constant("text")])[1]
    slim.summaries.add_histogram_summaries([x], "all")
    slim.summaries.add_scalar_summary(x[0], "first", "some")
    slim.summaries.add_zero_fraction_summary(x)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return summaries(sess), skipped


def case_restoring_chosen_variables():
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.Variable([[1.0, 2.0]], name="a"), tf.Variable([3.0, 4.0, 5.0], name="b"), tf.Variable(6, name="n")
        sess.run(tf.global_variables_initializer())
        path = tf.train.Saver().save(sess, "./old", write_meta_graph=False)
    a, flat, new = slim.variable("a", [1, 2]), slim.variable("flat", [2]), slim.variable("new", [3])
    n, parts = (
        tf.Variable(0, name="n"),
        list(slim.variable("b", [3], partitioner=tf.fixed_size_partitioner(2))),
    )
    with tf.Session() as sess:
        sess.run(*slim.assign_from_checkpoint(path, [a, new, n] + parts, ignore_missing_vars=True))
        slim.assign_from_checkpoint_fn(path, {"a": flat, "gone": new}, True, reshape_variables=True)(sess)
        restored = sess.run([a, flat, n, parts]), sess.run(tf.is_variable_initialized(new))
    framework.init_from_checkpoint(".", {"b": "new"})
    with tf.Session() as sess:
        sess.run(new.initializer)
        return [
            restored,
            sess.run(new),
            slim.assign_from_checkpoint_fn(path, [new], ignore_missing_vars=True),
            (
                framework.list_variables("."),
                framework.load_variable(path, "b:0"),
                framework.load_checkpoint(path).has_tensor("a"),
            ),
            [raises(slim.assign_from_checkpoint, path, wanted) for wanted in ([new], {"a": flat})],
            raises(slim.assign_from_checkpoint_fn, path, []),
        ]
