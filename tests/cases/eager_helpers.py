"""wrap_function, and the helpers of tf.contrib.eager."""

import casekit
import tensorflow as tf
from tensorflow.python.eager import backprop, context

REFERENCE = "tf1"


def case_gradient_functions():
    tfe = tf.contrib.eager
    with context.eager_mode():
        three = tf.constant(3.0)
        value, (grad,) = tfe.value_and_gradients_function(lambda x, y: x * y * y, ["y"])(2.0, 3.0, dy=2.0)
        twice = tfe.gradients_function(lambda x: tfe.gradients_function(lambda y: y**3)(x)[0])
        _, vjp = backprop.make_vjp(lambda x: x * x)(three)
        found = [value, grad, *twice(three), *tfe.gradients_function(lambda x, y: x * y)(three, three)]
        found += vjp() + vjp(tf.constant(0.5))
        return [x.numpy() for x in found], casekit.raises(tfe.implicit_gradients(lambda: three))


def case_implicit_gradients_through_defun():
    tfe = tf.contrib.eager
    with context.eager_mode():
        w = tfe.Variable([1.0, 2.0])
        loss = tfe.implicit_value_and_gradients(tfe.defun(lambda x: tf.reduce_sum(w * w * x)))
        found = [loss(x) for x in tfe.Iterator(tf.data.Dataset.from_tensor_slices([1.0, 3.0]))]
        return [(value.numpy(), pairs[0][0].numpy(), pairs[0][1] is w) for value, pairs in found]


def case_saver():
    tfe = tf.contrib.eager
    with context.eager_mode():
        v = tfe.Variable(1.0, name="v")
        path = tfe.Saver([v]).save("./model", global_step=3)
        v.assign(2.0)
        tfe.Saver([v]).restore(path)
        return path, v.numpy()


def case_metrics():
    with context.eager_mode():
        mean, accuracy = tf.contrib.eager.metrics.Mean(), tf.contrib.eager.metrics.Accuracy()
        mean([1, 2])
        returned = [x.numpy() for x in mean([10.0, 20.0], weights=[0.5, 2.0])]
        accuracy([1, 2, 3], [1, 0, 3])
        found = [returned, mean.result().numpy(), accuracy.result().numpy()]
        mean.init_variables()
        mean(4)
        return found, mean.result().numpy(), casekit.raises(accuracy, [1, 2], [[1], [2]])


def case_metrics_in_a_graph():
    mean, x = tf.contrib.eager.metrics.Mean(), tf.placeholder(tf.float32)
    update = mean(x)
    with tf.Session() as sess:
        sess.run(mean.init_variables())
        return sess.run(update, {x: [1, 2]}), sess.run(update, {x: 6}), sess.run(mean.result())


def case_networks_name_their_variables():
    tfe = tf.contrib.eager

    class Block(tfe.Network):
        def __init__(self):
            super().__init__()
            self.last, self.first = [self.track_layer(tf.layers.Dense(2)) for _ in range(2)]

        def call(self, x):
            return self.last(self.first(x))

    networks = [Block(), Block(), tfe.Sequential([Block(), tf.nn.relu, Block()])]
    for network in networks * 2:
        network(tf.ones([1, 2]))
    return [(network.name, [v.name for v in network.variables]) for network in networks]


def case_wrapped_code_runs_only_what_results_need():
    def program(x, adds):
        v = tf.get_variable("v", initializer=5.0)
        add, subtract = v.assign_add(x), v.assign_sub(10 * x)
        with tf.control_dependencies([add if adds else subtract]):
            return v.read_value()

    with context.eager_mode():
        up, down = [tf.wrap_function(program, [tf.TensorSpec(()), adds]) for adds in (True, False)]
        return [f(tf.constant(1.0)).numpy() for f in (up, up, down)], [v.name for v in up.graph.variables]


def case_pruned_functions_share_variables_and_have_gradients():
    def program(x):
        w = tf.get_variable("w", initializer=2.0)
        hidden = tf.multiply(x, w, name="hidden")
        return tf.identity(hidden * hidden * w, name="y")

    with context.eager_mode():
        wrapped = tf.wrap_function(program, [tf.TensorSpec((), name="x")])
        tail, (w,) = wrapped.prune("hidden:0", {"y": "y:0"}), wrapped.graph.variables
        w.assign(4.0)
        with tf.GradientTape() as tape:
            y = tail(tf.constant(3.0))["y"]
        return y.numpy(), tape.gradient(y, w).numpy(), wrapped.prune("x:0", ["hidden:0"])(y)[0].numpy()


def case_an_optimizer_takes_a_callable_loss():
    with context.eager_mode():
        w, b = tf.Variable([1.0, 2.0]), tf.Variable(1.0, trainable=False)
        optimizer = tf.train.MomentumOptimizer(0.1, 0.5)
        for chosen in (None, [b], [w, b]):
            optimizer.minimize(lambda: tf.reduce_sum(w * w * b), var_list=chosen)
        return w.numpy(), b.numpy()
