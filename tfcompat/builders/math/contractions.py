"""tensordot and einsum, as transposes and reshapes around a matrix product."""

from __future__ import annotations

import functools
import math
import operator
import re
import string
from typing import Any

import numpy as np

from tfcompat.builders import array
from tfcompat.builders.math import sequences
from tfcompat.builders.math.products import matmul
from tfcompat.builders.math.reductions import reduce_prod, reduce_sum
from tfcompat.framework import dtypes, specs
from tfcompat.framework.conversion import convert_to_tensor, first_tensor
from tfcompat.framework.emit import raw
from tfcompat.framework.scopes import name_scope

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")


def _paired_axes(a: Any, axes: Any) -> tuple[Any, Any]:
    """The axes to contract on each side: lists of ints where they are known, else tensors."""
    if isinstance(axes, int | np.integer):
        if axes < 0 or (a.sizes is not None and axes > len(a.sizes)):
            raise ValueError(f"'axes' must be at least 0 and at most the rank of {a}, got {axes}")
        return list(range(-axes, 0)), list(range(axes))
    if not isinstance(axes, list | tuple | np.ndarray):
        axes = convert_to_tensor(axes, dtypes.int32, "axes")
    elif len(axes) != 2:
        raise ValueError("'axes' must be an integer or have length 2.")
    pair = [np.ravel(side).tolist() if first_tensor(side) is None else side for side in (axes[0], axes[1])]
    if all(isinstance(side, list) for side in pair) and len(pair[0]) != len(pair[1]):
        raise ValueError(
            f"Different number of contraction axes 'a' and 'b', {len(pair[0])} != {len(pair[1])}."
        )
    return pair[0], pair[1]


def _as_matrix(x: Any, axes: Any, contracted_first: bool) -> tuple[Any, Any, Any]:
    """`x` as a matrix, and the sizes of its free axes: to reshape with, and as far as they are known."""

    def arranged(free: Any, contracted: Any) -> list[Any]:
        return [contracted, free] if contracted_first else [free, contracted]

    if x.sizes is not None and first_tensor(axes) is None:
        if not all(-len(x.sizes) <= axis < len(x.sizes) for axis in axes):
            raise ValueError(f"the axes {axes} are out of bounds for shape {x.shape}")
        axes = [axis % len(x.sizes) for axis in axes]
        free = [axis for axis in range(len(x.sizes)) if axis not in axes]
        known = tuple(x.sizes[axis] for axis in free)
        if specs.is_known(x.sizes):
            moved = array.transpose(x, np.array(operator.add(*arranged(free, axes)), np.int32))
            shape = arranged(math.prod(known), math.prod(x.sizes[axis] for axis in axes))
            return array.reshape(moved, shape), known, known
        axes = convert_to_tensor(axes, dtypes.int32, "axes")
        free = convert_to_tensor(free, dtypes.int32, "free")
    else:
        known, rank = None, array.rank(x)
        axes = array.reshape(convert_to_tensor(axes, dtypes.int32, "axes"), [-1])
        axes = raw.Select(axes < 0, axes + rank, axes)
        # Sorting the contracted axes to the end leaves no shape that depends on data.
        taken = raw.UnsortedSegmentSum(array.ones_like(axes), axes, rank)
        free = raw.TopKV2(-(sequences.range(rank) + taken * rank), rank - array.size(axes))[1]
    sizes = array.shape(x)
    free_sizes, contracted_sizes = array.gather(sizes, free), array.gather(sizes, axes)
    totals = reduce_prod(free_sizes), reduce_prod(contracted_sizes)
    order, matrix_shape = array.concat(arranged(free, axes), 0), array.stack(arranged(*totals))
    return array.reshape(array.transpose(x, order), matrix_shape), free_sizes, known


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Any:
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        a_axes, b_axes = _paired_axes(a, axes)
        left, a_sizes, a_known = _as_matrix(a, a_axes, False)
        right, b_sizes, b_known = _as_matrix(b, b_axes, True)
        product = matmul(left, right)
        if isinstance(a_sizes, tuple) and isinstance(b_sizes, tuple):
            return array.reshape(product, np.array(a_sizes + b_sizes, np.int32), name=scope)
        shape = array.concat([convert_to_tensor(sizes, dtypes.int32) for sizes in (a_sizes, b_sizes)], 0)
        result = array.reshape(product, shape, name=scope)
        result.set_shape(specs.concatenate(a_known, b_known))
        return result


