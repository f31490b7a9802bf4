"""Records the signatures of TensorFlow's ops in data/tf1/ops.pb.gz. Run it with TensorFlow 1.15's Python."""

import gzip
import importlib
import os

from tensorflow.core.framework import op_def_pb2
from tensorflow.python.framework import op_def_registry

found = dict(op_def_registry.get_registered_ops())
# Contrib's ops are registered when it is imported. Of those, only the forest's have kernels in tfcompat.
for family in ("model", "stats", "tensor_forest"):
    module = importlib.import_module(f"tensorflow.contrib.tensor_forest.python.ops.gen_{family}_ops")
    found.update(
        {name: op for name, op in op_def_registry.get_registered_ops().items() if hasattr(module, name)}
    )
ops = op_def_pb2.OpList(op=[op for _, op in sorted(found.items())])
for op in ops.op:
    if op.HasField("deprecation"):
        op.deprecation.ClearField("explanation")
    for attr in op.attr:
        attr.ClearField("allowed_values")
path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "data", "tf1", "ops.pb.gz")
with gzip.GzipFile(path, "wb", mtime=0) as file:
    file.write(ops.SerializeToString())
