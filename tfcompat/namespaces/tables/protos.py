"""Protocol buffers: the public classes and every `_pb2` module."""

from tfcompat.namespaces.table import computed, export

computed(
    """core.example.*_pb2 core.framework.*_pb2 core.lib.core.*_pb2 core.protobuf.*_pb2 core.util.*_pb2
    python.framework.*_pb2 python.training.*_pb2""",
    "framework.protos:module_at",
)

export(
    "framework.protos",
    """AttrValue ConfigProto Event GPUOptions GraphDef GraphOptions HistogramProto LogMessage MetaGraphDef
    NameAttrList NodeDef OptimizerOptions RunMetadata RunOptions SessionLog Summary SummaryMetadata
    TensorInfo""",
    to="tf",
    api=1,
)
export(
    "framework.protos", "Event SessionLog Summary SummaryDescription TaggedRunMetadata", to="summary", api=1
)
export(
    "framework.protos",
    """BytesList ClusterDef Example Feature FeatureList FeatureLists Features FloatList Int64List JobDef
    SequenceExample ServerDef""",
    to="train",
)
export("framework.protos", "SaverDef", to="train", api=1)

export("framework.tensor_protos", "make_ndarray make_tensor_proto", to="tf")
export("framework.tensor_protos", "make_ndarray make_tensor_proto", to="contrib.util", api=1)
export(
    "framework.tensor_protos", "MakeNdarray=make_ndarray make_tensor_proto", to="python.framework.tensor_util"
)
