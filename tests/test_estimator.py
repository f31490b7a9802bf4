"""What Estimators refuse, and properties of their input."""

import os
import pickle

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tfcompat.builders import array
from tfcompat.framework import errors
from tfcompat.framework.graph import get_default_graph
from tfcompat.toolkits.contrib import tpu
from tfcompat.toolkits.contrib.learn.text import VocabularyProcessor
from tfcompat.toolkits.estimator.config import RunConfig
from tfcompat.toolkits.estimator.estimator import Estimator
from tfcompat.toolkits.estimator.inputs import numpy_input_fn, row_batches
from tfcompat.toolkits.estimator.receivers import ServingInputReceiver
from tfcompat.toolkits.estimator.spec import EstimatorSpec


def test_remote_devices_are_refused_by_name(monkeypatch):
    with pytest.raises(ValueError, match="train_distribute must be a"):
        RunConfig(train_distribute="mirrored")
    with pytest.raises(NotImplementedError, match="remote TPU"):
        tpu.RunConfig(master="worker")
    monkeypatch.setenv("TF_CONFIG", '{"cluster": {"chief": ["a"], "ps": ["b"]}}')
    with pytest.raises(NotImplementedError, match="TF_CONFIG"):
        RunConfig()


def doubler(folder):
    return Estimator(lambda features, mode: EstimatorSpec(mode, features["x"] * 2), folder)


def test_predicting_leaves_the_callers_graph_the_default(tmp_path):
    before = get_default_graph()
    rows = doubler(tmp_path).predict(numpy_input_fn({"x": np.arange(3)}, batch_size=2, shuffle=False))
    assert next(rows) == 0
    assert get_default_graph() is before
    assert list(rows) == [2, 4]


def test_a_failed_export_leaves_nothing(tmp_path):
    def receiver():
        x = array.placeholder("float32", [None])
        return ServingInputReceiver({"x": x}, x)

    (tmp_path / "export").mkdir()
    with pytest.raises(ValueError):
        doubler(tmp_path).export_saved_model(tmp_path / "export", receiver, checkpoint_path="missing")
    assert os.listdir(tmp_path / "export") == []


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 9), st.integers(1, 12), st.integers(1, 4))
def test_each_epoch_holds_each_row_once(count, batch_size, epochs):
    batches = list(row_batches(count, batch_size, epochs, np.random.default_rng(0)))
    rows = np.concatenate([np.arange(0), *batches]).reshape(epochs, count)
    assert all(len(batch) == batch_size for batch in batches[:-1])
    assert (np.sort(rows) == np.arange(count)).all()


def split_at_commas(documents):
    return (document.split(",") for document in documents)


def test_a_saved_vocabulary_keeps_the_users_tokenizer(tmp_path):
    VocabularyProcessor(3, tokenizer_fn=split_at_commas).fit(["a b,c"]).save(tmp_path / "é v")
    assert next(VocabularyProcessor.restore(tmp_path / "é v").transform(["c,a b"])).tolist() == [2, 1, 0]


def test_loading_a_vocabulary_calls_nothing_in_it(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for data in pickle.dumps(MakesAFolder()), pickle.dumps([1]), b"", b"text":
        (tmp_path / "file").write_bytes(data)
        with pytest.raises(errors.DataLossError, match="not a saved vocabulary"):
            VocabularyProcessor.restore(tmp_path / "file")
    assert not (tmp_path / "made").exists()


def test_tpu_calls_run_on_one_core_and_refuse_more():
    with tf.Graph().as_default(), tf.Session() as sess:
        count = tf.Variable(0, use_resource=True)
        sess.run([count.initializer, tf.tpu.initialize_system()])
        assert sess.run(tf.tpu.rewrite(lambda x: (x + 1, count.assign_add(1).op), [1.0])) == [2.0]
        assert sess.run(tf.tpu.replicate(lambda x: {"a": -x}, [[3]])) == [{"a": -3}]
        sess.run(tf.tpu.batch_parallel(lambda: tf.contrib.tpu.repeat(3, lambda: count.assign_add(2).op)))
        sess.run(tf.contrib.tpu.while_loop(lambda: count < 9, lambda: count.assign_add(1).op))
        assert sess.run([count, tf.contrib.tpu.repeat(3, lambda x: 2 * x, [1.0])]) == [9, [8.0]]
        assert sess.run(tf.contrib.nccl.all_sum([tf.constant(1.0), tf.constant(2.0)])) == [3.0, 3.0]
        with pytest.raises(NotImplementedError, match="8 cores"):
            tf.tpu.shard(lambda: 1, num_shards=8)
