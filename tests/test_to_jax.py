"""tfcompat.to_jax gives what the session gives, under JAX's transformations and in both its widths."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import checkify
from programs import output, run

import tfcompat as tf

X = np.random.RandomState(0).randn(5, 3).astype(np.float32)
LABELS = np.array([0, 1, 1, 0, 1])


@pytest.fixture
def sess():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


@pytest.fixture(params=[False, True], ids=["x32", "x64"])
def width(request):
    with jax.enable_x64(request.param):
        yield


def classifier(rate=0.0):
    x, y = tf.placeholder(tf.float32, [None, 3], "x"), tf.placeholder(tf.int64, [None])
    logits = tf.layers.dense(tf.nn.dropout(tf.layers.dense(x, 4, tf.nn.relu), rate=rate, seed=1), 2)
    return x, y, logits, tf.losses.sparse_softmax_cross_entropy(y, logits)


def close(a, b):
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-6), a, b)


def test_a_scanned_training_op_trains_as_the_session_does(sess, width):
    x, y, _, loss = classifier(rate=0.3)
    train = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step())
    sess.run(tf.global_variables_initializer())
    f, state = tf.to_jax({"loss": loss, "train": train}, feeds=[x, y], session=sess)
    end, losses = jax.lax.scan(lambda s, _: f(s, X, LABELS)[::-1], state, length=4)
    assert losses["train"] is None and end["global_step"] == 4
    close(list(losses["loss"]), [sess.run([loss, train], {x: X, y: LABELS})[0] for _ in range(4)])
    close(end, f.read_state())

    f.write_state(state)  # The dropout counter goes back too.
    close(sess.run(loss, {x: X, y: LABELS}), losses["loss"][0])


def test_grad_vmap_and_hessian(sess, width):
    x, y, logits, loss = classifier()
    sess.run(tf.global_variables_initializer())
    f, state = tf.to_jax([loss, logits, tf.argmax(logits, 1)], [x, y])
    assert sorted(state) == ["dense/bias", "dense/kernel", "dense_1/bias", "dense_1/kernel"]
    variables, feed = {v.op.name: v for v in tf.trainable_variables()}, {x: X, y: LABELS}
    grads = jax.jit(jax.grad(lambda s: f(s, X, LABELS)[0][0]))(state)
    close(grads, sess.run({name: tf.gradients(loss, v)[0] for name, v in variables.items()}, feed))
    rows = jax.vmap(lambda row, label: f(state, row[None], label[None])[0][1][0])(X, LABELS)
    close(rows, sess.run(logits, feed))
    hessian = jax.hessian(lambda b: f(state | {"dense_1/bias": b}, X, LABELS)[0][0])(state["dense_1/bias"])
    close(hessian, sess.run(tf.hessians(loss, variables["dense_1/bias"])[0], feed))


def test_gradients_are_tensorflows_at_ties_and_stops(sess):
    x = tf.placeholder(tf.float32, [4])
    pooled = tf.nn.max_pool(tf.reshape(x, [1, 2, 2, 1]), 2, 2, "VALID")
    parts = [tf.nn.relu(x), tf.nn.relu6(x), tf.nn.leaky_relu(x), tf.nn.elu(x), tf.nn.selu(x), tf.abs(x)]
    parts += [tf.maximum(x, 0), tf.minimum(x, 6), tf.clip_by_value(x, 0, 6), x * tf.stop_gradient(x)]
    parts += [tf.reduce_max(x), pooled, tf.nn.softplus(x), tf.nn.top_k(x, 1)[0], tf.sigmoid(x)]
    parts += [tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.ones(4), logits=x)]
    sums, at = [tf.reduce_sum(part) for part in parts], np.float32([0, 6, 6, -1])
    f, _ = tf.to_jax(tf.stack(sums), [x])
    close(
        list(jax.jacrev(lambda v: f({}, v)[0])(at)), sess.run([tf.gradients(s, x)[0] for s in sums], {x: at})
    )


def test_grad_through_a_loop_and_a_traced_flag(sess):
    x, lengths = tf.placeholder(tf.float32, [2, 4, 3]), tf.placeholder(tf.int32, [2])
    flag = tf.placeholder_with_default(False, [])
    outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.BasicRNNCell(2), x, lengths, dtype=tf.float32)
    total = tf.reduce_sum(tf.cond(flag, lambda: outputs**2, lambda: outputs))
    sess.run(tf.global_variables_initializer())
    f, state = tf.to_jax(total, [x, lengths, flag])
    values = np.random.RandomState(1).randn(2, 4, 3).astype(np.float32), np.int32([3, 2]), True
    grad = jax.jit(jax.grad(lambda *given: f(state, *given)[0]))(*values)
    close(grad, sess.run(tf.gradients(total, x)[0], dict(zip([x, lengths, flag], values))))


def test_a_failed_check_raises_or_spoils_the_results(sess):
    ids, table = tf.placeholder(tf.int32, [1]), tf.Variable([1.0, 2.0], name="table")
    picked = tf.gather(table, ids, name="pick")
    sess.run(table.initializer)
    f, state = tf.to_jax([picked, tf.assign_add(table, picked * [1, 1])], [ids])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[0\] = 7 is not in \[0, 2\)"):
        f(state, [7])
    results, after = jax.jit(f)(state, jnp.array([7]))
    assert np.isnan(results[0]).all() and after["table"].tolist() == [1, 2]
    assert "'pick'" in checkify.checkify(jax.jit(f))(state, jnp.array([7]))[0].get()


def test_64_bit_values_are_exact_inside_and_checked_at_the_edge(sess):
    x = tf.placeholder(tf.int64, [])
    assert jax.jit(tf.to_jax(x * 2**40 // 2**39, [x])[0])({}, 3)[0] == 6
    f, _ = tf.to_jax(x * 2**40, [x])
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not fit int32"):
        f({}, 3)
    with pytest.raises(OverflowError, match="does not fit int32"):
        f({}, 2**40)


def test_refusals_name_their_cause(sess):
    x, count = tf.placeholder(tf.float32, [3], "x"), tf.placeholder(tf.int32, [])
    with pytest.raises(tf.errors.UnimplementedError, match=r"PyFunc 'mine' \(.*test_to_jax.py:\d+\)"):
        tf.to_jax(tf.py_func(np.sin, [x], tf.float32, name="mine"), [x])
    with pytest.raises(tf.errors.InvalidArgumentError, match="'x'.*list it in `feeds`"):
        tf.to_jax(x + 1)
    f, _ = tf.to_jax(tf.zeros([count], name="sized"), [count])
    assert jax.jit(lambda: f({}, 2)[0])().shape == (2,)
    with pytest.raises(tf.errors.UnimplementedError, match="as a plain value"):
        jax.jit(f)({}, 2)
    f, _ = tf.to_jax(tf.reduce_sum(tf.custom_gradient(lambda x: (x, lambda g: -g))(x)), [x])
    with pytest.raises(tf.errors.UnimplementedError, match="custom gradient"):
        jax.grad(lambda v: f({}, v)[0])(X[0])


def test_a_bad_state_is_refused_and_changes_nothing(sess):
    a, b = tf.Variable([1.0], name="a"), tf.Variable([2.0], name="b", use_resource=True)
    sess.run(tf.global_variables_initializer())
    f, state = tf.to_jax(a + b)
    with pytest.raises(ValueError, match="lacks 'b'"):
        f({"a": state["a"]})
    with pytest.raises(ValueError, match=r"state\['b'\] has shape \(2,\)"):
        f.write_state({"a": [5.0], "b": [5.0, 5.0]})
    assert sess.run(a + b) == [3]


def test_a_saved_model_of_tensorflow_1(sess, tmp_path):
    x, _, logits, _ = classifier()
    sess.run(tf.global_variables_initializer())
    tf.saved_model.simple_save(sess, str(tmp_path / "model"), {"x": x}, {"logits": logits})
    with tf.Session(graph=tf.Graph()) as loaded:
        f, state = tf.to_jax(tf.saved_model.load(loaded, ["serve"], str(tmp_path / "model")), session=loaded)
    close(jax.jit(f)(state, X)[0], {"logits": sess.run(logits, {x: X})})


FUNCTIONS = """
import tempfile, jax, numpy as np, tensorflow as tf, tfcompat