def _parsed(equation: str, count: int) -> tuple[list[str], str]:
    match = _EQUATION.fullmatch(equation.replace(" ", ""))
    if match is None:
        raise ValueError(f"Indices have incorrect format: {equation}")
    left, output = match.groups()
    if len(terms := left.split(",")) != count:
        raise ValueError(f"Got {count} arguments for equation {equation!r}, expecting {len(terms)}")
    if output is None:
        once = sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        output = "..." * ("..." in left) + "".join(once)
    labels = output.replace("...", "")
    if set(labels) - set(left) or len(set(labels)) < len(labels):
        raise ValueError(f"The output of {equation!r} has an axis that is unknown or repeated")
    return terms, output


def _spelled_out(terms: list[str], output: str, inputs: list[Any]) -> tuple[list[str], str]:
    """Gives labels to the axes that `...` stands for."""
    spare = "".join(label for label in string.ascii_letters if label not in "".join(terms))
    hidden = [len(x.sizes) - len(term.replace("...", "")) for term, x in zip(terms, inputs)]
    for term, count, x in zip(terms, hidden, inputs):
        if not 0 <= count <= (len(spare) if "..." in term else 0):
            raise ValueError(f"The axes {term!r} do not fit an input of shape {x.shape}")
    batch = spare[: max(hidden)]
    terms = [term.replace("...", batch[len(batch) - count :]) for term, count in zip(terms, hidden)]
    return terms, output.replace("...", batch)


def _reordered(x: Any, labels: str, wanted: str) -> Any:
    return x if labels == wanted else array.transpose(x, [labels.index(label) for label in wanted])


def _sizes(x: Any) -> list[Any]:
    if specs.is_known(x.sizes):
        return list(x.sizes)
    shape = array.shape(x)
    return [shape[axis] if size is None else size for axis, size in enumerate(x.sizes)]


def _total(sizes: list[Any]) -> Any:
    return functools.reduce(operator.mul, sizes, 1)


def _reshaped(x: Any, sizes: list[Any]) -> Any:
    return x if first_tensor(sizes) is None and tuple(sizes) == x.sizes else array.reshape(x, sizes)


def _contracted(a: Any, a_labels: str, b: Any, b_labels: str, needed: str) -> tuple[Any, str]:
    """Multiplies two terms, summing over the labels that they share and that are not `needed` later."""
    mine, theirs = set(a_labels), set(b_labels)
    groups = (mine & theirs & set(needed), mine - theirs, theirs - mine, (mine & theirs) - set(needed))
    batch, rows, columns, summed = ("".join(sorted(group)) for group in groups)
    a, b = _reordered(a, a_labels, batch + rows + summed), _reordered(b, b_labels, batch + summed + columns)
    labels, start = batch + rows + columns, len(batch)
    if not summed:
        for _ in columns:
            a = array.expand_dims(a, -1)
        for _ in rows:
            b = array.expand_dims(b, start)
        return raw.Mul(a, b), labels
    split = start + len(summed)
    if not specs.compatible(a.sizes[-len(summed) :], b.sizes[start:split]):
        raise ValueError(f"The summed axes {summed!r} differ in size between {a.shape} and {b.shape}")
    a_sizes = _sizes(a)
    row_sizes = a_sizes[start : -len(summed)]
    inner = _total(a_sizes[-len(summed) :])
    a = _reshaped(a, [*a_sizes[:start], _total(row_sizes), inner])
    b_sizes = _sizes(b)
    b = _reshaped(b, [*b_sizes[:start], inner, _total(b_sizes[split:])])
    batch_sizes = [n if a.sizes[i] == 1 else m for i, (m, n) in enumerate(zip(a_sizes[:start], b_sizes))]
    return _reshaped(matmul(a, b), batch_sizes + row_sizes + b_sizes[split:]), labels


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Any:
    """Terms are contracted from left to right. `optimize` would only choose another order."""
    kwargs.pop("optimize", None)
    name = kwargs.pop("name", None)
    if kwargs:
        raise TypeError(f"invalid keyword arguments for this function: {', '.join(sorted(kwargs))}")
    with name_scope(name, "einsum", inputs):
        terms, output = _parsed(equation, len(inputs))
        tensors = [convert_to_tensor(x) for x in inputs]
        has_diagonal = any(term.count(label) > 1 for term in terms for label in term if label != ".")
        if has_diagonal or any(x.sizes is None for x in tensors):
            return raw.Einsum(tensors, equation=f"{','.join(terms)}->{output}")
        terms, output = _spelled_out(terms, output, tensors)
        result, labels = tensors[0], terms[0]
        for index in range(1, len(terms)):
            needed = output + "".join(terms[index + 1 :])
            result, labels = _contracted(result, labels, tensors[index], terms[index], needed)
        if unwanted := [axis for axis, label in enumerate(labels) if label not in output]:
            result = reduce_sum(result, unwanted)
        return _reordered(result, "".join(label for label in labels if label in output), output)
