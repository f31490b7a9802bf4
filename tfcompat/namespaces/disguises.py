"""Keras 3 tells TensorFlow's tensors and datasets from other data by the names of their classes' modules."""

from __future__ import annotations

from tfcompat.namespaces import modules

# Each class is published in its module, so that pickle finds it there.
_HOMES = {
    "DatasetV2": "python.data.ops.dataset_ops",
    "RaggedTensor": "python.ops.ragged.ragged_tensor",
    "SparseTensor": "python.framework.sparse_tensor",
    "Tensor": "python.framework.ops",
}


def put_on() -> None:
    """Call it only once `tensorflow` is ours."""
    for name, path in _HOMES.items():
        getattr(modules.namespace(2, path), name).__module__ = f"tensorflow.{path}"
