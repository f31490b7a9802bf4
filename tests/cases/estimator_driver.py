"""Estimators with a model function of the user's."""

import glob
import os

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
E = tf.estimator
X = np.float32([[1, 2], [0, -1], [3, 1], [-2, 0.5], [1, 1]])
Y = np.float32([1, 0, 2, -1, 0.5])


def dataset(params=None):
    return tf.data.Dataset.from_tensor_slices(({"x": X}, Y)).batch((params or {}).get("batch_size", 2))


def forever(params=None):
    return dataset(params).repeat()


def model_fn(features, labels, mode, params):
    guess = tf.layers.dense(features["x"], 1)[:, 0]
    if mode == E.ModeKeys.PREDICT:
        outputs = {"only": E.export.PredictOutput({"guess": guess})}
        return E.EstimatorSpec(mode, {"guess": guess, "x": features["x"]}, export_outputs=outputs)
    loss = tf.losses.mean_squared_error(labels, guess)
    optimizer = tf.train.GradientDescentOptimizer(params.get("rate", 0.05))
    train = optimizer.minimize(loss, tf.train.get_global_step())
    return E.EstimatorSpec(mode, guess, loss, train, {"error": tf.metrics.mean_absolute_error(labels, guess)})


def make(folder="model", rate=0.05, warm=None, **config):
    folder = os.path.abspath(folder)  # Event writers are cached by path, and each case has its own folder.
    return E.Estimator(model_fn, folder, E.RunConfig(tf_random_seed=3, **config), {"rate": rate}, warm)


def receiver():
    x = tf.placeholder(tf.float32, [None, 2])
    return E.export.ServingInputReceiver({"x": x}, x, {"other": {"y": x}})


def case_seeded_training_gives_the_same_numbers():
    model = make().train(dataset).train(forever, steps=2)
    more = E.add_metrics(model, lambda predictions: {"mean": tf.metrics.mean(predictions)})
    return more.evaluate(dataset, steps=2), list(model.predict(dataset)), model.get_variable_names()


def case_numpy_input_runs_across_epochs():
    feed = E.inputs.numpy_input_fn({"x": X}, Y, batch_size=3, num_epochs=2, shuffle=False)
    model = make().train(feed)
    batches = [batch["x"] for batch in model.predict(feed, yield_single_examples=False)]
    endless = E.inputs.numpy_input_fn(X, {"s": np.array(list("abcde"))}, 4, None, shuffle=True)()
    return batches, model.evaluate(feed), endless[0].shape.as_list(), endless[1]["s"].dtype.name


def case_exporters_and_warm_start_from_an_export():
    exporters = [
        E.LatestExporter("latest", receiver, exports_to_keep=1),
        E.FinalExporter("final", receiver),
        E.BestExporter("best", receiver),
    ]
    evaluation = E.EvalSpec(dataset, exporters=exporters, throttle_secs=0)
    model = make(save_checkpoints_steps=2)
    metrics, folders = E.train_and_evaluate(model, E.TrainSpec(forever, 6), evaluation)
    with tf.Session() as sess:
        signatures = tf.saved_model.loader.load(sess, ["serve"], folders[1]).signature_def
    return (
        metrics,
        [len(glob.glob("model/export/%s/*" % exporter.name)) for exporter in exporters],
        {key: (sorted(value.inputs), sorted(value.outputs)) for key, value in signatures.items()},
        make("second", warm=folders[1].decode()).evaluate(dataset),
        E.train_and_evaluate(model, E.TrainSpec(forever, 6), evaluation),
    )


def case_early_stopping():
    model = make(rate=0.0, save_checkpoints_steps=2)
    hook = E.experimental.stop_if_no_decrease_hook(model, "loss", 2, run_every_secs=None, run_every_steps=1)
    training = E.TrainSpec(forever, 50, [hook])
    return E.train_and_evaluate(model, training, E.EvalSpec(dataset, throttle_secs=0))[0]


def case_divergence_keeps_the_checkpoint():
    before = make().train(dataset).get_variable_value("dense/kernel")
    error = raises(make(rate=1e30).train, forever, steps=20)
    return error, before, make().get_variable_value("dense/kernel")


def case_run_config():
    def periods(config):
        return config.save_checkpoints_steps, config.save_checkpoints_secs

    plain = E.RunConfig()
    configs = [plain, plain.replace(save_checkpoints_steps=3), E.RunConfig(save_checkpoints_secs=None)]
    return [periods(config) for config in configs], plain.is_chief, plain.task_type, plain.num_worker_replicas


def case_bad_arguments():
    outside = tf.constant(1.0)
    return [
        raises(E.RunConfig, save_checkpoints_steps=1, save_checkpoints_secs=1),
        raises(E.RunConfig, keep_checkpoint_max=-1),
        raises(E.RunConfig().replace, master="x"),
        raises(E.Estimator, model_fn, "a", E.RunConfig("b")),
        raises(make().get_variable_names),
        raises(make().export_saved_model, "export", receiver),
        raises(make().train, dataset, steps=0),
        raises(make().train, dataset, hooks=[1]),
        raises(make().train, lambda: (1, 2, 3)),
        raises(next, make().predict(dataset, predict_keys=["none"])),
        raises(
            E.Estimator(lambda features, labels, mode: E.EstimatorSpec(mode, loss=outside)).evaluate, dataset
        ),
        raises(E.EstimatorSpec, "eval", loss=outside, eval_metric_ops={"a": outside}),
        raises(E.EstimatorSpec, "infer", {"a": 1}),
        raises(E.inputs.numpy_input_fn, X),
        raises(E.inputs.numpy_input_fn(X, Y[:2], shuffle=False)),
        raises(E.EvalSpec, dataset, exporters=[E.FinalExporter("a", receiver)] * 2),
        raises(E.TrainSpec, None),
    ]


def case_tpu_estimator_params_and_host_call():
    tpu, seen, calls = tf.contrib.tpu, [], []

    def tpu_model_fn(features, labels, mode, params):
        seen.append(dict(params))
        spec = model_fn(features, labels, mode, params)
        host_call = (lambda x: tf.py_func(lambda x: calls.append(x.shape), [x], []), [features["x"]])
        host_call = host_call if mode == "train" else None
        return tpu.TPUEstimatorSpec(mode, spec.predictions, spec.loss, spec.train_op, host_call=host_call)

    config = tpu.RunConfig(model_dir=os.path.abspath("model"), tf_random_seed=1)
    model = tpu.TPUEstimator(tpu_model_fn, None, config, {}, False, 3, None, 4, export_to_tpu=False)
    metrics = model.train(dataset, steps=2).evaluate(dataset)
    model.export_saved_model("export", receiver)
    return metrics, seen, calls, tuple(config.tpu_config), raises(model.train, lambda: dataset())
