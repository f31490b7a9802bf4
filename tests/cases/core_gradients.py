"""tf.gradients: its arguments, sparse gradients, conventions at kinks, and user-defined gradients."""

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance

REFERENCE = "tf1"


def run(fetches, feed=None):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run(fetches, feed)


def fed(value, dtype=None):
    """Returns a tensor whose value is not known at build time."""
    value = tf.constant(value, dtype)
    return tf.placeholder_with_default(value, value.shape)


def wave(*shape):
    """Returns distinct float32 values between -1 and 1."""
    return fed(np.sin(1.7 * np.arange(1, np.prod(shape) + 1)).reshape(shape).astype(np.float32))


def slopes(y, *xs):
    """Returns the dense gradients of a sum that weighs each element of y differently."""
    weights = tf.reshape(tf.cast(tf.range(tf.size(y)) + 1, y.dtype), tf.shape(y))
    return [tf.convert_to_tensor(g) for g in tf.gradients(y, list(xs), weights)]


# Arguments and structure


def case_unconnected_inputs_give_none():
    x, other = fed([1.0, 2.0]), fed([3.0])
    blocked = [
        tf.stop_gradient(x),
        tf.zeros_like(x),
        tf.to_float(tf.argmax(x)),
        tf.to_float(x > 0),
        tf.to_float(tf.to_int32(x)),
        tf.to_float(tf.shape(x)),
    ]
    with tf.control_dependencies([x]):
        blocked.append(other * 2)
    return [tf.gradients(y, x) for y in blocked], run(
        tf.gradients(x * x, [x, other], unconnected_gradients="zero")
    )


