"""TF 2.x without Keras: eager execution, tapes, tf.function, modules, saving, data and summaries."""

import gc
import glob
import os
import weakref

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf2"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def plain(structure):
    """Replaces each tensor or variable in a structure by its NumPy value."""
    return tf.nest.map_structure(lambda x: x.numpy() if hasattr(x, "numpy") else x, structure)


def perceptron(seed=0):
    class Linear(tf.Module):
        def __init__(self, width, name):
            super().__init__(name=name)
            self.width, self.w = width, None

        @tf.Module.with_name_scope
        def __call__(self, x):
            if self.w is None:
                self.w = tf.Variable(data(x.shape[-1], self.width, seed=seed), name="w")
                self.b = tf.Variable(tf.zeros([self.width]), name="b")
            return x @ self.w + self.b

    class Perceptron(tf.Module):
        def __init__(self):
            super().__init__()
            with self.name_scope:
                self.layers = [Linear(3, "hidden"), Linear(1, "out")]
                self.extras = {"seen": tf.Variable(0, trainable=False, name="seen")}

        def __call__(self, x):
            return self.layers[1](tf.tanh(self.layers[0](x)))

    return Perceptron()


def case_tensors_behave_like_python_values():
    x = tf.constant([[1, 2], [3, 4]])
    scalars = (
        int(x[1, 0]),
        float(x[0, 1] / 4),
        bool(x[0, 0] == 1),
        "abcde"[x[0, 1]],
        f"{tf.constant(0.5):.2f}",
    )
    errors = casekit.raises(bool, x), casekit.raises(hash, x), casekit.raises(len, x[0, 0])
    return scalars, plain([row for row in x]), len(x), tuple(x.shape), repr(x), errors


def case_numpy_interop_and_dtype_rules():
    x, source = tf.constant([1.0, 4.0]), np.array([1, 2])
    copied, view = tf.constant(source), x.numpy()
    source[0], view[0] = 99, 99
    mixed = [
        x + np.array([1.0, 2.0]),
        np.float64(2) * x,
        tf.constant([1, 2]) / 2,
        tf.add(np.float64(1), 2),
        copied,
        x,
    ]
    errors = (
        casekit.raises(lambda: x + tf.constant([1, 2])),
        casekit.raises(lambda: tf.constant(1) * 0.5),
    )
    return plain(mixed), np.sqrt(x), np.asarray(tf.constant(2**40)), errors


def case_eager_errors_are_raised_at_the_call():
    x = tf.ones([2, 3])
    return [
        casekit.raises(tf.matmul, x, x),
        casekit.raises(tf.reshape, x, [4]),
        casekit.raises(tf.gather, x, [2]),
        casekit.raises(lambda: x[5]),
        casekit.raises(tf.debugging.check_numerics, x / 0, "ratio"),
        casekit.raises(tf.debugging.assert_equal, x, 2.0),
    ]


def case_variable_updates_do_not_change_earlier_reads():
    v = tf.Variable([1.0, 2.0, 3.0])
    before, clone = v.read_value(), tf.Variable(v)
    v.assign_add([1.0, 1.0, 1.0]).assign_sub([0.5, 0.0, 0.0])
    v[1:].assign([7.0, 8.0])
    v.scatter_nd_add([[0], [0]], [10.0, 10.0])
    errors = casekit.raises(v.assign, [1.0]), casekit.raises(v.assign, tf.constant([1, 2, 3]))
    return (
        plain([v, before, clone, v.sparse_read([2, 0])]),
        errors,
        {v.ref(): "key"}[v.ref()],
        v.name,
    )


def case_deleting_a_variable_frees_it():
    v = tf.Variable([1.0, 2.0])
    watcher, total = weakref.ref(v), tf.function(lambda: tf.reduce_sum(watcher()))
    before = total().numpy()
    del v, total
    gc.collect()
    return before, watcher() is None


def case_destroyed_variable_cannot_be_read():
    from tensorflow.python.ops import resource_variable_ops

    handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="short_lived")
    tf.raw_ops.AssignVariableOp(resource=handle, value=3.0)
    read = lambda: tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32).numpy()
    before = read()
    resource_variable_ops.destroy_resource_op(handle)
    resource_variable_ops.destroy_resource_op(handle, ignore_lookup_error=True)
    return (
        before,
        casekit.raises(read),
        casekit.raises(resource_variable_ops.destroy_resource_op, handle, False),
    )


