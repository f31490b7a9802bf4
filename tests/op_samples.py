"""Tiny inputs for the device ops, taken from the recorded cases, and the means to lower an op on them.

python tests/op_samples.py tests/cases/FILE.py ...    adds the ops that those cases run and the table lacks
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from tfcompat.framework import dtypes, signatures
from tfcompat.framework.call import Handle, Ref, Untraceable
from tfcompat.framework.graph import Graph
from tfcompat.framework.registry import OPS
from tfcompat.ops.control.values import split
from tfcompat.runtime.executables import Executable
from tfcompat.runtime.host import HostCall
from tfcompat.runtime.steps import Step

TABLE = Path(__file__).parent / "data" / "op_samples.jsonl"
VARIANTS = 2  # For each op: other dtypes and flags take other paths through a kernel.
LARGEST_KNOWN = 64


def read_table():
    return [json.loads(line) for line in TABLE.read_text().splitlines()] if TABLE.exists() else []


def traced(sample):
    """The op as a function of its inputs and cells. As few inputs as possible are known while tracing."""
    op_def = OPS[sample["op"]]
    attrs = {name: attr.default for name, attr in op_def.attrs.items()}
    attrs |= {name: signatures.settle(op_def.attrs[name], value) for name, value in sample["attrs"].items()}
    graph, values, kinds, tensors = Graph(), [], {}, []
    declared = [dtype for argument in op_def.inputs for dtype in argument.dtypes(attrs)]
    for position, (form, dtype, shape, *known) in enumerate(sample["inputs"]):
        dtype, name = dtypes.as_dtype(dtype), f"input_{position}"
        if form == "array":
            values.append(np.array(known[0] if known else np.ones(shape), dtype.numpy).reshape(shape))
        else:
            values.append({"Ref": Ref, "Handle": Handle}[form](("", name)))
            kinds["", name] = tuple(shape), dtype.numpy
        maker = (
            "VariableV2"
            if declared[position].is_ref
            else "VarHandleOp"
            if form == "Handle"
            else "Placeholder"
        )
        settings = {"dtype": dtype, "shape": tuple(shape), "container": "", "shared_name": ""}
        tensors += graph.add_op(maker, [], settings, name).outputs
    node = graph.add_op(op_def.name, tensors, attrs, "op")
    if op_def.cell:
        first = op_def.initial(node) if op_def.initial else None
        kinds[op_def.cell(node)] = None if first is None else (first.shape, first.dtype)
    step = Step(node, node.inputs, node.outputs)

    def build(known):
        leaves = []
        inputs = {tensors[i]: split(value, leaves, i in known) for i, value in enumerate(values)}
        return Executable([step], (), {}, inputs, leaves, step.outputs, kinds)

    try:
        return build(step.static)
    except Untraceable:
        return build([i for i, entry in enumerate(sample["inputs"]) if len(entry) > 3])


def describe(call, step, values):
    """A row of the table, or None if this use of the op makes a poor sample."""
    op_def, attrs, inputs = step.op_def, {}, []
    for name, attr in op_def.attrs.items():
        value = step.op.attrs[name]
        if attr.kind in ("object", "tensor", "func"):
            return None
        if value != attr.default and name not in ("seed", "seed2", "shared_name"):
            attrs[name] = json.loads(json.dumps(value, default=lambda x: getattr(x, "name", None) or int(x)))
    for position, value in enumerate(values):
        form = type(value).__name__ if isinstance(value, Ref | Handle) else "array"
        array = value if form == "array" else call.peek(value.key)
        if type(array) is not np.ndarray or array.dtype == object:
            return None
        is_known = position in step.static or (array.dtype.kind in "iub" and array.size <= LARGEST_KNOWN)
        known = [json.loads(json.dumps(array.ravel().tolist(), default=float))] if is_known else []
        inputs.append([form, dtypes.as_dtype(array.dtype).name, list(array.shape), *known])
    return {"op": op_def.name, "attrs": attrs, "inputs": inputs}


def collect(paths):
    """Runs cases on the host, and keeps the best sample of each variant of each op."""
    from running import load, run_case

    found, evaluate = {}, HostCall.evaluate

    def watched(call, step, values):
        results = evaluate(call, step, values)
        if results is not None and step.op_def.on != "host" and not step.bodies and call.run is not None:
            call.op = step.op
            if sample := describe(call, step, values):
                flags = [(k, v) for k, v in sample["attrs"].items() if isinstance(v, str | bool)]
                arrays = [x for x in (*values, *results) if type(x) is np.ndarray]
                size = sum(x.size for x in arrays)
                # Empty and single values often skip the work.
                rank = (any(not x.size for x in arrays), all(x.size < 4 for x in arrays), size > 4096)
                variants = found.setdefault(sample["op"], {})
                if str(flags) not in variants or rank < variants[str(flags)][0]:
                    variants[str(flags)] = rank, sample
        return results

    HostCall.evaluate = watched
    for path in paths:
        for name in [name for name in dir(load(path)) if name.startswith("case_")]:
            with tempfile.TemporaryDirectory() as folder, contextlib.suppress(Exception):
                run_case(path, name, "never", folder)
    return {
        op: [s for _, s in sorted(variants.values(), key=lambda x: x[0])] for op, variants in found.items()
    }


def is_traceable(sample):
    try:
        traced(sample)
    except Untraceable:
        return False
    return True


def extend_table(found):
    table = read_table()
    for op in found.keys() - {sample["op"] for sample in table}:
        usable = [sample for sample in found[op] if is_traceable(sample)]
        table += usable[:VARIANTS]
    lines = [json.dumps(sample, separators=(",", ":")) for sample in sorted(table, key=lambda s: s["op"])]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    import tfcompat

    files = [str(Path(path).resolve()) for path in sys.argv[1:]]
    tfcompat.install(api=2 if 'REFERENCE = "tf2' in Path(files[0]).read_text() else 1)
    extend_table(collect(files))