def case_which_step_functions_give_none_and_which_give_zero():
    x = fed([0.3, -1.6])
    grads = [tf.gradients(y, x)[0] for y in (tf.floor(x), tf.ceil(x), tf.round(x), tf.sign(x), x // 2, x * 0)]
    return [None if g is None else run(g) for g in grads]


def case_integer_tensors_have_no_gradient():
    n, x = fed(3), fed(2.0)
    return tf.gradients(n * n, n), run(tf.gradients(tf.to_double(x) ** 2 * tf.to_double(n), x))


def case_several_outputs_are_summed_with_their_grad_ys():
    x, seed = fed([1.0, 2.0]), tf.placeholder(tf.float32, [2])
    grads = tf.gradients(
        [x * x, tf.reduce_sum(x), x * x], [x, x], grad_ys=[seed, None, tf.constant([100.0, 0.0])]
    )
    return run(grads + tf.gradients(x, x), {seed: [10, -1]}), raises(tf.gradients, [x, x], x, [seed])


def case_gradients_are_total_unless_stopped():
    a = fed(2.0)
    b = a * 3
    y = a * b * b
    return run(
        [
            tf.gradients(y, [a, b]),
            tf.gradients(y, [a, b], stop_gradients=[b]),
            tf.gradients(y, [a, b], stop_gradients=[a, b]),
        ]
    )


def case_gradient_uses_a_fed_intermediate_value():
    x = fed(1.0)
    hidden = tf.tanh(x)
    grads = tf.gradients(tf.square(hidden), [x, hidden])
    return run(grads), run(grads, {hidden: 0.5})


def case_gradient_shares_the_forward_pass():
    x, calls = fed([1.0, 1.0, 1.0, 1.0]), tf.Variable(0.0)
    y = x * tf.random_uniform([4]) * calls.assign_add(1.0)
    sess = tf.Session()
    sess.run(calls.initializer)
    value, (grad,) = sess.run([y, tf.gradients(y, x)])
    return bool(np.allclose(value, grad)), sess.run(calls)


def case_gradients_of_variables_sum_over_every_read():
    grads = []
    for kind in (False, True):
        v = tf.Variable([1.0, 2.0], use_resource=kind)
        grads += tf.gradients(v * v.read_value() + tf.identity(v) * 10 + v[0], v)
    return run(grads)


def case_no_gradient_flows_through_assignment():
    x, v = fed(2.0), tf.Variable(0.0)
    return (
        tf.gradients(tf.assign(v, x * 3) * 2, x),
        tf.gradients(tf.assign_add(v, x), x),
        tf.gradients(tf.py_func(lambda a: a, [x], tf.float32), x),
    )


def case_broadcasting_is_undone_at_run_time():
    a, b = tf.placeholder(tf.float32, [None, None]), tf.placeholder(tf.float32)
    grads = tf.gradients(tf.reduce_mean(a * b + a / (b + 1)), [a, b])
    return [
        run(grads, {a: np.ones(p) * 2, b: np.ones(q) * 3})
        for p, q in (([2, 1], [3]), ([1, 2], []), ([2, 2], [2, 1, 1]))
    ]


def case_higher_orders():
    x = fed([0.5, -1.0], tf.float64)
    orders = [tf.sin(x) * tf.exp(x) + tf.tanh(x) * tf.sigmoid(x)]
    for _ in range(4):
        orders += tf.gradients(orders[-1], x)
    return run(orders), tf.gradients(tf.gradients(3 * x, x), x)


def case_second_order_through_a_network():
    x, kernel, w = wave(1, 3, 3, 1), wave(2, 2, 1, 2), wave(2, 3)
    hidden = tf.nn.max_pool(
        tf.nn.elu(tf.nn.conv2d(x, kernel, [1, 1, 1, 1], "SAME")), [1, 2, 2, 1], [1, 2, 2, 1], "VALID"
    )
    loss = tf.nn.softmax_cross_entropy_with_logits_v2(
        labels=[[0.0, 1.0, 0.0]], logits=tf.matmul(tf.reshape(hidden, [1, 2]), w)
    )
    return run(tf.gradients(tf.reduce_sum(tf.square(tf.gradients(loss, x)[0])), [kernel, w]))


def case_hessians_and_vector_products():
    x, m, v = fed([1.0, 2.0]), fed([[1.0], [0.5]]), fed([1.0, -1.0])
    y = x[0] ** 3 * x[1] + tf.reduce_sum(tf.exp(m * x[1]))
    product = tf.gradients(tf.gradients(y, x)[0] * tf.stop_gradient(v), x)
    return run([tf.hessians(y, [x, m]), product])


def case_forward_derivative_from_two_reverse_passes():
    x = fed([0.5, 1.5])
    y = tf.stack([x[0] * x[1], tf.sin(x[0]), tf.square(x[1])])
    dummy = tf.ones_like(y)
    return run(tf.gradients(tf.gradients(y, x, grad_ys=dummy), dummy, grad_ys=tf.constant([1.0, 10.0])))


# Sparse gradients


def case_gather_gives_indexed_slices_with_duplicates():
    table = tf.Variable(np.arange(8, dtype=np.float32).reshape(4, 2))
    (grad,) = tf.gradients(tf.square(tf.nn.embedding_lookup(table, [[3, 1], [3, 3]])), table)
    return type(grad).__name__, run([grad.indices, grad.values, grad.dense_shape, tf.convert_to_tensor(grad)])


def case_indexed_slices_are_joined_with_each_other_and_with_dense_gradients():
    x = wave(4, 2)
    sparse = tf.gather(x, [0, 1]) * tf.gather(x, [3, 1])
    joined, mixed = [tf.gradients(y, x)[0] for y in (sparse, sparse * tf.reduce_sum(x * 2))]
    summed = tf.unsorted_segment_sum(joined.values, joined.indices, joined.dense_shape[0])
    return [isinstance(g, tf.IndexedSlices) for g in (joined, mixed)], run(
        [summed, tf.shape(joined.values), mixed]
    )


def case_which_paths_keep_a_gradient_sparse():
    x = wave(3, 2)
    paths = [
        tf.gather(tf.identity(x), [1]),
        tf.gather(x * 2, [1]),
        tf.gather(x, [1], axis=1),
        tf.gather(tf.concat([x, x * 2], 1), [1]),
        x[1],
        tf.boolean_mask(x, [True, False, True]),
    ]
    grads = [tf.gradients(y, x)[0] for y in paths]
    return [isinstance(g, tf.IndexedSlices) for g in grads], run([tf.convert_to_tensor(g) for g in grads])


# Conventions where the derivative does not exist


def case_maximum_and_minimum_favour_the_first_argument():
    a, b = fed([1.0, 2.0, 3.0]), fed([2.0, 2.0, 2.0])
    return run(
        [
            slopes(tf.maximum(a, b), a, b),
            slopes(tf.minimum(a, b), a, b),
            slopes(tf.maximum(2.0, a), a),
            slopes(tf.maximum(a, a), a),
        ]
    )


def case_activations_at_their_kinks():
    x = fed([-1.0, 0.0, 6.0, 7.0])
    functions = [
        tf.abs,
        tf.nn.relu,
        tf.nn.relu6,
        tf.nn.leaky_relu,
        tf.nn.elu,
        tf.nn.selu,
        tf.nn.softplus,
        tf.nn.softsign,
    ]
    return run([slopes(f(x), x) for f in functions])


def case_clipping_passes_gradient_at_the_bounds():
    x, low, high = fed([-2.0, -1.0, 0.0, 1.0, 2.0]), fed(-1.0), fed(1.0)
    zero = fed([0.0, 0.0])
    return run(
        [
            slopes(tf.clip_by_value(x, low, high), x, low, high),
            slopes(tf.clip_by_norm(x, 1.0), x),
            slopes(tf.clip_by_norm(zero, 1.0), zero),
        ]
    )


def case_ties_are_shared_by_reduce_max_and_not_by_pooling():
    x = fed([[3.0, 3.0], [1.0, 3.0]])
    pooled = [tf.nn.max_pool(x[None, :, :, None], [1, 2, 2, 1], [1, 1, 1, 1], p) for p in ("VALID", "SAME")]
    outputs = [
        tf.reduce_max(x),
        tf.reduce_min(x, 1),
        tf.nn.top_k(x).values,
        tf.segment_max(x, [0, 0]),
        tf.unsorted_segment_max(x, [1, 1], 2),
    ]
    return run([slopes(y, x) for y in outputs + pooled])


def case_powers_and_roots_at_zero():
    base, exponent, zero = fed([0.0, 0.0, -2.0, 2.0, 0.0]), fed([2.0, 1.0, 3.0, 0.5, 0.5]), fed([0.0, 0.0])
    at_zero = [
        tf.sqrt(zero),
        tf.norm(zero),
        tf.nn.l2_normalize(zero),
        tf.div_no_nan(zero + 1, zero),
        tf.log(zero),
    ]
    return run([slopes(base**exponent, base, exponent)] + [slopes(y, zero) for y in at_zero])


def case_products_with_zeros():
    x = fed([[2.0, 0.0, 3.0], [0.0, 0.0, 5.0], [1.0, 2.0, 4.0]])
    return run(
        [
            slopes(tf.reduce_prod(x, 1), x),
            slopes(tf.cumprod(x[2], exclusive=True), x),
            slopes(tf.cumsum(x, 1, reverse=True), x),
        ]
    )


def case_where_lets_nan_leak_from_the_unselected_side():
    x = fed([0.0, 4.0])
    safe = tf.where(x > 0, x, tf.ones_like(x))
    return run([slopes(tf.where(x > 0, tf.log(inner), x), x) for inner in (x, safe)])


def case_cross_entropy_gradients():
    logits, labels = fed([[0.0, 2.0, -50.0]]), fed([[0.5, 1.0, 0.5]])
    old = tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    new = tf.nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits)
    sparse = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[2], logits=logits)
    sigmoid = tf.nn.sigmoid_cross_entropy_with_logits(labels=labels * 0.3, logits=logits)
    return tf.gradients(old, labels), run(
        [
            slopes(old, logits),
            slopes(new, logits, labels),
            slopes(sparse, logits),
            slopes(sigmoid, logits, labels),
        ]
    )