def case_tape_watches_trainable_variables_only():
    w, frozen, x, unused = (
        tf.Variable(2.0),
        tf.Variable(3.0, trainable=False),
        tf.constant(4.0),
        tf.Variable([1.0]),
    )
    with tf.GradientTape() as tape:
        y = w * w * frozen * x
    gradients = tape.gradient(y, {"w": w, "rest": [frozen, x, unused]})
    return plain(gradients), casekit.raises(tape.gradient, y, w)


def case_persistent_tape_with_intermediates_and_output_gradients():
    x, other = tf.constant([1.0, 2.0]), tf.constant([[5.0]])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, other])
        y = x * x
        with tape.stop_recording():
            scale = x + 1
        z = tf.sin(y) * scale
    zero = tape.gradient(z, other, unconnected_gradients=tf.UnconnectedGradients.ZERO)
    return plain(
        [
            tape.gradient(z, [x, y]),
            tape.gradient(y, x, output_gradients=tf.constant([10.0, -1.0])),
            zero,
        ]
    )


def case_tape_uses_the_value_a_variable_had_when_read():
    v = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = v * v
        v.assign(10.0)
        while y < 500:
            y = y * v + float(v)
    return plain([y, tape.gradient(y, v)])


def case_nested_tapes_give_a_gradient_penalty():
    w, x = tf.Variable(data(2, 1)), tf.constant(data(3, 2, seed=1))
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            inner.watch(x)
            score = tf.tanh(x @ w)
        penalty = tf.reduce_mean((tf.norm(inner.gradient(score, x), axis=1) - 1) ** 2)
    return plain([penalty, outer.gradient(penalty, w)])


def case_jacobian_batch_jacobian_and_hessian():
    x = tf.Variable(data(2, 2))
    with tf.GradientTape(persistent=True) as outer:
        with tf.GradientTape() as inner:
            y = tf.nn.softmax(x)
            energy = tf.reduce_sum(x[0] ** 3 * x[1])
        slope = inner.gradient(energy, x)
    return plain([outer.jacobian(y, x), outer.batch_jacobian(y, x), outer.jacobian(slope, x)])


def case_gather_gives_a_sparse_gradient():
    table = tf.Variable(data(4, 2))
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.nn.embedding_lookup(table, [3, 0, 3]) ** 2)
    gradient = tape.gradient(loss, table)
    table.scatter_sub(gradient)
    return type(gradient).__name__, plain(
        [gradient.indices, gradient.values, tf.convert_to_tensor(gradient), table]
    )


def case_custom_gradient_eagerly_and_in_a_function():
    @tf.custom_gradient
    def straight_through(x):
        return tf.round(x), lambda upstream: tf.clip_by_value(upstream, -1.0, 1.0)

    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = straight_through(x) * x
        return y, tape.gradient(y, x)

    x = tf.constant([0.4, 1.6, -2.7])
    return plain([slope(x), tf.function(slope)(x)])


def case_function_retraces_on_new_shapes_dtypes_and_python_values():
    traces = []

    @tf.function
    def scale(x, factor=2):
        traces.append((x.dtype.name, x.shape.as_list(), tf.is_tensor(factor)))
        return x * factor

    calls = [
        (tf.ones([2]),),
        (tf.zeros([2]),),
        (tf.ones([3]),),
        (tf.ones([2], tf.int32),),
        (tf.ones([2]), 3),
    ]
    calls += [
        (tf.ones([2]), tf.constant(4.0)),
        (tf.ones([2]), tf.constant(5.0)),
        (np.ones(2, np.float32), 2),
    ]
    return plain([scale(*call) for call in calls]), traces, scale.experimental_get_tracing_count()


def case_input_signature_traces_once():
    shapes = []

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32)])
    def positives(x):
        shapes.append(x.shape.as_list())
        return tf.boolean_mask(x, x[:, 0] > 0), tf.zeros([tf.shape(x)[0]])

    results = [positives(data(1, 2)), positives(data(4, 2)), positives([[-1, 2]])]
    return plain(results), shapes, casekit.raises(positives, tf.ones([2, 3]))


def case_function_freezes_python_values_but_not_variables():
    settings, v = {"offset": 1.0}, tf.Variable(1.0)
    shifted = tf.function(lambda batch: {"out": (batch["x"] + settings["offset"] + v, None), "n": 3})
    first = shifted({"x": tf.constant(0.0)})
    settings["offset"] = 100.0
    v.assign(10.0)
    return plain([first, shifted({"x": tf.constant(0.0)})])


def case_autograph_if_with_early_return():
    @tf.function
    def grade(x, strict):
        if strict and x < 0:
            return -1
        if x > 10 or not x > 1:
            level = 0
        elif x % 2 == 0:
            level = x // 2
        else:
            level = 100 if x > 5 else 50
        return level

    return plain(
        [grade(tf.constant(x), True) for x in (-4, 1, 4, 7, 3, 12)]
    ), grade.experimental_get_tracing_count()


