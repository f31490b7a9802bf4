"""The same maths hand-written in JAX: the speed that tfcompat should approach.

NumPy batch in, NumPy loss out on every step, state donated.
"""

import ctypes
import functools
import itertools
import platform

import inputs
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_cpu_enable_async_dispatch", False)
jax.config.update("jax_enable_x64", True)  # for Philox; all floats stay float32
if platform.libc_ver()[0] == "glibc":  # or XLA's scratch memory is faulted in anew on every call
    ctypes.CDLL(None).mallopt(-4, 0)  # M_MMAP_MAX
    ctypes.CDLL(None).mallopt(-1, 2**30)  # M_TRIM_THRESHOLD
# YNNPACK for reductions only: Eigen's convolutions are faster.
CONV_OPTIONS = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_REDUCE"}
tree = jax.tree.map


def stepper(update, state, batches, options=None):
    """update(state, *batch) -> (state, loss), as a step() closure."""
    update = jax.jit(update, donate_argnums=0, compiler_options=options)
    state = jax.device_put(tree(np.array, state))

    def step():
        nonlocal state
        state, loss = update(state, *next(batches))
        return np.asarray(loss)

    return step


def sgd(loss_fn, rate, weights, batches):
    def update(v, *batch):
        loss, g = jax.value_and_grad(loss_fn)(v, *batch)
        return tree(lambda w, g: w - rate * g, v, g), loss

    return stepper(update, weights, batches)


def adam(loss_fn, rate, weights, batches, options=None):
    def update(state, *batch):
        v, m, s, power1, power2 = state
        loss, g = jax.value_and_grad(loss_fn)(v, *batch)
        m = tree(lambda m, g: m + (g - m) * 0.1, m, g)
        s = tree(lambda s, g: s + (g * g - s) * 0.001, s, g)
        scale = rate * jnp.sqrt(1 - power2) / (1 - power1)
        v = tree(lambda w, m, s: w - scale * m / (jnp.sqrt(s) + 1e-8), v, m, s)
        return (v, m, s, power1 * 0.9, power2 * 0.999), loss

    zeros = tree(np.zeros_like, weights)
    state = weights, zeros, zeros, np.float32(0.9), np.float32(0.999)
    return stepper(update, state, batches, options)


def dense(v, name, x):
    return x @ v[name + "_w"] + v[name + "_b"]


def stack(v, x, layers, activation=jax.nn.relu):
    for i in range(layers - 1):
        x = activation(dense(v, "fc%d" % i, x))
    return dense(v, "fc%d" % (layers - 1), x)


def cross_entropy(logits, labels):
    """The mean over the labels that are not negative."""
    hot = labels[..., None] == np.arange(logits.shape[-1], dtype="int32")
    return -jnp.where(hot, jax.nn.log_softmax(logits), 0).sum() / (labels >= 0).sum(dtype="float32")