# Gradients of common operations


def case_array_operation_gradients():
    x = wave(2, 3)
    outputs = [
        tf.concat([x, x[:, :1]], -1), tf.split(x, 3, 1)[1], tf.unstack(x)[1], tf.tile(x, [2, 2]), tf.pad(x, [[1, 0], [0, 2]], "REFLECT"),
        tf.transpose(x)[::-2], tf.gather_nd(x, [[1, 1], [1, 1]]), tf.scatter_nd([[2], [2]], x, [3, 3]), tf.fill([2], x[0, 0]),
        tf.reverse_sequence(x, [2, 3], 1), tf.segment_mean(x, [0, 0]), tf.dynamic_stitch([[0], [1]], [x[:1], x[1:]]),
    ]  # fmt: skip
    return run([slopes(y, x)[0] for y in outputs])


@tolerance(1e-4)
def case_convolution_and_pooling_gradients():
    x, k = wave(1, 4, 3, 1), wave(2, 2, 1, 1)
    outputs = [
        tf.nn.conv2d(x, k, [1, 2, 2, 1], "SAME"),
        tf.nn.conv2d_transpose(x, k, [1, 8, 5, 1], [1, 2, 2, 1]) / 10,
        tf.nn.depthwise_conv2d(x, k, [1, 1, 1, 1], "VALID"),
    ]
    others = [tf.nn.avg_pool(x, [1, 3, 2, 1], [1, 2, 2, 1], "SAME"), tf.image.resize_bilinear(x, [3, 5])]
    return run([slopes(y, x, k) for y in outputs] + [slopes(y, x) for y in others])


