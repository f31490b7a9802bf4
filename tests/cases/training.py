"""Training drivers of TF 1.x: monitored sessions, hooks, Estimators, and the test utilities."""

import gc
import glob
import io
import os
import unittest

import casekit
import numpy as np
import tensorflow as tf

REFERENCE = "tf1"


def data(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def descent():
    """Returns the weight, loss and training op of a one-parameter problem."""
    w = tf.Variable(4.0, name="w")
    loss = tf.square(w - 1.0, name="loss")
    return (
        w,
        loss,
        tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step()),
    )


def run_until_stopped(train, **options):
    with tf.train.MonitoredTrainingSession(**options) as sess:
        steps = 0
        while not sess.should_stop():
            sess.run(train)
            steps += 1
    return steps


def checkpoints(folder):
    return [os.path.basename(p) for p in tf.train.get_checkpoint_state(folder).all_model_checkpoint_paths]


def scalars(folder, tag):
    events = [
        e for path in sorted(glob.glob(folder + "/*tfevents*")) for e in tf.train.summary_iterator(path)
    ]
    return [(e.step, v.simple_value) for e in events for v in e.summary.value if v.tag == tag]


def input_fn(params=None):
    source = ({"x": data(8, 2)}, (data(8, 2).sum(1) > 0).astype(np.int32))
    return tf.data.Dataset.from_tensor_slices(source).batch((params or {}).get("batch_size", 4))


def model_fn(features, labels, mode, params):
    logits = tf.matmul(features["x"], tf.get_variable("w", initializer=data(2, 2, seed=1)))
    predictions = {"class": tf.argmax(logits, 1), "probabilities": tf.nn.softmax(logits)}
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.EstimatorSpec(mode, predictions)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    train = tf.train.MomentumOptimizer(params["rate"], 0.9).minimize(loss, tf.train.get_global_step())
    metrics = {"accuracy": tf.metrics.accuracy(labels, predictions["class"])}
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train, eval_metric_ops=metrics)


def estimator(folder="model", **options):
    return tf.estimator.Estimator(model_fn, folder, params={"rate": 0.5}, **options)


def outcomes(test_class):
    """Runs a TestCase and returns the names of its tests that failed and that crashed."""
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(test_class)
    result = unittest.TextTestRunner(stream=io.StringIO()).run(suite)
    return [
        sorted(test.id().split()[0].split(".")[-1] for test, _ in group)
        for group in (result.failures, result.errors)
    ]


def case_monitored_training_session_resumes_from_its_folder():
    history = []
    for last in (3, 5):
        with tf.Graph().as_default():
            hooks = [tf.train.StopAtStepHook(last_step=last)]
            history.append(run_until_stopped(descent()[2], checkpoint_dir="run", hooks=hooks))
    return (
        history,
        checkpoints("run"),
        tf.train.load_variable("run", "w"),
        os.path.exists("run/graph.pbtxt"),
    )


def case_monitored_session_finalizes_the_graph_and_absorbs_end_of_input():
    item, seen = tf.data.Dataset.range(3).make_one_shot_iterator().get_next(), []
    with tf.train.MonitoredSession() as sess:
        frozen = casekit.raises(tf.constant, 1)
        while not sess.should_stop():
            seen.append(sess.run(item))
    return seen, frozen, sess.should_stop()


def case_hook_callbacks_fetches_and_feeds():
    x, calls = tf.placeholder(tf.int32, []), []

    class Spy(tf.train.SessionRunHook):
        def begin(self):
            self.square = x * x
            calls.append("begin")

        def after_create_session(self, session, coord):
            calls.append("created")

        def before_run(self, context):
            return tf.train.SessionRunArgs({"square": self.square}, {x: len(calls)})

        def after_run(self, context, values):
            calls.append(values.results)
            if values.results["square"] > 10:
                context.request_stop()

        def end(self, session):
            calls.append("end")

    return run_until_stopped(x + 1, hooks=[Spy()]), calls


