"""Every way in which our ops differ from TensorFlow 1.15's, and how each is written to a GraphDef.

An op of ours becomes a call of a function that does the same with TensorFlow's ops. Where there is no such
function, the call fails when TensorFlow runs it, and the rest of the graph still serves.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfcompat.framework.dtypes import bool as boolean
from tfcompat.framework.dtypes import int32, string, uint8, variant
from tfcompat.framework.graph_defs import op_defs
from tfcompat.framework.graph_defs.nodes import Function
from tfcompat.framework.registry import OpDef

Attrs = dict[str, Any]
Expansion = Callable[..., list[str]]  # (function, attrs, *inputs) gives the outputs.
GROWS = "resize_if_index_out_of_bounds"


def check(f: Function, condition: str, message: str) -> str:
    """A control input that fails unless `condition` holds."""
    f.proto.signature.is_stateful = True
    return f.glue("Assert", [condition, f.constant(message, string)], T=(string,))[-1]


def _branch_value(f: Function, attrs: Attrs, value: str, taken: str) -> list[str]:
    checked = check(f, taken, "This value was made in a branch of tf.cond that was not taken.")
    return [f.add("Identity", value, checked, T=attrs["T"])]


def _with_room(f: Function, attrs: Attrs, items: str, index: str) -> str:
    if not attrs[GROWS]:
        return items
    needed = f.add("Add", index, f.constant(1), T=int32)
    return f.add(
        "TensorListResize", items, f.add("Maximum", f.add("TensorListLength", items), needed, T=int32)
    )


def _set_item(f: Function, attrs: Attrs, items: str, index: str, item: str) -> list[str]:
    items = _with_room(f, attrs, items, index)
    return [f.add("TensorListSetItem", items, index, item, element_dtype=attrs["element_dtype"])]


def _add_item(f: Function, attrs: Attrs, items: str, index: str, item: str) -> list[str]:
    dtype, items = attrs["element_dtype"], _with_room(f, attrs, items, index)
    old = f.add("TensorListGetItem", items, index, f.add("Shape", item, T=dtype), element_dtype=dtype)
    total = f.add("AddN", old, item, N=2, T=dtype)
    return [f.add("TensorListSetItem", items, index, total, element_dtype=dtype)]


def _rows(f: Function, value: str, indices: str, dtype: Any, index_type: Any = int32) -> str:
    return f.add("GatherV2", value, indices, f.constant(0), Tparams=dtype, Tindices=index_type, Taxis=int32)


def _scatter_add(f: Function, attrs: Attrs, items: str, rows: str, indices: str) -> list[str]:
    dtype = attrs["element_dtype"]
    shape = f.add(
        "Slice", f.add("Shape", rows, T=dtype), f.constant([1]), f.constant([-1]), T=int32, Index=int32
    )
    sums = f.add(
        "UnsortedSegmentSum", rows, indices, f.add("TensorListLength", items), T=dtype, Tindices=int32
    )
    old = f.add("TensorListGather", items, indices, shape, element_dtype=dtype)
    new = f.add("AddN", old, _rows(f, sums, indices, dtype), N=2, T=dtype)
    return [f.add("TensorListScatterIntoExistingList", items, new, indices, element_dtype=dtype)]


def _sum_repeated_rows(f: Function, attrs: Attrs, values: str, indices: str) -> list[str]:
    ids, places, _ = f.glue("Unique", [indices], T=attrs["Tindices"])
    count = f.add("Size", ids, T=attrs["Tindices"])
    return [f.add("UnsortedSegmentSum", values, places, count, T=attrs["T"], Tindices=int32), ids]


def _segment_sum_gradient(
    f: Function, attrs: Attrs, grad: str, ids: str, segments: str, size: str
) -> list[str]:
    rows = _rows(f, grad, segments, attrs["T"], attrs["Tsegmentids"])
    return [f.add("UnsortedSegmentSum", rows, ids, size, T=attrs["T"], Tindices=attrs["Tidx"])]


def _decode_image(f: Function, attrs: Attrs, contents: str) -> list[str]:
    """DecodePng also reads JPEG, but gives no frames of a GIF and cannot widen a JPEG."""
    if attrs["dtype"] is not uint8:
        return stub(f, "DecodeImage", [attrs["dtype"]])
    start = f.add("Substr", contents, f.constant(0), f.constant(3), T=int32)
    is_still = f.add("NotEqual", start, f.constant(b"GIF", string), T=string)
    checked = check(f, is_still, "This graph decodes a GIF only in tfcompat.")
    return [f.add("DecodePng", contents, checked, channels=attrs["channels"])]


# Ops that TensorFlow 1.15 lacks.
OUR_OPS: dict[str, Expansion | None] = {
    "BranchValue": _branch_value,
    "DecodeImage": _decode_image,
    "EagerValue": None,
    "DealDataset": None,
    "KernelGradient": None,
    "PyGeneratorDataset": None,
    "PackVariants": lambda f, attrs, *values: [f.add("Pack", *values, N=len(values), T=variant)],
    "RestartIterator": None,
    "StartedIterator": None,
    "SparseSegmentSumGrad": _segment_sum_gradient,
    "SumRepeatedRows": _sum_repeated_rows,
    "TensorListAdd": lambda f, attrs, x, y: [f.add("AddN", x, y, N=2, T=variant)],
    "TensorListAddItem": _add_item,
    "TensorListScatterAdd": _scatter_add,
    "TensorListZerosLike": lambda f, attrs, x: [f.add("ZerosLike", x, T=variant)],
    "WorkersBroadcast": None,
    "WorkersConcat": None,
    "WorkersSum": None,
}
# Ops that only the API of TensorFlow 2, or contrib, builds and registers. They are written as they are.
OPTIONAL_OPS = """
    SparseFeatureCross
    DisableCopyOnRead GatherTree ImageProjectiveTransformV3 MatrixDiagPartV3 MatrixDiagV3 MatrixSetDiagV3
    Ndtri RngReadAndSkip StatelessRandomGammaV2 StatelessRandomGetKeyCounter StatelessRandomNormalV2
    StatelessRandomUniformFullIntV2 StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessShuffle
    StatelessTruncatedNormalV2 TensorScatterMax TensorScatterMin
    BesselI0 BesselI1 BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Dawsn Eig
    Expint FresnelCos FresnelSin IsotonicRegression SobolSample Spence StatelessRandomBinomial
    StatelessRandomPoisson
    AssertCardinalityDataset DecodeWebP ExtractGlimpseV2 GetElementAtIndex RebatchDatasetV2 SparseCrossV2
    StatelessSampleDistortedBoundingBox