def case_autograph_loops_with_break_and_continue():
    @tf.function
    def search(values, limit):
        total, rounds = 0, 0
        for value in values:
            if value < 0:
                continue
            if total + value > limit:
                break
            total += value
        while total > 1:
            total, rounds = total // 2, rounds + 1
        return total, rounds

    return plain([search(tf.constant([3, -1, 9, 20, 1]), tf.constant(limit)) for limit in (0, 13, 99)])


def case_autograph_loop_fills_a_tensor_array_and_is_differentiable():
    w = tf.Variable(data(2, 2))

    @tf.function
    def unroll(inputs, steps):
        state, states = tf.zeros([1, 2]), tf.TensorArray(tf.float32, size=0, dynamic_size=True)
        for t in tf.range(steps):
            state = tf.tanh(state @ w + inputs[t])
            states = states.write(t, state[0])
        return states.stack()

    with tf.GradientTape() as tape:
        states = unroll(tf.constant(data(5, 2, seed=1)), tf.constant(3))
    return plain([states, tape.gradient(states, w)])


def case_autograph_loop_with_a_growing_tensor():
    def decode(steps, relaxed):
        tokens = tf.ones([1], tf.int32)
        for _ in tf.range(steps):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(tokens, tf.TensorShape([None if relaxed else 1]))]
            )
            tokens = tf.concat([tokens, [tf.reduce_sum(tokens)]], 0)
        return tokens

    return tf.function(decode)(tf.constant(4), True).numpy(), casekit.raises(
        tf.function(decode), tf.constant(4), False
    )


def case_autograph_rejects_what_a_graph_cannot_hold():
    def one_sided(x):
        if x > 0:
            y = x
        return y

    def branch(x):
        return x if x > 0 else -x

    x = tf.constant(1.0)
    attempts = (
        tf.function(one_sided),
        tf.function(branch, autograph=False),
        tf.function(lambda x: x.numpy()),
    )
    return [casekit.raises(attempt, x) for attempt in attempts]


def case_function_may_create_variables_only_once():
    model = perceptron()
    forward = tf.function(model.__call__)
    outputs = [forward(tf.constant(data(n, 2))) for n in (1, 2)]
    return (
        plain(outputs),
        len(model.variables),
        casekit.raises(tf.function(lambda: tf.Variable(1.0) + 1)),
    )


def case_function_runs_side_effects_in_program_order():
    a, b, log = tf.Variable(1.0), tf.Variable(2.0), []

    @tf.function
    def shuffle(x):
        old = a + 0
        a.assign(b * x)
        tf.py_function(lambda value: log.append(float(value)), [a], [])
        if a > 5:
            b.assign_add(a)
        tf.py_function(lambda value: log.append(float(value)), [b], [])
        return old, a + b

    return plain([shuffle(tf.constant(x)) for x in (2.0, 3.0)]), log


def case_print_runs_on_every_call():
    @tf.function
    def report(x):
        tf.print("x:", x, {"n": tf.size(x)}, output_stream="file://printed.txt")

    report(tf.range(3))
    report(tf.range(10))
    with open("printed.txt") as file:
        return file.read()


def case_concrete_function_and_its_graph():
    v = tf.Variable(2.0)
    function = tf.function(lambda x, power: {"y": tf.pow(x, power) * v})
    concrete = function.get_concrete_function(tf.TensorSpec([None], name="x"), 3.0)
    output, kinds = (
        concrete.structured_outputs["y"],
        {op.type for op in concrete.graph.get_operations()},
    )
    value = concrete(x=tf.constant([1.0, 2.0]))
    return (
        plain(value),
        output.shape.as_list(),
        concrete.inputs[0].name,
        len(concrete.variables),
        "Pow" in kinds,
    )


def case_jit_compiled_training_step():
    model, x = perceptron(), tf.constant(data(4, 2))
    model(x)

    @tf.function(jit_compile=True)
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - 1) ** 2)
        for v, gradient in zip(model.trainable_variables, tape.gradient(loss, model.trainable_variables)):
            v.assign_sub(0.1 * gradient)
        return loss

    return plain([step() for _ in range(4)])


def case_map_fn_vectorized_map_and_scan():
    x = tf.constant(data(3, 2))
    return plain(
        [
            tf.map_fn(lambda row: tf.argmax(row), x, fn_output_signature=tf.int64),
            tf.vectorized_map(lambda row: tf.tensordot(row, row, 0), x),
            tf.scan(lambda total, row: 0.5 * total + row, x),
        ]
    )