@tolerance(1e-4)
def case_normalisation_gradients():
    x, scale = wave(3, 1, 1, 2), fed([1.0, 2.0])
    mean, variance = tf.nn.moments(x, [0, 1, 2])
    outputs = [
        tf.nn.batch_normalization(x, mean, variance, None, scale, 1e-3),
        tf.nn.fused_batch_norm(x, scale, [0.0, 0.0])[0],
    ]
    return run(
        [slopes(y, x, scale) for y in outputs]
        + [slopes(y, x) for y in (tf.nn.softmax(x), tf.nn.log_softmax(x), tf.reduce_logsumexp(x, 0))]
    )


def case_linear_algebra_gradients():
    a, b = fed([[4.0, 1.0], [1.0, 3.0]], tf.float64), fed([[1.0], [2.0]], tf.float64)
    unary = [
        tf.matrix_inverse(a),
        tf.matrix_determinant(a),
        tf.cholesky(a),
        tf.self_adjoint_eig(a)[0],
        tf.svd(a, compute_uv=False),
    ]
    return run(
        [slopes(y, a) for y in unary]
        + [slopes(f(a, b), a, b) for f in (tf.matrix_solve, tf.matrix_triangular_solve)]
    )


def case_complex_gradients_are_conjugated():
    z = fed([1 + 2j, -3 + 0.5j])
    return run([tf.gradients(y, z) for y in (tf.abs(z), tf.real(z * z), tf.imag(z))])


# Gradients that the user defines


def case_custom_gradient():
    @tf.custom_gradient
    def scaled(x, y):
        product = x * y
        return product, lambda up: (tf.clip_by_value(up * y, -1, 1), up * product)

    x, y = fed([2.0, 3.0]), fed([0.25, 5.0])
    return run([scaled(x, y), tf.gradients(scaled(x, y) * 2, [x, y])])


def case_custom_gradient_with_variables():
    @tf.custom_gradient
    def layer(x):
        w = tf.get_variable("w", initializer=[2.0, 3.0], use_resource=True)
        return x * w, lambda up, variables=None: (up * 7, [up * x * 100 for _ in variables])

    x = fed([1.0, -1.0])
    y = layer(x)
    return run(tf.gradients(y, [x] + tf.trainable_variables()))


def case_gradient_override_applies_to_operations_made_inside_it():
    @tf.RegisterGradient("OnlyPositiveThroughRelu")
    def guided(op, grad):
        return tf.nn.relu(grad) * tf.to_float(op.outputs[0] > 0)

    x, weights = fed([1.0, 2.0, -1.0]), fed([3.0, -4.0, 5.0])
    with tf.get_default_graph().gradient_override_map(
        {"Relu": "OnlyPositiveThroughRelu", "Sign": "Identity"}
    ):
        outputs = [tf.nn.relu(x), tf.sign(x)]
    outputs.append(tf.nn.relu(x))
    return run([tf.gradients(y * weights, x) for y in outputs]), raises(
        tf.RegisterGradient("OnlyPositiveThroughRelu"), guided
    )


def case_py_func_with_a_registered_gradient():
    tf.RegisterGradient("CubeInPython")(
        lambda op, grad: grad * tf.py_func(lambda x: 3 * x * x, [op.inputs[0]], tf.float32)
    )
    x = fed([1.0, 2.0])
    with tf.get_default_graph().gradient_override_map({"PyFunc": "CubeInPython"}):
        y = tf.py_func(lambda x: x**3, [x * 2], tf.float32)
    return run([y, tf.gradients(y, x)])


def case_operation_without_a_gradient_is_a_lookup_error():
    x = fed([1.0, 1.0, 2.0])
    distinct = tf.unique(x).y
    return raises(tf.gradients, distinct, x), run(
        tf.gradients(x + tf.stop_gradient(tf.reduce_sum(distinct) - x), x)
    )
