"""Protocol buffers: their bytes, their text and the tensors in them."""

import pickle

import numpy as np
import tensorflow as tf
from casekit import raises
from google.protobuf import text_format
from tensorflow.core.framework import types_pb2
from tensorflow.core.protobuf import rewriter_config_pb2, saver_pb2
from tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

REFERENCE = "tf1"


def wire(message):
    return message.SerializeToString().hex()


def case_config():
    config = tf.ConfigProto(device_count={"GPU": 0}, allow_soft_placement=True)
    config.gpu_options.per_process_gpu_memory_fraction = 0.5
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    config.graph_options.rewrite_options.layout_optimizer = rewriter_config_pb2.RewriterConfig.OFF
    return wire(config), str(config), wire(tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE))


def case_enums():
    return types_pb2.DT_HALF, types_pb2.DataType.Name(101), saver_pb2.SaverDef.V2, tf.SessionLog.CHECKPOINT


def case_example_and_event():
    feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[1, -2]))
    example = tf.train.Example(features=tf.train.Features(feature={"a": feature}))
    value = tf.Summary.Value(tag="loss", simple_value=0.25)
    event = tf.Event(step=3, summary=tf.Summary(value=[value]))
    return [wire(pickle.loads(pickle.dumps(each))) for each in (example, event)], feature.WhichOneof("kind")


def case_text_files():
    graph = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } } versions { producer: 26 }'
    state = (
        'model_checkpoint_path: "m-1" all_model_checkpoint_paths: "m-1" all_model_checkpoint_timestamps: 1.5'
    )
    return wire(text_format.Parse(graph, tf.GraphDef())), wire(text_format.Parse(state, CheckpointState()))


def case_tensor_proto_of_each_dtype():
    names = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128"
    return {name: [wire(tf.make_tensor_proto(v, name)) for v in (3, [1, 2], [])] for name in names.split()}


def case_tensor_proto_infers():
    values = [
        1,
        2**40,
        1.5,
        [1, 2.5],
        1j,
        [True, False],
        "é",
        [b"a\0", "b"],
        [[], []],
        np.float64(1),
        np.eye(2).T,
    ]
    return [wire(tf.make_tensor_proto(value)) for value in values], wire(
        tf.make_tensor_proto([(1,), (2,)], tf.qint8)
    )


def case_tensor_proto_fills_its_shape():
    return [
        tf.make_ndarray(tf.make_tensor_proto(v, shape=[2, 2]))
        for v in (7, [1.0, 2.0], [], ["a"], [1, 2, 3, 4])
    ]


def case_tensor_proto_refuses():
    make = tf.make_tensor_proto
    return [
        [raises(make, *pair) for pair in [(1.5, tf.int32), (1, tf.bool), (1, tf.string), ("a", tf.float32)]],
        [raises(make, value) for value in (None, [None], [1, "a"], [[1], [1, 2]], {})],
        raises(make, [1, 2], shape=[1]),
        raises(make, [1, 2], shape=[1, 2], verify_shape=True),
        raises(make, [1, 2], shape=[2, 2], allow_broadcast=True),
    ]
