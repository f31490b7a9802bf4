"""Names from before TensorFlow 1.0, the orders that are refused, and the parts that are left out."""

import operator

import numpy as np
import pytest

import tfcompat as tf


@pytest.fixture(autouse=True)
def _graph():
    with tf.Graph().as_default():
        yield


def test_old_names_give_what_the_new_ones_do(tmp_path):
    x = tf.constant([[[4.0, 0.0], [0.0, 9.0]]])
    found = tf.Session().run(
        [tf.batch_cholesky(x), tf.batch_matrix_diag_part(x), tf.concat_v2([[1], [2]], 0)]
    )
    assert [each.tolist() for each in found] == [[[[2, 0], [0, 3]]], [[4, 9]], [1, 2]]
    outputs, _ = tf.nn.rnn(tf.nn.rnn_cell.GRUCell(3), [x[0], x[0]], dtype=tf.float32)
    assert [each.shape.as_list() for each in outputs] == [[2, 3], [2, 3]]
    tf.scalar_summary("loss", 2.0)
    with tf.train.SummaryWriter(tmp_path) as writer:
        writer.add_summary(tf.Session().run(tf.merge_all_summaries()), 7)
    (event,) = [e for e in tf.train.summary_iterator(str(next(tmp_path.iterdir()))) if e.step == 7]
    assert event.summary.value[0].tag == "loss"


def test_old_seq2seq_gives_its_loss_function_the_logits_first():
    def loss(inputs, labels):
        return tf.nn.sparse_softmax_cross_entropy_with_logits(logits=inputs, labels=labels)

    given = [tf.constant([[1.0, 2.0]])], [tf.constant([0])], [tf.constant([1.0])]
    old = tf.nn.seq2seq.sequence_loss(*given, softmax_loss_function=loss)
    assert tf.Session().run(old) == pytest.approx(np.log(1 + np.e))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, ids: tf.reverse(x, [True, False]),
        lambda x, ids: tf.reverse(x, np.array([True, False])),
        lambda x, ids: tf.reverse(x, tf.constant([True, False])),
        lambda x, ids: tf.nn.nce_loss(tf.ones([5, 1]), tf.ones([5]), x, ids, 2, 5),
        lambda x, ids: tf.nn.sampled_softmax_loss(tf.ones([5, 1]), tf.ones([5]), x, ids, 2, 5),
        lambda x, ids: tf.zeros_initializer([2]),
        lambda x, ids: tf.ones_initializer(x.shape),
    ],
)
def test_old_orders_are_refused(call):
    with pytest.raises(TypeError, match=r"(?s)TensorFlow 1\.0.*test_old_spellings\.py"):
        call(tf.ones([2, 1]), tf.ones([2, 1], tf.int64))


@pytest.mark.parametrize(
    ("path", "subject"),
    [
        ("lite", "TensorFlow Lite"),
        ("contrib.lite", "TensorFlow Lite"),
        ("contrib.tensorrt", "TensorRT"),
        ("python.debug.LocalCLIDebugWrapperSession", "the TensorFlow debugger"),
        ("load_op_library", "custom C\\+\\+ ops"),
        ("compat.v2.load_library", "custom C\\+\\+ ops"),
    ],
)
def test_what_is_left_out_says_so(path, subject):
    words = rf"(?s)leaves out {subject}.*test_old_spellings\.py"
    with pytest.raises(AttributeError, match=words):
        operator.attrgetter(path)(tf)
    with pytest.raises(ImportError, match=words):
        __import__(f"tfcompat.{path}")