class Model(tf.Module):
    def __init__(self):
        self.w, self.calls = tf.Variable([1.0, 2.0], name="w"), tf.Variable(0, name="calls")

    @tf.function
    def __call__(self, x, double=False):
        self.calls.assign_add(1)
        return {"y": tf.reduce_sum(x * self.w) * (2 if double else 1)}

model, x = Model(), np.ones([1, 2], np.float32)
f, state = tfcompat.to_jax(model, [x, True])
print(jax.grad(lambda w: f(state | {"w": w}, np.ones([3, 2], np.float32), True)[0]["y"])(state["w"]))
f.write_state(jax.jit(f)(state, x)[1])
print(model.calls.numpy())
with tempfile.TemporaryDirectory() as folder:
    signature = model.__call__.get_concrete_function(tf.TensorSpec([None, 2], name="x"))
    tf.saved_model.save(model, folder, signatures=signature)
    loaded = tf.saved_model.load(folder)
for source, feeds in (loaded, [x]), (loaded.signatures["serving_default"], None):
    f, state = tfcompat.to_jax(source, feeds)
    print(sorted(state), jax.jit(f)(state, x)[0]["y"])
"""


def test_functions_and_loaded_objects():
    lines = output(run("--api", "2", "-c", FUNCTIONS)).splitlines()
    assert lines == ["[6. 6.]", "1", *["['calls', 'w'] 3.0"] * 2]
