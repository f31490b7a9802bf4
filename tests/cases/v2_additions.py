"""What TensorFlow 2 added or respelled: generators, resizing, summaries, datasets and signatures."""

import glob

import numpy as np
import tensorflow as tf
from casekit import raises, tolerance

REFERENCE = "tf2"


def plain(structure):
    return tf.nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, structure)


def wave(*shape):
    return tf.constant(np.sin(1.7 * np.arange(1, np.prod(shape) + 1)).reshape(shape), tf.float32)


def case_generator():
    g = tf.random.Generator.from_seed(2**70 + 3)
    draws = [g.uniform([3], 1, 2), g.truncated_normal([5], 1.0, 2.0), g.normal([], dtype=tf.float64)]
    draws += [g.uniform([2], None, None, tf.int32), g.uniform_full_int([2]), g.make_seeds(2)]
    draws += [child.normal([1]) for child in g.split(2)] + [tf.function(lambda: g.normal([2]))()]
    copy = tf.random.Generator(copy_from=g)
    g.reset_from_key_counter(7, [-1, 0])
    return plain(
        [draws, copy.state, g.uniform([2]), g.state, g.key, tf.random.create_rng_state([1, 2], "philox")]
    )


def case_stateless_seeds():
    return plain(
        [
            tf.random.split([1, 2], 3),
            tf.random.fold_in([1, 2], 7),
            tf.random.stateless_truncated_normal([3], [4, 5]),
        ]
    )


def case_seeds_in_a_function_restart_with_the_global_seed():
    draw = tf.function(lambda: [tf.random.uniform([2]), tf.random.normal([2])])
    tf.random.set_seed(3)
    first = [draw() for _ in range(4)]
    tf.random.set_seed(3)
    return plain([first, draw()])


def case_initializers():
    makers = [tf.zeros_initializer(), tf.ones_initializer(), tf.constant_initializer([1, 2, 3, 4])]
    tf.random.set_seed(1)
    makers += [
        tf.random_normal_initializer(1.0, seed=2),
        tf.random_uniform_initializer(seed=2),
        tf.random_uniform_initializer(),
    ]
    return (
        plain([[make([2, 2]), make([4], tf.float64)] for make in makers]),
        raises(makers[2], [5]),
        makers[3].get_config(),
    )


@tolerance(1e-4)
def case_resize():
    image = wave(4, 5, 1)
    methods = "bilinear nearest bicubic area lanczos3 lanczos5 gaussian mitchellcubic".split()
    with tf.GradientTape() as tape:
        tape.watch(image)
        y = tf.image.resize(image, [2, 3], "lanczos3", antialias=True) ** 2
    resized = [
        tf.image.resize(image, [2, 7], method, antialias=flag) for method in methods for flag in (False, True)
    ]
    same = tf.image.resize(tf.ones([2, 2, 1], tf.uint8), [2, 2])
    return plain([resized, tape.gradient(y, image), same, tf.image.resize_with_pad(image, 5, 3)])


def case_summaries():
    with tf.summary.create_file_writer("logs").as_default(step=2):
        with tf.name_scope("train"):
            tf.summary.scalar("steps", 3, description="count")
        tf.summary.histogram("same", [2.0, 2.0], buckets=3)
        tf.summary.histogram("none", [], buckets=2)
        tf.summary.image("picture", wave(4, 2, 3, 1), max_outputs=1)
        tf.summary.audio("sound", wave(1, 3, 1), 8000)
        with tf.summary.record_if(False):
            tf.summary.scalar("skipped", 1.0)
    events = tf.compat.v1.train.summary_iterator(glob.glob("logs/*")[0])
    rows = [
        (e.step, v.tag, v.metadata.SerializeToString(), tf.make_ndarray(v.tensor))
        for e in events
        for v in e.summary.value
    ]
    picture = rows.pop(3)
    return rows, picture[:3], picture[3][:2], tf.io.decode_png(picture[3][2]).numpy()


def case_datasets():
    Dataset = tf.data.Dataset
    numbers = Dataset.range(5, output_type=tf.int32, name="n")
    made = [
        Dataset.zip(numbers, Dataset.counter(2)).batch(2, num_parallel_calls=tf.data.AUTOTUNE),
        numbers.map(tf.range, deterministic=True).padded_batch(3, padding_values=-1),
        numbers.scan(0, lambda total, n: (total + n, total)).take_while(lambda n: n < 3).unique(),
        Dataset.from_generator(lambda: [[1], [2, 3]], output_signature=tf.TensorSpec([None], tf.int32)),
    ]
    return [list(each.as_numpy_iterator()) for each in made], len(made[0]), raises(len, numbers.repeat())


