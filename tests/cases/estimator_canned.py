"""Canned estimators. Those with random weights start from a checkpoint, so that their numbers compare."""

import os

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
E, fc = tf.estimator, tf.feature_column
FEATURES = {
    "x": np.float32([[1, 2], [0, -1], [3, 1], [-2, 0.5]]),
    "id": np.int64([0, 2, 2, 1]),
    "w": np.float32([1, 2, 0.5, 1]),
}
X, ID = fc.numeric_column("x", 2), fc.categorical_column_with_identity("id", 4)


def feed(labels):
    return lambda: tf.data.Dataset.from_tensors((FEATURES, labels)).repeat(3)


def checkpoint(shapes):
    for name, shape in shapes.items():
        tf.Variable(np.cos(np.arange(np.prod(shape), dtype=np.float32)).reshape(shape), name=name)
    with tf.Session() as sess:
        tf.global_variables_initializer().run()
        return E.WarmStartSettings(
            tf.train.Saver().save(sess, "start/model"), list(n + "(/part_0)?:" for n in shapes)
        )


def outcome(model, labels):
    model.train(feed(labels))
    values = {name: model.get_variable_value(name) for name in model.get_variable_names()}
    return model.evaluate(feed(labels), steps=1), next(model.predict(feed(labels))), values


def case_linear_classifier_with_weights_and_label_names():
    model = E.LinearClassifier([X, ID], os.path.abspath("model"), 2, "w", ["no", "yes"])
    found = outcome(model, ["yes", "no", "yes", "no"])
    receiver = E.export.build_parsing_serving_input_receiver_fn(fc.make_parse_example_spec([X, ID]))
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.extend([1, 2])
    with tf.Session() as sess:
        signatures = tf.saved_model.loader.load(
            sess, ["serve"], model.export_saved_model("export", receiver)
        ).signature_def
        served = {
            key: sess.run(
                {name: info.name for name, info in signature.outputs.items()},
                {info.name: [example.SerializeToString()] for info in signature.inputs.values()},
            )
            for key, signature in signatures.items()
        }
    return found, served


def case_dnn_classifier():
    start = {
        "dnn/input_from_feature_columns/input_layer/id_embedding/embedding_weights": [4, 2],
        "dnn/hiddenlayer_0/kernel": [4, 2],
        "dnn/logits/kernel": [2, 3],
    }
    columns = [X, fc.embedding_column(ID, 2)]
    options = {"warm_start_from": checkpoint(start), "batch_norm": True, "activation_fn": tf.tanh}
    return outcome(E.DNNClassifier([2], columns, os.path.abspath("model"), 3, **options), [0, 2, 1, 1])


def case_combined_regressor():
    model = E.DNNLinearCombinedRegressor(
        os.path.abspath("model"),
        [ID],
        dnn_feature_columns=[X],
        dnn_hidden_units=[2],
        label_dimension=2,
        weight_column="w",
        warm_start_from=checkpoint({"dnn/hiddenlayer_0/kernel": [2, 2], "dnn/logits/kernel": [2, 2]}),
        loss_reduction=tf.losses.Reduction.MEAN,
    )
    return outcome(model, FEATURES["x"] * 2)


def case_baseline_regressor():
    return outcome(E.BaselineRegressor(os.path.abspath("model"), optimizer="SGD"), [1, 2, 3, 4])


def case_bad_labels_and_arguments():
    return [
        raises(E.LinearClassifier([X], os.path.abspath("a"), 3).train, feed([0, 1, 2, 3])),
        raises(E.LinearClassifier([X], os.path.abspath("b"), 3).train, feed([0.0, 1, 2, 1])),
        raises(E.LinearRegressor([X], os.path.abspath("c")).train, feed(FEATURES["x"])),
        raises(E.LinearRegressor([X], os.path.abspath("d"), optimizer="Other").train, feed([0, 1, 2, 3])),
        raises(E.LinearClassifier, [X], n_classes=1),
        raises(E.DNNLinearCombinedClassifier),
    ]