""".split()

# Attrs that 1.15 lacks are left out at their defaults. Any other value is written:
AS_IT_IS = "as it is"  # for TensorFlow 2, which has the attr;
PRIVATELY = "privately"  # as a private attr, since TensorFlow's op needs no telling;
NEVER = "never"  # not at all, since it is a Python object; or else through the expansion that is given.
_SEGMENT_OPS = """SparseSegmentSum SparseSegmentSumWithNumSegments SparseSegmentMean SparseSegmentMeanGrad
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNGrad
    SparseSegmentSqrtNWithNumSegments"""
_FOURIER_OPS = "RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D"
OUR_ATTRS: dict[str, dict[str, str | Expansion]] = {
    "AutoShardDataset": {"auto_shard_policy": AS_IT_IS},
    "CacheDataset": {"across_iterators": PRIVATELY},
    "ShuffleDataset": {"across_iterators": PRIVATELY},
    "DirectedInterleaveDataset": {"stop_on_empty_dataset": AS_IT_IS},
    "RandomDataset": {"rerandomize": PRIVATELY},
    "IgnoreErrorsDataset": {"log_warning": AS_IT_IS},
    "EagerPyFunc": {"function": NEVER},
    "PyFunc": {"function": NEVER},
    "PyFuncStateless": {"function": NEVER},
    "TensorListScatterIntoExistingList": {GROWS: PRIVATELY},
    "TensorListSetItem": {GROWS: _set_item},
    **{name: {"Tsegmentids": AS_IT_IS} for name in _SEGMENT_OPS.split()},
    **{name: {"Treal": AS_IT_IS, "Tcomplex": AS_IT_IS} for name in _FOURIER_OPS.split()},
}
# Outputs to which versions of TensorFlow give other static shapes. `_output_shapes` says nothing of them.
UNSURE_SHAPES: dict[str, tuple[int, ...]] = {
    **{f"FusedBatchNormGrad{version}": (3, 4) for version in ("", "V2", "V3")},
    "UniqueV2": (0, 1),
    "UniqueWithCountsV2": (0, 1),
}

# The GraphDef version in which TensorFlow retired each op. A graph that holds one claims the version before.
RETIRED = {
    "AudioSummary": 15,
    "BatchNormWithGlobalNormalization": 9,
    "MatrixExponential": 27,
    "RandomPoisson": 25,
    "TopK": 7,
    **{f"{kind}Reader": 26 for kind in ("FixedLengthRecord", "Identity", "TextLine", "TFRecord")},
}


def expansion_of(op_def: OpDef, attrs: Attrs) -> tuple[bool, Expansion | None]:
    """Whether an op with these attrs is written as a call, and what fills the function."""
    if op_def.name in OUR_OPS:
        return True, OUR_OPS[op_def.name]
    ours = OUR_ATTRS.get(op_def.name, {})
    for name, attr in op_def.attrs.items():
        how = ours.get(name)
        if how is None and attr.kind == "object" and not op_defs.is_function(op_def, name):
            return True, None
        if callable(how) and attrs[name] != attr.default:
            return True, how
    return False, None


def stub(f: Function, op_type: str, output_dtypes: list[Any]) -> list[str]:
    message = f"This {op_type} op can run only in tfcompat, and may need Python objects that were not saved."
    failed = check(f, f.constant(False, boolean), message)
    f.effect(failed[1:])
    return [f.add("FakeParam", failed, dtype=dtype.base_dtype, shape=None) for dtype in output_dtypes]
