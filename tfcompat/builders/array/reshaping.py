"""The same entries in another shape, order or number of copies."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.builders.arguments import renamed
from tfcompat.builders.array import basics
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.locations import user_location
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.tensor import is_tensor


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Any:
    return raw.Reshape(tensor, shape, name=name)


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Any:
    axis = renamed(axis=axis, dim=dim)
    if axis is None:
        raise ValueError("Must specify an axis argument to tf.expand_dims(); use -1 to add a last one")
    return raw.ExpandDims(input, axis, name=name)


def squeeze(input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None) -> Any:
    axis = renamed(axis=axis, squeeze_dims=squeeze_dims)
    return raw.Squeeze(input, squeeze_dims=[axis] if np.isscalar(axis) else axis, name=name)


def transpose(a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False) -> Any:
    with name_scope(name, "transpose", [a]) as scope:
        if not is_tensor(a):
            a = convert(a, name="a")
        if perm is None:
            a = convert(a, name="a")
            if a.sizes:
                perm = np.arange(len(a.sizes), dtype=np.int32)[::-1]
            else:
                rank = raw.Rank(a)
                perm = (rank - 1) - raw.Range(0, rank, 1)
        return emit(
            "ConjugateTranspose" if conjugate and a.dtype.is_complex else "Transpose", a, perm, name=scope
        )


def matrix_transpose(a: Any, name: str | None = "matrix_transpose", conjugate: bool = False) -> Any:
    with name_scope(name, "matrix_transpose", [a]):
        a = convert(a, name="a")
        if a.sizes is None:
            rank = basics.rank(a)
            perm = raw.ConcatV2([raw.Range(0, rank - 2, 1), [rank - 1, rank - 2]], 0)
        elif (rank := len(a.sizes)) < 2:
            raise ValueError(f"Argument 'a' should be a (batch) matrix, with rank >= 2.  Found: {a.shape}")
        else:
            perm = [*range(rank - 2), rank - 1, rank - 2]
        return transpose(a, perm, conjugate=conjugate)


def invert_permutation(x: Any, name: str | None = None) -> Any:
    return raw.InvertPermutation(x, name=name)


def tile(input: Any, multiples: Any, name: str | None = None) -> Any:
    return raw.Tile(input, multiples, name=name)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Any:
    return raw.BroadcastTo(input, shape, name=name)


def bitcast(input: Any, type: Any, name: str | None = None) -> Any:
    return raw.Bitcast(input, type=type, name=name)


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None, constant_values: Any = 0
) -> Any:
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return raw.MirrorPad(tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"Unknown padding mode: {mode}")
    if not is_tensor(constant_values) and np.ndim(constant_values) == 0 and constant_values == 0:
        return raw.Pad(tensor, paddings, name=name)
    return raw.PadV2(tensor, paddings, constant_values, name=name)


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Any:
    flags = axis if isinstance(axis, list | tuple) else ()
    if getattr(axis, "dtype", None) == "bool" or any(isinstance(x, bool | np.bool_) for x in flags):
        raise TypeError(
            "tf.reverse takes the numbers of the axes, such as [1], and not one bool for each axis as it did"
            f" before TensorFlow 1.0.{user_location().describe('called')}"
        )
    return raw.ReverseV2(tensor, axis, name=name)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Any:
    seq_dim, batch_dim = (
        renamed(seq_axis=seq_axis, seq_dim=seq_dim),
        renamed(batch_axis=batch_axis, batch_dim=batch_dim),
    )
    return raw.ReverseSequence(input, seq_lengths, seq_dim=seq_dim, batch_dim=batch_dim, name=name)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Any:
    return raw.Roll(input, shift, axis, name=name)
