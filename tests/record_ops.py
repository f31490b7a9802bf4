"""Records the signatures of TensorFlow's ops in data/tf1/ops.pb.gz. Run it with TensorFlow 1.15's Python."""

import gzip
import os

from tensorflow.core.framework import op_def_pb2
from tensorflow.python.framework import op_def_registry

ops = op_def_pb2.OpList(op=[op for _, op in sorted(op_def_registry.get_registered_ops().items())])
for op in ops.op:
    if op.HasField("deprecation"):
        op.deprecation.ClearField("explanation")
    for attr in op.attr:
        attr.ClearField("allowed_values")
path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "tf1", "ops.pb.gz")
with gzip.GzipFile(path, "wb", mtime=0) as file:
    file.write(ops.SerializeToString())
