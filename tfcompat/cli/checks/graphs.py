"""Finds the ops that tfcompat lacks in a graph file, and custom ops in C++."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator
from typing import Any

from tfcompat.cli.checks import catalog, files
from tfcompat.cli.checks.files import MEGABYTE, File
from tfcompat.cli.checks.findings import Finding
from tfcompat.namespaces import exclusions, modules

MAX_BINARY, MAX_TEXT = 2048 * MEGABYTE, 50 * MEGABYTE
_BESIDE_A_SAVED_MODEL = ("fingerprint.pb", "keras_metadata.pb", "saved_model_debug_info.pb")


def _graphs_in(file: File) -> list[tuple[Any, bool]]:
    """Each GraphDef, and whether objects may call its functions. A file's name only suggests its type."""
    from tfcompat.formats.proto_files import read_proto
    from tfcompat.framework import protos

    order = [protos.GraphDef, protos.MetaGraphDef, protos.SavedModel]
    if file.path.stem == "saved_model" or ".meta" in file.path.suffixes:
        order.insert(0, order.pop(2 if file.path.stem == "saved_model" else 1))
    causes = []
    for message_type in order:
        try:
            message = read_proto(message_type, file.path)
        except OSError as error:
            if error.errno:
                raise
            causes.append(str(error))
            continue
        if message_type is protos.GraphDef:
            found = [(message, False)]
        else:
            metas = getattr(message, "meta_graphs", [message])
            found = [(meta.graph_def, meta.HasField("object_graph_def")) for meta in metas]
        nodes = [node for graph, _ in found for node in graph.node]
        if nodes and all(re.fullmatch(r"[\w.>/-]+", node.op) for node in nodes):
            return found
    raise ValueError(causes[0] if len(causes) == len(order) else "It holds no nodes.")


def _is_surely_a_graph(file: File) -> bool:
    """Label maps end in .pbtxt, and data sets have .meta files."""
    path = file.path
    is_checkpoints = path.suffix == ".meta" and path.with_suffix(".index").exists()
    return file.named or is_checkpoints or path.stem == "saved_model"


def in_graph(file: File) -> Iterator[Finding]:
    modules.register_ops()
    from tfcompat.builders.importing.nodes import RENAMED
    from tfcompat.framework.graph_defs import op_defs

    if file.path.name in _BESIDE_A_SAVED_MODEL:
        return
    files.check_size(file.path, MAX_TEXT if file.path.suffix == ".pbtxt" else MAX_BINARY)
    try:
        graphs = _graphs_in(file)
    except ValueError as error:
        if _is_surely_a_graph(file) or file.path.suffix == ".pb":
            advice = "If it should be one, it is damaged: copy or export it again."
            level: Any = "error" if _is_surely_a_graph(file) else "warning"
            yield Finding(level, "unread", "", f"not a graph that can be read. {str(error)[:400]}", advice)
        return
    users = collections.defaultdict(list)
    for graph, has_objects in graphs:
        functions = {function.signature.name: function.node_def for function in graph.library.function}
        every = [node for nodes in (graph.node, *functions.values()) for node in nodes]
        for node in every if has_objects else op_defs.reachable_nodes(graph):
            if node.op not in functions and op_defs.find(RENAMED.get(node.op, node.op)) is None:
                users[node.op].append(node.name)
    for op, names in sorted(users.items()):
        where = f"node '{names[0][:120]}'" + f" and {len(names) - 1} more" * (len(names) > 1)
        if op.startswith("TRT"):
            what, advice = f"the TensorRT op {op}", "Use the graph from before its conversion to TensorRT."
        elif any(op in catalog.tensorflows(api, "raw_ops") for api in (1, 2)):
            what, advice = f"the op {op}", "Supply it from a JAX function with tfcompat.register_op."
        else:
            what, advice = f"the custom or contrib op {op[:120]}", exclusions.CUSTOM_OPS.advice
        yield Finding("error", "op", op, f"tfcompat lacks {what} ({where})", advice)


def in_cpp(text: str) -> Iterator[Finding]:
    position, line = 0, 1
    for match in re.finditer(r'^[ \t]*+REGISTER_OP\(\s*"(\w+)"', text, re.MULTILINE):
        position, line = match.start(), line + text.count("\n", position, match.start())
        message = f"defines the op {match[1]}, and tfcompat leaves out custom C++ ops"
        yield Finding("warning", "custom-op", match[1], message, exclusions.CUSTOM_OPS.advice, line)
