"""What the recorded cases of contrib.tensor_forest cannot show: bad input, and properties of any forest."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfcompat as tf
from tfcompat.framework import protos
from tfcompat.ops.forest.growth import Growth
from tfcompat.ops.forest.trees import Tree

forests, resources = tf.contrib.tensor_forest.tensor_forest, tf.python.ops.resources
X = np.float32(np.random.RandomState(0).rand(40, 4))
Y = np.float32(X[:, 0] > 0.5)


def hparams(**changes):
    sizes = {"num_classes": 2, "num_features": 4, "num_trees": 2, "split_after_samples": 5}
    return forests.ForestHParams(**sizes, base_random_seed=1, checkpoint_stats=True, **changes).fill()


@pytest.fixture
def session():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


def saved(session):
    return session.run([each.specs[0].tensor for each in tf.get_collection(tf.GraphKeys.SAVEABLE_OBJECTS)])


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        (X, Y + 1, "label 2 is not in"),
        (X, Y * np.nan, "label nan is not in"),
        (X, Y[:-1], "must have shape"),
    ],
)
def test_a_bad_batch_changes_nothing(session, x, y, words):
    data, labels = tf.placeholder(tf.float32, [None, 4]), tf.placeholder(tf.float32)
    forest = forests.RandomForestGraphs(hparams())
    step = forest.training_graph(data, labels)
    session.run(resources.initialize_resources(resources.shared_resources()))
    session.run(step, {data: X, labels: Y})
    before = saved(session)
    with pytest.raises(tf.errors.InvalidArgumentError, match=words):
        session.run(step, {data: x, labels: y})
    assert saved(session) == before


def test_bagged_features_and_trees_given_as_configs(session):
    params = hparams(feature_bagging_fraction=0.5)
    params.bagged_features = [[3, 0], [0, 1]]
    forest = forests.RandomForestGraphs(params)
    step = forest.training_graph(X, Y)
    session.run(resources.initialize_resources(resources.shared_resources()))
    for _ in range(5):
        session.run(step)
    shares = session.run(forest.inference_graph(X)[0])
    assert np.mean(shares.argmax(1) == Y) > 0.9
    with tf.variable_scope("copy"):
        copy = forests.RandomForestGraphs(params, tree_configs=saved(session)[1::2], training=False)
    session.run(resources.initialize_resources(resources.shared_resources()))
    assert session.run(copy.inference_graph(X)[0]).tolist() == shares.tolist()


@pytest.mark.parametrize(
    "name", ["collate_examples", "initialize_average_splits", "use_running_stats_method"]
)
def test_refused_settings(session, name):
    with pytest.raises(NotImplementedError, match=rf"(?s){name}.*test_forest\.py"):
        forests.RandomForestGraphs(hparams(**{name: True}))


def test_a_tree_with_a_cycle_is_refused(session):
    cycle = protos.Model(decision_tree={"nodes": [{"binary_node": {}}]}).SerializeToString()
    forests.RandomForestGraphs(hparams(), tree_configs=[cycle, b"junk"])
    for resource in resources.shared_resources()[1::2]:
        with pytest.raises(tf.errors.InvalidArgumentError, match="Unable to parse"):
            session.run(resource.create)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 1000), st.booleans(), st.sampled_from(["all_dense", "all_sparse"]), st.integers(1, 6))
def test_growth_does_not_depend_on_a_save_between_steps(seed, regression, model_name, candidates):
    params = hparams(regression=regression, model_name=model_name, num_splits_to_consider=candidates)
    proto = forests.build_params_proto(params)

    def grown(saves):
        tree, growth, state = Tree(proto), Growth(proto), np.random.RandomState(seed)
        for step in range(4):
            x = np.float32(state.randint(0, 5, (15, 4)))
            y = x[:, :2] if regression else np.int64(x[:, 0] > 2)
            for node in growth.add(tree.levels(x)[-1], x, y, np.ones(15, np.float32), x[0] > 2, seed + step):
                if best := growth.best(node):
                    growth.hand_down(node, tree.divide(node, *best))
            if saves:
                tree = Tree.from_bytes(proto, tree.to_bytes())
                growth = Growth.from_bytes(proto, growth.to_bytes())
        assert set(growth.slots) == set(np.flatnonzero(tree.children[:, 0] < 0))
        return tree.to_bytes(), growth.to_bytes()

    assert grown(True) == grown(False)