def case_v1_session_inside_an_eager_program():
    with tf.Graph().as_default() as graph:
        inside = tf.executing_eagerly()
        x = tf.compat.v1.placeholder(tf.float32, [None])
        y = x * tf.compat.v1.get_variable("k", initializer=3.0)
        start = tf.compat.v1.global_variables_initializer()
    with tf.compat.v1.Session(graph=graph) as sess:
        sess.run(start)
        return inside, sess.run(y, {x: [1, 2]}), casekit.raises(bool, y)


def case_module_tracks_nested_variables():
    model = perceptron()
    model(tf.ones([1, 2]))
    return (
        [v.name for v in model.variables],
        len(model.trainable_variables),
        [m.name for m in model.submodules],
    )


def case_checkpoint_restores_variables_made_later():
    model = perceptron()
    expected = model(tf.ones([1, 2]))
    path = tf.train.Checkpoint(model=model).save("run/ckpt")
    other = perceptron(seed=9)
    status = tf.train.Checkpoint(model=other).restore(path)
    early = casekit.raises(status.assert_consumed)
    restored = other(tf.ones([1, 2]))
    status.assert_consumed()
    return path, early, plain([expected, restored]), tf.train.list_variables(path)


def case_checkpoint_manager_keeps_the_newest():
    step = tf.Variable(0)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(step=step), "run", max_to_keep=2)
    first = manager.latest_checkpoint
    for _ in range(3):
        step.assign_add(5)
        manager.save()
    fresh = tf.train.Checkpoint(step=tf.Variable(0))
    resumed = tf.train.CheckpointManager(fresh, "run", max_to_keep=2)
    return (
        first,
        resumed.restore_or_initialize(),
        int(fresh.step),
        resumed.save(),
        sorted(os.listdir("run")),
    )


def case_checkpoint_mismatches():
    path = tf.train.Checkpoint(v=tf.Variable([1.0, 2.0])).write("plain")
    extra = tf.train.Checkpoint(v=tf.Variable([0.0, 0.0]), new=tf.Variable(1)).read(path)
    return [
        casekit.raises(extra.assert_existing_objects_matched),
        casekit.raises(tf.train.Checkpoint(v=tf.Variable([0.0])).read, path),
        casekit.raises(tf.train.Checkpoint(v=tf.Variable(0.0)).restore, "absent"),
    ]


def case_saved_model_round_trip_stays_trainable():
    model = perceptron()
    model.serve = tf.function(lambda x: {"y": model(x)}, input_signature=[tf.TensorSpec([None, 2], name="x")])
    model(tf.ones([1, 2]))
    tf.saved_model.save(model, "export", signatures={"predict": model.serve})
    loaded, x = tf.saved_model.load("export"), tf.constant(data(3, 2))
    with tf.GradientTape() as tape:
        y = loaded.serve(x)["y"]
    gradient = tape.gradient(y, loaded.layers[0].w)
    loaded.layers[1].b.assign([10.0])
    return plain([y, gradient, loaded.signatures["predict"](x=x)]), list(loaded.signatures)


def case_saved_model_keeps_only_traced_variants():
    module = tf.Module()
    module.f = tf.function(lambda x, training=False: x * 2 if training else x + 1)
    module.f(tf.ones([2]))
    module.f(tf.ones([2]), training=True)
    tf.saved_model.save(module, "export")
    loaded = tf.saved_model.load("export")
    x = tf.constant([3.0, 4.0])
    return plain([loaded.f(x), loaded.f(x, training=True)]), casekit.raises(loaded.f, tf.ones([3]))


def case_real_saved_model_with_control_flow_and_state():
    loaded = tf.saved_model.load(os.path.join(casekit.DATA, "tf2", "saved_model"))
    x = tf.constant(data(2, 3))
    with tf.GradientTape() as tape:
        score = loaded.score(x)["score"]
    served = loaded.signatures["serving_default"](x=x)
    return plain(
        [
            served,
            tape.gradient(score, loaded.layers[0]["w"]),
            loaded.collatz(27),
            loaded.collatz(1),
            loaded.calls,
        ]
    )


def case_real_object_checkpoint():
    model = tf.Module()
    model.layers = [{"w": tf.Variable(tf.zeros([3, 3])), "b": tf.Variable(tf.zeros([3]))} for _ in range(2)]
    model.calls = tf.Variable(0)
    root = tf.train.Checkpoint(model=model, step=tf.Variable(0, dtype=tf.int64))
    root.restore(
        tf.train.latest_checkpoint(os.path.join(casekit.DATA, "tf2", "checkpoint"))
    ).assert_consumed()
    return plain([model.layers[1]["w"], model.layers[0]["b"], model.calls, root.step, root.save_counter])


