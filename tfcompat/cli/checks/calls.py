"""Finds calls that tfcompat would refuse: the orders from before TensorFlow 1.0, and unknown arguments."""

from __future__ import annotations

import ast
import inspect
import re
from typing import Any

_RENAMED = {
    "concat_dim": "axis",
    "dim": "axis",
    "dimension": "axis",
    "dims": "axis",
    "keep_dims": "keepdims",
    "keep_prob": "rate=1 - keep_prob",
    "num_split": "num_or_size_splits",
    "reduction_indices": "axis",
    "split_dim": "axis",
    "squeeze_dims": "axis",
    "targets": "labels",
}
_LABELS = re.compile(r"label|target|^y_?$", re.I)


def _speaks_of_labels(node: ast.AST) -> bool:
    return any(_LABELS.search(getattr(x, "id", None) or getattr(x, "attr", "")) for x in ast.walk(node))


def _is_list_of(node: ast.AST, kind: type) -> bool:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
    return bool(items) and all(isinstance(x, ast.Constant) and type(x.value) is kind for x in items)


def old_order(name: str, call: ast.Call, api: int) -> tuple[bool, str] | None:
    """Whether it is certain, and what to write."""
    given = [] if any(isinstance(x, ast.Starred) for x in call.args) else call.args
    if (
        re.fullmatch(r"(sparse_softmax|softmax|sigmoid)_cross_entropy_with_logits", name)
        and given
        and api == 1
    ):
        return True, "Pass labels= and logits= by name. The old order was (logits, labels)."
    if name == "sparse_split" and given:
        return True, "Pass sp_input=, num_split= and axis= by name."
    if name == "reverse" and len(given) > 1 and _is_list_of(given[1], bool):
        return True, "Give the numbers of the axes: [1] for [False, True]."
    if name in ("zeros_initializer", "ones_initializer"):
        first = [*given, *(x.value for x in call.keywords if x.arg == "shape")][:1]
        if first and (isinstance(first[0], ast.List | ast.Tuple) or not given):
            return True, f"Write tf.{name.removesuffix('_initializer')}(shape)."
    if name in ("nce_loss", "sampled_softmax_loss") and len(given) > 3:
        if _speaks_of_labels(given[3]) and not _speaks_of_labels(given[2]):
            return False, "Pass labels= and inputs= by name. The old order was (inputs, labels)."
    return None


def refusal(function: Any, call: ast.Call) -> tuple[str, str] | None:
    """What is wrong with the call's arguments, and what to do."""
    if not (inspect.isfunction(function) or inspect.ismethod(function) or inspect.isclass(function)):
        return None
    if inspect.isclass(function) and type(function).__call__ is not type.__call__:
        return None  # Its metaclass decides, as for tf.Variable.
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    parameters = signature.parameters
    keywords = [x.arg for x in call.keywords if x.arg]
    if not any(x.kind is x.VAR_KEYWORD for x in parameters.values()):
        for keyword in keywords:
            if keyword not in parameters:
                newer = _RENAMED.get(keyword, "")
                if newer.partition("=")[0] in parameters:
                    return f"takes no argument `{keyword}`", f"Write `{newer}`."
                return f"takes no argument `{keyword}`", f"It takes {', '.join(parameters) or 'none'}."
    if len(keywords) < len(call.keywords) or any(isinstance(x, ast.Starred) for x in call.args):
        return None
    try:
        signature.bind(*call.args, **dict.fromkeys(keywords))
    except TypeError as error:
        return f"cannot be called so: {error}", f"It takes {', '.join(parameters) or 'no arguments'}."
    return None