def case_checkpoint_of_a_root_and_a_manager_with_an_interval():
    model, other, step = tf.Module(), tf.Module(), tf.Variable(0)
    model.w = tf.Variable(3.0)
    manager = tf.train.CheckpointManager(
        tf.train.Checkpoint(model, step=step), "run", 5, step_counter=step, checkpoint_interval=2
    )
    paths = [(step.assign_add(1), manager.save())[1] for _ in range(4)]
    tf.train.Checkpoint(other).restore(manager.latest_checkpoint).expect_partial()
    other.w = tf.Variable(0.0)
    return paths, tf.train.list_variables("run"), other.w.numpy()


def case_changed_signatures():
    x, image = wave(2, 3), wave(1, 3, 3, 1)
    return plain(
        [
            tf.argmax(x, 1, tf.int32), tf.gather(x, [0], None, 1), tf.pad(x, [[0, 1], [0, 0]], "CONSTANT", 5), tf.shape(x, tf.int64),
            tf.where(x > 0, 1.0, x), tf.linspace([0.0, 1.0], 2.0, 3, axis=-1), tf.linspace(0, 3, 3), tf.linspace(1.0, 5.0, 1),
            tf.nn.conv2d(image, wave(2, 2, 1, 1), 1, "VALID"), tf.nn.convolution(image, wave(2, 2, 1, 1), 2, "SAME"),
            tf.nn.max_pool(image, 2, 1, "VALID"), tf.nn.moments(x, [1], keepdims=True), tf.nn.gelu(x), tf.nn.gelu(x, True),
            tf.nn.silu(x, 2.0), tf.nn.softmax_cross_entropy_with_logits(x * x, x), tf.math.in_top_k([0, 1], x, 1),
            tf.nn.embedding_lookup([x, x * 2], [1, 2]), tf.cond(True, lambda: [x], lambda: [x]),
            tf.while_loop(lambda i: i < 3, lambda i: (i + 1,), [tf.constant(0)]),
        ]
    ), [raises(tf.constant, [1, 2], shape=[3]), raises(tf.nn.conv2d, image), raises(tf.argmax, x, dimension=0)]  # fmt: skip


def case_py_function_gradient_and_decorator():
    calls = []

    @tf.py_function(Tout=tf.float32)
    def cube(x):
        calls.append(len(x))
        return x**3

    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = cube(x)
        return y, tape.gradient(y, x)

    return plain([slope(wave(2)), tf.function(slope)(wave(2))]), calls


def case_gradients_of_functions():
    table, x = tf.Variable(wave(3, 2)), wave(2)
    inner = tf.function(lambda v: tf.sin(v * table[1:]))

    @tf.function
    def outer(v):
        for _ in tf.range(2):
            v = tf.reduce_sum(inner(v), 0) if v[0] > 0 else v * v
        return v

    def orders(f):
        with tf.GradientTape() as second:
            second.watch(x)
            with tf.GradientTape() as first:
                first.watch(x)
                y = f(x)
            slopes = first.gradient(y, [x, table])
        return y, slopes[0], tf.convert_to_tensor(slopes[1]), second.gradient(slopes[0], x)

    @tf.function
    def jacobian(v):
        with tf.GradientTape() as tape:
            tape.watch(v)
            y = inner(v)
        return tape.jacobian(y, v)

    return plain([orders(inner), orders(outer), tf.function(lambda: orders(inner))(), jacobian(x)])


def case_methods_variables_and_relaxed_shapes():
    class Counter:
        total = None

        @tf.function(reduce_retracing=True)
        def add(self, x):
            if self.total is None:
                self.total = tf.Variable(tf.reduce_sum(x) * 10)
            return self.total.assign_add(tf.reduce_sum(x))

    a, b = Counter(), Counter()
    results = [a.add(tf.ones([n])) for n in (1, 2, 3, 4)] + [b.add(tf.ones([5]))]
    return plain(results), a.add.experimental_get_tracing_count()


def case_autograph_statements():
    def helper(x):
        try:
            raise KeyError(2)
        except KeyError as error:
            return x * error.args[0] if x > 0 else -x

    @tf.function
    def find(values):
        found = 0
        for value in values:
            if value > 2:
                found = helper(value) + len(values)
                break
        if found > 0:
            return found
        return int(float(values[0]) / 2)

    return plain([find(tf.constant(values)) for values in ([1, 3, 9], [-4, 0, 1])])


def case_config():
    cpus = tf.config.list_physical_devices("CPU")
    growth = raises(tf.config.experimental.set_memory_growth, cpus[0], True)
    return [tuple(x) for x in cpus + tf.config.list_logical_devices("CPU")], growth