def case_checkpoint_saver_hook_with_a_listener():
    train, saved = descent()[2], []

    class Listener(tf.train.CheckpointSaverListener):
        def after_save(self, session, global_step_value):
            saved.append(int(global_step_value))

    saving = tf.train.CheckpointSaverHook(
        "run", save_steps=3, saver=tf.train.Saver(max_to_keep=2), listeners=[Listener()]
    )
    return (
        run_until_stopped(train, hooks=[saving, tf.train.StopAtStepHook(num_steps=7)]),
        saved,
        checkpoints("run"),
    )


def case_logging_feed_and_final_ops_hooks():
    total, amount, lines = tf.Variable(0), tf.placeholder(tf.int32, []), []
    amounts, final = iter(range(1, 99)), tf.train.FinalOpsHook({"total": total})
    logging = tf.train.LoggingTensorHook(
        {"n": amount}, every_n_iter=2, formatter=lambda v: lines.append(int(v["n"])) or ""
    )
    add = tf.assign_add(total, amount)
    with tf.train.MonitoredSession(
        hooks=[tf.train.FeedFnHook(lambda: {amount: next(amounts)}), logging, final]
    ) as sess:
        for _ in range(5):
            sess.run(add)
    return lines, final.final_ops_values


def case_nan_hook_stops_a_diverging_run():
    left = tf.Variable(2.5)
    loss, outcomes = tf.log(tf.assign_sub(left, 1.0)), []
    outcomes.append(run_until_stopped(loss, hooks=[tf.train.NanTensorHook(loss, fail_on_nan_loss=False)]))
    with tf.Graph().as_default():
        nan = tf.constant(np.nan)
        return outcomes, casekit.raises(run_until_stopped, nan, hooks=[tf.train.NanTensorHook(nan)])


