"""Fine-tunes a TensorFlow 1.x graph from plain JAX: `tfcompat run examples/fine_tune_from_jax.py`."""

import jax
import jax.numpy as jnp
import numpy as np
import tensorflow as tf

import tfcompat

# The legacy model. A real one would be imported from its .meta file and restored from its checkpoint.
tf.set_random_seed(0)
x = tf.placeholder(tf.float32, [None, 2])
features = tf.layers.dense(x, 64, tf.nn.relu, name="body")
logits = tf.layers.dense(features, 2, name="head")
sess = tf.Session()
sess.run(tf.global_variables_initializer())

points = np.random.RandomState(0).uniform(-1, 1, (512, 2)).astype(np.float32)
labels = (points[:, 0] * points[:, 1] > 0).astype(np.int32)

model, state = tfcompat.to_jax(logits, feeds=[x], session=sess)
head = {name: value for name, value in state.items() if name.startswith("head/")}


def loss(head):
    scores, _ = model(state | head, points)
    return -jnp.mean(jax.nn.log_softmax(scores)[jnp.arange(len(labels)), labels])


def step(head, _):
    value, grads = jax.value_and_grad(loss)(head)
    return jax.tree.map(lambda weight, grad: weight - grad, head, grads), value


head, losses = jax.lax.scan(step, head, length=1000)
print("loss from %.3f to %.3f" % (losses[0], losses[-1]))

# Back in the session, a Saver or the rest of the old program sees the new weights.
model.write_state(head)
print("accuracy %.3f" % np.mean(sess.run(logits, {x: points}).argmax(1) == labels))