def mlp_loss(v, x, y):
    return cross_entropy(stack(v, x, len(v) // 2), y)


def softmax():
    return sgd(mlp_loss, 0.1, *inputs.softmax())


def mlp():
    return adam(mlp_loss, 1e-3, *inputs.mlp())


def policy():
    weights, batches = inputs.policy()
    act = jax.jit(lambda v, x: jax.nn.softmax(stack(v, x, 3, jnp.tanh)))
    v = jax.device_put(weights)
    return lambda: np.asarray(act(v, *next(batches)))[0, 0]


def conv(x, w, stride=1):
    return lax.conv_general_dilated(
        x, w, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


@jax.custom_vjp
def max_pool(x):
    return max_pool_forward(x)[0]


def max_pool_forward(x):
    taps = [lax.slice(x, (0, k // 2, k % 2, 0), x.shape, (1, 2, 2, 1)) for k in range(4)]
    y, winner = taps[0], np.int8(0)
    for k in (1, 2, 3):  # a tie goes to the first maximum
        y, winner = jnp.maximum(y, taps[k]), jnp.where(taps[k] > y, np.int8(k), winner)
    return y, lax.optimization_barrier(winner)


def max_pool_backward(winner, g):
    def spread(i, j):
        return lax.pad(
            jnp.where(winner == 2 * i + j, g, 0),
            np.float32(0),
            [(0, 0, 0), (i, 1 - i, 1), (j, 1 - j, 1), (0, 0, 0)],
        )

    return (spread(0, 0) + spread(0, 1) + spread(1, 0) + spread(1, 1),)


max_pool.defvjp(max_pool_forward, max_pool_backward)


def cnn():
    def loss(v, h, y):
        for name in ("conv0", "conv1"):
            h = max_pool(jax.nn.relu(conv(h, v[name + "_w"]) + v[name + "_b"]))
        return cross_entropy(stack(v, h.reshape(len(h), -1), 2), y)

    return adam(loss, 1e-4, *inputs.cnn(), CONV_OPTIONS)


def channel_mean(x):
    return x.mean((0, 1, 2))


@jax.custom_vjp
def batch_norm(x, scale, shift):
    return batch_norm_forward(x, scale, shift)[0]


def batch_norm_forward(x, scale, shift):
    mean = channel_mean(x)
    variance = channel_mean(jnp.square(x - mean))
    r, n = lax.rsqrt(variance + 1e-3), x.size // x.shape[-1]
    return ((x - mean) * (r * scale) + shift, (mean, variance * n / (n - 1))), (x, mean, r, scale)


def batch_norm_backward(saved, cotangents):
    (x, mean, r, scale), g = saved, cotangents[0]
    a, b, n = channel_mean(g), channel_mean(g * (x - mean)), x.size // x.shape[-1]
    return scale * r * (g - a - (x - mean) * (b * r * r)), n * b * r, n * a


batch_norm.defvjp(batch_norm_forward, batch_norm_backward)


def resnet():
    def loss_fn(v, x, y):
        moments = {}

        def conv_norm(name, h, stride=1):
            h = conv(h, v[name + "_w"], stride)
            h, moments[name] = batch_norm(h, v[name + "_scale"], v[name + "_shift"])
            return h

        h = jax.nn.relu(conv_norm("stem", x))
        for name, _, _, stride in inputs.RESNET_BLOCKS:
            skip = conv_norm(name + "skip", h, stride) if stride > 1 else h
            h = jax.nn.relu(conv_norm(name + "0", h, stride))
            h = jax.nn.relu(conv_norm(name + "1", h) + skip)
        return cross_entropy(stack(v, h.mean((1, 2)), 1), y), moments

    def update(state, x, y):
        v, m, averages = state
        (loss, moments), g = jax.value_and_grad(loss_fn, has_aux=True)(v, x, y)
        m = tree(lambda m, g: 0.9 * m + g, m, g)
        averages = tree(lambda a, b: a - 0.1 * (a - b), averages, moments)
        return (tree(lambda w, m: w - 0.05 * m, v, m), m, averages), loss

    weights, batches = inputs.resnet()
    zeros = tree(np.zeros_like, weights)
    averages = {name[:-6]: (z, z) for name, z in zeros.items() if name.endswith("_shift")}
    return stepper(update, (weights, zeros, averages), batches, CONV_OPTIONS)


def gates(z, c):
    i, j, f, o = jnp.split(z, 4, 1)
    c = c * jax.nn.sigmoid(f + 1.0) + jax.nn.sigmoid(i) * jnp.tanh(j)
    return c, jnp.tanh(c) * jax.nn.sigmoid(o)


def clipped_sgd(v, g):
    scale = 0.25 / jnp.maximum(jnp.sqrt(sum(jnp.square(a).sum() for a in g.values())), 0.25)
    return tree(lambda w, g: w - scale * g, v, g)


def lstm():
    def loss_fn(v, x, y):
        def cell(state, x):
            c, h = gates(dense(v, "cell", jnp.concatenate([x, state[1]], 1)), state[0])
            return (c, h), h

        zero = jnp.zeros((20, 128), "float32")
        return cross_entropy(stack(v, lax.scan(cell, (zero, zero), x.swapaxes(0, 1))[1], 1), y.T)

    def update(v, x, y):
        loss, g = jax.value_and_grad(loss_fn)(v, x, y)
        return clipped_sgd(v, g), loss

    return stepper(update, *inputs.lstm())


def ragged_lengths():
    """One compilation for all lengths: padded buffers and loops with a variable trip count."""

    def update(v, x, y, length):
        x, wx, wh = x.swapaxes(0, 1), v["cell_w"][:64], v["cell_w"][64:]

        def forward(t, carry):
            c, h, zs, cs, hs = carry
            z, cs = zs[t] + h @ wh, cs.at[t].set(c)
            c, h = gates(z, c)
            return c, h, zs.at[t].set(z), cs, hs.at[t].set(h)

        def backward(k, carry):
            (dc, dh, dzs), t = carry, length - 1 - k
            dz, dc = jax.vjp(gates, zs[t], cs[t])[1]((dc, dh + dhs[t]))
            return dc, dz @ wh.T, dzs.at[t].set(dz)

        zero, zeros = jnp.zeros((20, 128), "float32"), jnp.zeros((60, 20, 128), "float32")
        zs, cs, hs = lax.fori_loop(0, length, forward, (zero, zero, x @ wx + v["cell_b"], zeros, zeros))[2:]
        loss, (g, dhs) = jax.value_and_grad(lambda v, hs: cross_entropy(stack(v, hs, 1), y.T), (0, 1))(v, hs)
        dzs = lax.fori_loop(0, length, backward, (zero, zero, jnp.zeros_like(zs)))[2]
        xh = jnp.concatenate([x, jnp.concatenate([zero[None], hs[:-1]])], 2)
        g.update(cell_w=xh.reshape(-1, 192).T @ dzs.reshape(-1, 512), cell_b=dzs.sum((0, 1)))
        return clipped_sgd(v, g), loss

    def pad(x, y):
        rest = (0, 60 - y.shape[1])
        return (np.pad(x, ((0, 0), rest, (0, 0))), np.pad(y, ((0, 0), rest), constant_values=-1), y.shape[1])

    weights, batches = inputs.lstm(ragged=True)
    return stepper(update, weights, itertools.starmap(pad, batches))


def masked_loss():
    """One compilation for all counts: every row stays, and the masked ones add nothing."""

    def loss(v, x, y, mask):
        return mlp_loss(v, x.reshape(-1, 64), jnp.where(mask, y, -1).ravel())

    return adam(loss, 1e-3, *inputs.masked_loss())


def uniform(shape, seed, call):
    """What TensorFlow's RandomUniform(seed=seed) gives on its call-th run (Philox4x32-10)."""
    size = int(np.prod(shape))
    index = call * np.uint64(256 * size) + lax.iota("uint64", size // 4)
    c = [index.astype("uint32"), (index >> 32).astype("uint32"), np.uint32(seed), np.uint32(0)]
    for i in range(10):
        k0, k1 = np.uint32((87654321 + i * 0x9E3779B9) % 2**32), np.uint32(i * 0xBB67AE85 % 2**32)
        p, q = c[0].astype("uint64") * 0xD2511F53, c[2].astype("uint64") * 0xCD9E8D57
        c = [
            (q >> 32).astype("uint32") ^ c[1] ^ k0,
            q.astype("uint32"),
            (p >> 32).astype("uint32") ^ c[3] ^ k1,
            p.astype("uint32"),
        ]
    bits = jnp.stack(c, 1).reshape(shape) & 0x7FFFFF | 127 << 23
    return lax.bitcast_convert_type(bits, "float32") - 1


def transformer_loss(v, ids, y, call):
    seeds = itertools.count(1)

    def dropout(h):
        keep = uniform(h.shape, next(seeds), call) >= 0.1
        return jnp.where(keep, h / 0.9, 0)

    def norm(name, h):
        h = h - h.mean(1, keepdims=True)
        r = lax.rsqrt(jnp.square(h).mean(1, keepdims=True) + 1e-6)
        return h * r * v[name + "_scale"] + v[name + "_shift"]

    def heads(h):
        return h.reshape(16, 64, 4, 32).transpose(0, 2, 1, 3)

    h = dropout((v["words"][ids] + v["positions"]).reshape(-1, 128))
    for n in "ab":
        query, key, value = [heads(dense(v, n + name, h)) for name in ("query", "key", "value")]
        attention = dropout(jax.nn.softmax(query @ key.mT * 32**-0.5))
        context = (attention @ value).transpose(0, 2, 1, 3).reshape(-1, 128)
        h = norm(n + "0", h + dropout(dense(v, n + "mix", context)))
        h = norm(n + "1", h + dropout(dense(v, n + "down", jax.nn.gelu(dense(v, n + "up", h)))))
    return cross_entropy(stack(v, h.reshape(16, 64, 128)[:, 0], 1), y)


def transformer():
    weights, batches = inputs.transformer()
    counted = (batch + (np.uint64(call),) for call, batch in enumerate(batches))
    return adam(transformer_loss, 1e-4, weights, counted)


def embedding():
    def update(state, ids, y):
        v, squares, table, table_squares = state
        loss, (g, rows) = jax.value_and_grad(lambda v, rows: mlp_loss(v, rows.sum(1), y), (0, 1))(
            v, table[ids]
        )
        squares = tree(lambda s, g: s + g * g, squares, g)
        v = tree(lambda w, s, g: w - 0.5 * g * lax.rsqrt(s), v, squares, g)
        # Sum repeated ids; the unused places get an id past the end, which a scatter drops.
        ids, place = jnp.unique(ids.ravel(), return_inverse=True, size=ids.size, fill_value=len(table))
        rows = jax.ops.segment_sum(rows.reshape(-1, 64), place, ids.size)
        table_squares = table_squares.at[ids].add(rows * rows)
        table = table.at[ids].add(-0.5 * rows * lax.rsqrt(table_squares[ids]))
        return (v, squares, table, table_squares), loss

    weights, batches = inputs.embedding()
    squares = tree(lambda w: np.full_like(w, 0.1), weights)
    state = weights, squares, weights.pop("table"), squares.pop("table")
    return stepper(update, state, batches)


def pinn():
    def loss(v, x, t):  # reverse mode, as the TensorFlow program asks for
        def net(x, t):
            return stack(v, jnp.concatenate([x, t], 1), 7, jnp.tanh)

        def first(x):
            u, back = jax.vjp(net, x, t)
            u_x, u_t = back(jnp.ones_like(u))
            return u_x, (u, u_t)

        u_x, back, (u, u_t) = jax.vjp(first, x, has_aux=True)
        (u_xx,) = back(jnp.ones_like(u))
        return jnp.square(u_t + u * u_x - 0.1 * u_xx).mean() + jnp.square(u - jnp.sin(x)).mean()

    return adam(loss, 1e-3, *inputs.pinn())


def accumulate_n():
    def update(total, parts):
        total = 0.9 * total + functools.reduce(jnp.add, parts)
        return total, jnp.square(total).mean()

    parts = jax.device_put(list(inputs.accumulate_n()[0].values()))
    return stepper(update, np.zeros((256, 256), "float32"), itertools.repeat([parts]))


def input_pipeline():
    """Shuffles in NumPy's order, not TensorFlow's, so its loss is not compared."""
    pixels, labels = inputs.images()
    random = np.random.RandomState(1)
    batches = (
        (pixels[rows], labels[rows])
        for _ in itertools.count()
        for rows in random.permutation(len(labels)).reshape(-1, 128)
    )
    return adam(
        lambda v, x, y: mlp_loss(v, x.astype("float32") / 127.5 - 1.0, y), 1e-3, inputs.mlp()[0], batches
    )


def function_mlp():
    return sgd(mlp_loss, 0.1, *inputs.mlp())
