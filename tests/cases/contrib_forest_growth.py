"""contrib.tensor_forest. With a seed and one thread, TensorFlow grows the same trees every time."""

import os

import casekit
import numpy as np
import tensorflow as tf
from casekit import raises
from tensorflow.contrib.tensor_forest.client import random_forest
from tensorflow.contrib.tensor_forest.python import tensor_forest
from tensorflow.python.ops import resource_variable_ops, resources

REFERENCE = "tf1"
ONE_THREAD = tf.ConfigProto(intra_op_parallelism_threads=1)
FORESTS = {
    "classes": {},
    "sparse_leaves": {"model_name": "all_sparse", "split_name": "less"},
    "regression": {"regression": True, "num_classes": 2},
    "weights": {"weighted": True},
    "weighted_regression": {"regression": True, "num_classes": 1, "weighted": True},
    "bagging": {"bagging_fraction": 0.7},
    "small": {"max_nodes": 2},
    "categories": {"categories": True},
    "by_depth": {
        "split_after_samples": "linear {slope: 4.5 y_intercept: 3 min_val: 5 max_val: 12}",
        "num_splits_to_consider": "exponential {bias: 1 base: 2 multiplier: 1.5 depth_multiplier: 0.5}",
    },
    "by_threshold": {"split_after_samples": "threshold {on_value: 20 off_value: 6 threshold: 2}"},
}


def hparams(**changes):
    settings = dict(num_classes=3, num_features=3, num_trees=2, max_nodes=99, base_random_seed=5)
    settings.update(split_after_samples=8, num_splits_to_consider=4)
    return tensor_forest.ForestHParams(**dict(settings, **changes)).fill()


def examples(params, seed, count=16):
    state = np.random.RandomState(seed)
    x = np.float32(state.randint(0, 12, (count, 3)))
    if params.regression:
        y = np.float32(x[:, : params.num_classes] + state.rand(count, params.num_classes))
    else:
        y = np.int32(x[:, 0] + x[:, 1] + state.randint(0, 4, count)) // 6 % params.num_classes
    return x, y, np.float32(state.randint(1, 9, count) / 4)


class Forest:
    def __init__(self, weighted=False, categories=False, **changes):
        self.params = hparams(**changes)
        self.inputs = x, y, w = [tf.placeholder(tf.float32, shape) for shape in ([None, 3], None, None)]
        if categories:
            x = {"b": x[:, :1], "a": tf.to_int32(x[:, 1:2] / 4), "c": tf.as_string(tf.to_int32(x[:, 2:] / 6))}
        self.graphs = tensor_forest.RandomForestGraphs(self.params)
        self.step = self.graphs.training_graph(x, y, input_weights=w if weighted else None)
        shares, _, variance = self.graphs.inference_graph(x)
        self.results = [shares, variance, self.graphs.training_loss(x, y)]
        self.session = tf.Session(config=ONE_THREAD)

    def start(self):
        shared = resources.initialize_resources(resources.shared_resources())
        self.session.run([shared, tf.global_variables_initializer()])
        return self

    def train(self, seeds):
        for seed in seeds:
            self.session.run(self.step, dict(zip(self.inputs, examples(self.params, seed))))
        return self.session.run(self.results, {self.inputs[0]: examples(self.params, 99, 4)[0]})


def case_growth():
    found = {}
    for name, changes in FORESTS.items():
        with tf.Graph().as_default():
            forest = Forest(num_trees=1 if changes else 2, **changes).start()
            found[name] = forest.train(range(8)), forest.session.run(forest.graphs.feature_importances())
    return found


def case_hparams_and_names():
    params = tensor_forest.ForestHParams(num_classes=3, num_features=200, num_trees=1, regression=True).fill()
    filled = dict(params.values())
    graphs = tensor_forest.RandomForestGraphs(params)
    return (
        filled,
        tensor_forest.build_params_proto(params).SerializeToString(),
        [x.name for x in graphs.get_all_resource_handles() + tf.global_variables()],
    )


def case_paths():
    forest = Forest(inference_tree_paths=True, regression=True, num_classes=1, max_nodes=2).start()
    forest.train(range(2))
    return forest.session.run(forest.graphs.inference_graph(tf.constant([[0.0, 0, 0], [9, 9, 9]]))[1])


def case_a_restored_forest_goes_on_growing():
    found = []
    for changes in [{}, {"checkpoint_stats": True, "regression": True}]:
        with tf.Graph().as_default():
            forest, saver = Forest(num_trees=1, **changes).start(), tf.train.Saver()
            forest.train(range(3))
            path = saver.save(forest.session, "./forest", write_meta_graph=False)
            forest.session = tf.Session(config=ONE_THREAD)
            saver.restore(forest.session, path)
            found += [forest.train([]), forest.train(range(3, 6))]
    return found, sorted(tf.train.list_variables(path))


def case_a_forest_that_tensorflow_saved():
    forest = Forest(categories=True, checkpoint_stats=True)
    tf.train.Saver().restore(forest.session, os.path.join(casekit.DATA, "tf1", "forest", "model"))
    return forest.train([]), forest.train(range(3, 6))


def case_destroying_frees_the_trees():
    forest = Forest()
    before = raises(forest.train, [])
    forest.start().train(range(2))
    handles = forest.graphs.get_all_resource_handles()
    forest.session.run([resource_variable_ops.destroy_resource_op(handle) for handle in handles])
    lacking = forest.session.run(resources.report_uninitialized_resources())
    return before, lacking, raises(forest.train, []), forest.start().train([])


def estimated(kind, weight_column="w", **changes):
    params = hparams(**changes)
    x, y, w = examples(params, 0, 24)
    model = kind(
        params,
        config=(tf.contrib.learn if hasattr(kind, "fit") else tf.estimator).RunConfig(
            session_config=ONE_THREAD
        ),
        weight_column=weight_column,
        keys_column="k",
        early_stopping_rounds=2,
    )

    def input_fn():
        weights = {weight_column: tf.constant(w)} if weight_column else {}
        return dict(weights, x=tf.constant(x), k=tf.range(24)), tf.constant(y)

    (getattr(model, "fit", None) or model.train)(input_fn=input_fn, steps=4)
    first = next(model.predict(input_fn=lambda: input_fn()[0]))
    return model.evaluate(input_fn=input_fn, steps=1), first, model.get_variable_names()


def case_estimator_of_two_classes():
    return estimated(random_forest.TensorForestEstimator, None, num_classes=2)


def case_estimator_of_a_number():
    return estimated(random_forest.TensorForestEstimator, num_classes=1, regression=True, num_trees=1)


def case_core_estimator():
    return estimated(random_forest.CoreTensorForestEstimator)


def case_estimator_of_arrays_stops_early():
    params = hparams(split_after_samples=1000, num_trees=1)
    x, y, _ = examples(params, 0)
    model = random_forest.TensorForestEstimator(params, early_stopping_rounds=3).fit(x=x, y=y)
    return model.get_variable_value("global_step"), model.predict(x=x[:2], as_iterable=False)