def case_real_tf1_saved_model_loads_eagerly():
    loaded = tf.saved_model.load(os.path.join(casekit.DATA, "tf1", "saved_model"))
    serve = loaded.signatures["serving_default"]
    return plain(serve(colour=tf.constant(["green", "teal"]), size=tf.constant([[1.0], [0.5]]))), sorted(
        loaded.signatures
    )


def case_real_frozen_graph_through_wrap_function():
    with open(os.path.join(casekit.DATA, "tf1", "convnet.pb"), "rb") as file:
        graph_def = tf.compat.v1.GraphDef.FromString(file.read())
    wrapped = tf.compat.v1.wrap_function(lambda: tf.graph_util.import_graph_def(graph_def, name=""), [])
    return wrapped.prune("image:0", "probabilities:0")(tf.constant(data(2, 8, 8, 1))).numpy()


def case_dataset_iteration_and_cardinality():
    dataset = tf.data.Dataset.from_tensor_slices({"x": data(5, 2), "y": tf.range(5)}).batch(2)
    iterator = iter(dataset.map(lambda row: row["y"] * 2 if row["y"][0] > 0 else -row["y"]))
    seen = [next(iterator), iterator.get_next(), next(iterator), casekit.raises(next, iterator)]
    sizes = (
        len(dataset),
        dataset.repeat().cardinality(),
        dataset.filter(lambda _: True).cardinality(),
    )
    return (
        plain([seen, sizes]),
        list(dataset.as_numpy_iterator()),
        dataset.element_spec["x"].shape.as_list(),
    )


def case_dataset_and_iterator_inside_a_function():
    @tf.function
    def consume(dataset, iterator):
        total = tf.constant(0, tf.int64)
        for i, batch in dataset.enumerate():
            total += i * tf.reduce_sum(batch)
        return total, next(iterator)

    dataset = tf.data.Dataset.range(7).batch(3)
    iterator = iter(dataset)
    return plain([consume(dataset, iterator), consume(dataset, iterator), next(iterator)])


def case_summaries_written_eagerly_and_from_a_function():
    writer = tf.summary.create_file_writer("logs")
    unwritten = tf.summary.scalar("lost", 1.0, step=0)
    with writer.as_default():
        tf.summary.scalar("loss", 0.5, step=1)
        tf.function(lambda step: tf.summary.scalar("traced", 2.0, step=step))(tf.constant(2, tf.int64))
        tf.summary.text("note", "hello", step=3)
        tf.summary.histogram("spread", [0.0, 1.0, 1.0, 4.0], step=4, buckets=2)
        stepless = casekit.raises(tf.summary.scalar, "loss", 1.0)
    writer.close()
    events = tf.compat.v1.train.summary_iterator(glob.glob("logs/*")[0])
    rows = [
        (e.step, v.tag, v.metadata.plugin_data.plugin_name, tf.make_ndarray(v.tensor))
        for e in events
        for v in e.summary.value
    ]
    return bool(unwritten), stepless, rows


def case_set_seed_gives_the_recorded_stream():
    tf.random.set_seed(42)
    first = [
        tf.random.uniform([2]),
        tf.random.uniform([2]),
        tf.random.normal([3]),
        tf.random.shuffle(tf.range(5)),
    ]
    tf.random.set_seed(42)
    again = [tf.random.uniform([2]), tf.random.uniform([2], seed=1), tf.random.uniform([2], seed=1)]
    return plain([first, again])


def case_generator_and_stateless_streams():
    generator = tf.random.Generator.from_seed(5, alg="philox")
    draws = [generator.normal([2]), generator.uniform([3], 0, 10, tf.int32), generator.state]
    return plain(
        [
            draws,
            tf.random.stateless_uniform([3], seed=[1, 2]),
            tf.random.stateless_normal([2], seed=[1, 2]),
        ]
    )


def case_ragged_basics():
    rows = tf.ragged.constant([[1.0, 2.0, 3.0], [], [4.0]])
    lists = [
        r.to_list() for r in (rows * 2, rows[:, :2], tf.concat([rows, rows], 1), tf.gather(rows, [2, 0]))
    ]
    dense = [
        rows.to_tensor(-1.0),
        rows.row_splits,
        rows.row_lengths(),
        tf.reduce_sum(rows, 1),
        rows[0],
    ]
    return lists, plain(dense), rows.shape.as_list(), tf.strings.split(["a b", "c"]).to_list()