def case_scaffold_init_fn_and_local_init_op():
    start = tf.placeholder(tf.float32, [])
    w, local = tf.Variable(start), tf.Variable(5, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    double = tf.assign(w, 2 * w)
    scaffold = tf.train.Scaffold(init_feed_dict={start: 1.5}, init_fn=lambda _, sess: sess.run(double))
    with tf.train.MonitoredSession(tf.train.ChiefSessionCreator(scaffold)) as sess:
        values = sess.run([w, local])
    with tf.Graph().as_default():
        tf.Variable(1)
        return values, casekit.raises(
            tf.train.SingularMonitoredSession, scaffold=tf.train.Scaffold(init_op=tf.no_op())
        )


def case_supervisor_recovers_and_starts_queue_runners():
    history = []
    for _ in range(2):
        with tf.Graph().as_default():
            w, _, train = descent()
            item = tf.train.range_input_producer(3, shuffle=False).dequeue()
            supervisor = tf.train.Supervisor(
                logdir="run", summary_op=None, save_model_secs=0, save_summaries_secs=0
            )
            with supervisor.managed_session() as sess:
                items = [sess.run([item, train])[0] for _ in range(4)]
                path = supervisor.saver.save(sess, supervisor.save_path, supervisor.global_step)
                history.append((items, sess.run(w), path, supervisor.should_stop()))
    return history


def case_estimator_train_evaluate_predict():
    model = estimator().train(input_fn)
    first = next(model.predict(input_fn, predict_keys=["class"]))
    batches = [batch["probabilities"] for batch in model.predict(input_fn, yield_single_examples=False)]
    return (
        model.evaluate(input_fn),
        first,
        batches,
        model.get_variable_names(),
        model.get_variable_value("w"),
    )


def case_estimator_resumes_and_honours_max_steps():
    config = tf.estimator.RunConfig(save_checkpoints_steps=2, keep_checkpoint_max=3)
    steps = []
    for limit in ({"steps": 3}, {"max_steps": 6}, {"max_steps": 4}):
        model = estimator(config=config).train(lambda: input_fn().repeat(), **limit)
        steps.append(model.get_variable_value("global_step"))
    return steps, checkpoints("model"), model.get_variable_value("w/Momentum")


def case_estimator_exports_a_servable_model():
    receiver = tf.estimator.export.build_raw_serving_input_receiver_fn(
        {"x": tf.placeholder(tf.float32, [None, 2])}
    )
    folder = estimator().train(input_fn).export_saved_model("export", receiver)
    with tf.Session(graph=tf.Graph()) as sess:
        signature = tf.saved_model.loader.load(sess, ["serve"], folder).signature_def["serving_default"]
        outputs = sess.run(
            {k: v.name for k, v in signature.outputs.items()},
            {signature.inputs["x"].name: data(3, 2)},
        )
    return outputs, signature.method_name, os.path.basename(folder).isdigit()


def case_estimator_with_numpy_input_and_warm_start():
    estimator("first").train(input_fn)
    feed = tf.estimator.inputs.numpy_input_fn(
        {"x": data(5, 2)}, np.int32([0, 1, 1, 0, 1]), 2, num_epochs=2, shuffle=False
    )
    model = estimator("second", warm_start_from="first").train(feed)
    return model.get_variable_value("w"), model.evaluate(feed)


def case_train_and_evaluate_logs_its_metrics():
    training = tf.estimator.TrainSpec(lambda: input_fn().repeat(), max_steps=3)
    evaluation = tf.estimator.EvalSpec(input_fn, name="dev", start_delay_secs=0, throttle_secs=0)
    metrics, _ = tf.estimator.train_and_evaluate(estimator(), training, evaluation)
    return metrics, scalars("model/eval_dev", "loss")


def case_estimator_rejects_bad_model_functions():
    Spec, modes = tf.estimator.EstimatorSpec, tf.estimator.ModeKeys
    return [
        casekit.raises(Spec, modes.TRAIN, loss=tf.constant(1.0)),
        casekit.raises(Spec, modes.EVAL, loss=tf.zeros([2])),
        casekit.raises(tf.estimator.Estimator, lambda features, surprise: None, "a"),
        casekit.raises(tf.estimator.Estimator(lambda features, labels: "text", "b").train, input_fn),
        casekit.raises(estimator().train, input_fn, steps=1, max_steps=1),
    ]


def case_export_outputs_as_signature_def():
    def describe(output, inputs):
        signature = output.as_signature_def(inputs)
        tensors = list(signature.inputs.items()) + list(signature.outputs.items())
        return signature.method_name, {
            k: (v.name, v.dtype, [d.size for d in v.tensor_shape.dim]) for k, v in tensors
        }

    export, records = tf.estimator.export, {"records": tf.placeholder(tf.string, [None], "records")}
    classes, scores = (
        tf.placeholder(tf.string, [None, 2], "labels"),
        tf.placeholder(tf.float32, [None, 2], "scores"),
    )
    outputs = [
        export.ClassificationOutput(classes=classes),
        export.ClassificationOutput(scores, classes),
    ]
    outputs += [export.RegressionOutput(scores), export.PredictOutput(scores)]
    errors = (
        casekit.raises(export.ClassificationOutput, classes=scores),
        casekit.raises(describe, outputs[0], {"x": scores}),
    )
    return [describe(output, records) for output in outputs], errors


def case_feature_columns_input_layer():
    fc = tf.feature_column
    age, town = (
        fc.numeric_column("age"),
        fc.categorical_column_with_vocabulary_list("town", ["ely", "hull"]),
    )
    band = fc.bucketized_column(age, [18, 65])
    columns = [
        age,
        band,
        fc.indicator_column(town),
        fc.indicator_column(fc.crossed_column([band, town], 5)),
    ]
    hashed = fc.categorical_column_with_hash_bucket("job", 4)
    columns.append(fc.embedding_column(hashed, 2, initializer=tf.constant_initializer(data(4, 2))))
    features = {
        "age": [[10.0], [65.0]],
        "town": [["hull"], ["york"]],
        "job": [["cook", "vet"], ["pilot", ""]],
    }
    dense = fc.input_layer(features, columns)
    with tf.train.MonitoredSession() as sess:
        return (
            sess.run(dense),
            [v.name for v in tf.global_variables()],
            sorted(fc.make_parse_example_spec(columns)),
        )


@casekit.tolerance(1e-4)
def case_canned_linear_classifier():
    fc = tf.feature_column
    columns = [fc.numeric_column("x", [2]), fc.categorical_column_with_identity("group", 3)]
    features = {"x": data(6, 2), "group": np.int64([0, 1, 2, 0, 1, 2])}
    feed = lambda: tf.data.Dataset.from_tensor_slices((features, [0, 1, 1, 0, 1, 0])).batch(3)
    model = tf.estimator.LinearClassifier(columns, "model").train(lambda: feed().repeat(3))
    first = next(model.predict(feed))
    return (
        model.evaluate(feed),
        first["probabilities"],
        first["classes"],
        model.get_variable_names(),
    )


def case_canned_dnn_regressor_learns():
    feed = lambda: tf.data.Dataset.from_tensors(({"x": data(32, 2)}, 2 + data(32, 2).sum(1)))
    model = tf.estimator.DNNRegressor([16], [tf.feature_column.numeric_column("x", [2])], "model")
    metrics = model.train(lambda: feed().repeat(300)).evaluate(feed)
    return (
        sorted(metrics),
        bool(metrics["average_loss"] < 0.2),
        metrics["label/mean"],
        model.get_variable_names(),
    )


def case_tpu_estimator_without_a_tpu():
    tpu = tf.contrib.tpu

    def tpu_model_fn(features, labels, mode, params):
        spec = model_fn(features, labels, mode, params)
        if mode == tf.estimator.ModeKeys.PREDICT:
            return tpu.TPUEstimatorSpec(mode, spec.predictions)
        metrics = (lambda labels: {"positives": tf.metrics.mean(labels)}, [labels])
        return tpu.TPUEstimatorSpec(mode, loss=spec.loss, train_op=spec.train_op, eval_metrics=metrics)

    config = tpu.RunConfig(model_dir="model", tpu_config=tpu.TPUConfig(iterations_per_loop=10, num_shards=8))
    model = tpu.TPUEstimator(
        tpu_model_fn,
        config=config,
        params={"rate": 0.5},
        use_tpu=False,
        train_batch_size=2,
        eval_batch_size=8,
        predict_batch_size=3,
    )
    model.train(input_fn, max_steps=3)
    return model.evaluate(input_fn, steps=1), [row["class"] for row in model.predict(input_fn)]


def case_test_case_sessions_and_temp_dir():
    seen = []

    class Sessions(tf.test.TestCase):
        def test_cached(self):
            v = tf.Variable(2)
            with self.cached_session() as first:
                v.initializer.run()
            with self.test_session(use_gpu=True) as second:
                seen.append((first is second, v.eval(), self.evaluate({"next": v + 1})))

        def test_fresh(self):
            with self.session(graph=tf.Graph(), config=tf.ConfigProto(device_count={"CPU": 2})) as sess:
                seen.append(tf.constant(1, name="c").eval())
            seen.append(
                (
                    casekit.raises(sess.run, "c:0"),
                    os.path.isdir(self.get_temp_dir()),
                    tf.global_variables(),
                )
            )

    return outcomes(Sessions), seen


def case_test_case_assertions_pass_and_fail():
    test, half = tf.test.TestCase(), np.float16([1.0])
    test.assertAllClose({"a": [1.0, 2.0]}, {"a": np.array([1.0, 2.0000001])})
    test.assertAllCloseAccordingToType(half, [1.0004])
    test.assertAllEqual(tf.constant([[1, 2]]), [[1, 2]])
    test.assertShapeEqual(np.zeros((2, 3)), tf.ones([2, 3]))
    test.assertProtoEquals("dim { size: 2 }", tf.TensorShape([2]).as_proto())
    with test.assertRaisesOpError("my own message"), tf.Session():
        tf.Assert(False, ["my own message"]).run()
    return [
        casekit.raises(test.assertAllClose, [1.0], [1.001]),
        casekit.raises(test.assertAllEqual, [1, 1], [[1, 1]]),
        casekit.raises(test.assertNear, 1.0, 1.2, 0.1),
        casekit.raises(test.assertProtoEquals, "dim { size: 3 }", tf.TensorShape([2]).as_proto()),
    ]


def case_compute_gradient_error():
    x = tf.constant(data(2, 2), tf.float64)
    with tf.Session():
        right = tf.test.compute_gradient_error(x, [2, 2], tf.tanh(tf.matmul(x, x)), [2, 2])
        wrong = tf.test.compute_gradient_error(x, [2, 2], x + tf.stop_gradient(x), [2, 2])
    return bool(right < 1e-4), round(float(wrong), 4)


def case_run_in_graph_and_eager_modes():
    from tensorflow.python.framework import test_util

    seen = []

    class Both(tf.test.TestCase):
        @test_util.run_in_graph_and_eager_modes
        def test_counts(self):
            v = tf.Variable(1.0, use_resource=True)
            self.evaluate(tf.global_variables_initializer())
            self.evaluate(v.assign_add(2.0))
            seen.append((tf.executing_eagerly(), self.evaluate([v, (v * 2,)])))

        @test_util.run_in_graph_and_eager_modes()
        def test_fails_only_when_eager(self):
            self.assertFalse(tf.executing_eagerly())

    return outcomes(Both), seen, tf.executing_eagerly()


def case_eager_mode_and_graph_mode_nest():
    from tensorflow.python.eager import context

    seen = [context.executing_eagerly()]
    with context.eager_mode():
        value = tf.constant([1.0, 2.0]) * 3
        with context.graph_mode(), tf.Graph().as_default(), tf.Session() as sess:
            seen += [context.executing_eagerly(), sess.run(tf.reduce_sum(value.numpy()))]
        seen += [context.executing_eagerly(), casekit.raises(tf.placeholder, tf.float32)]
    return (
        seen,
        value.numpy(),
        context.executing_eagerly(),
        len(tf.get_default_graph().get_operations()),
    )


def case_eager_and_graph_gradients_agree_on_mixed_sparse_use():
    from tensorflow.python.eager import backprop, context

    def energy(table):
        return tf.reduce_sum(tf.gather(table, [2, 0, 2]) ** 2) * tf.reduce_mean(table)

    with context.eager_mode():
        eager = tf.convert_to_tensor(
            backprop.gradients_function(energy, [0])(tf.constant(data(3, 2)))[0]
        ).numpy()
    table = tf.constant(data(3, 2))
    return eager, tf.Session().run(tf.convert_to_tensor(tf.gradients(energy(table), table)[0]))


def case_contrib_eager_training_with_defun():
    from tensorflow.python.eager import context

    tfe = tf.contrib.eager
    with context.eager_mode():
        w, optimizer = tfe.Variable([1.0, 2.0]), tf.train.AdagradOptimizer(0.5)
        loss = tfe.defun(lambda x: tf.reduce_sum((w * x - 1.0) ** 2))
        for x in tfe.Iterator(tf.data.Dataset.from_tensor_slices(data(3, 2))):
            optimizer.apply_gradients(tfe.implicit_gradients(loss)(x))
        return w.numpy()


def case_deleting_an_eager_variable_destroys_its_resource():
    from tensorflow.python.eager import context
    from tensorflow.python.ops import resource_variable_ops

    with context.eager_mode():
        kept, dropped = [resource_variable_ops.ResourceVariable(1.0, name="same") for _ in range(2)]
        handles = kept.handle, dropped.handle
        del dropped
        gc.collect()
        alive = [resource_variable_ops.var_is_initialized_op(handle).numpy() for handle in handles]
        return alive, casekit.raises(
            resource_variable_ops.destroy_resource_op, handles[1], ignore_lookup_error=False
        )
