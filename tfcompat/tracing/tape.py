"""GradientTape: records ops as they run or are built, and walks them back with the usual rules."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from tfcompat.builders import control
from tfcompat.builders.gradients.api import UnconnectedGradients
from tfcompat.builders.gradients.sums import dense, is_differentiable, total, zeros_for
from tfcompat.builders.gradients.walk import downstream, propagate
from tfcompat.framework import context, dtypes, nest
from tfcompat.framework.conversion import constant, convert
from tfcompat.framework.emit import raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.indexed_slices import IndexedSlices
from tfcompat.framework.operation import Operation
from tfcompat.framework.scopes import name_scope
from tfcompat.framework.sparse_tensor import SparseTensor
from tfcompat.framework.tensor import EagerTensor, Tensor, is_tensor


def _stored(x: Any) -> Any:
    """Of a ragged tensor, only the values have gradients."""
    if isinstance(x, SparseTensor):
        raise ValueError("A SparseTensor is not supported as a gradient source or target; use its `values`.")
    return x.flat_values if hasattr(type(x), "flat_values") else x


def _shaped_like(x: Any, grad: Any) -> Any:
    if grad is None or _stored(x) is x:
        return grad
    return x.with_flat_values(convert(grad))


def _source(x: Any) -> Tensor:
    """The tensor at which the uses of a tensor or a variable start, here and now."""
    if not isinstance(x, Tensor):
        if not is_tensor(x) and not hasattr(x, "handle"):
            raise TypeError(f"Passed in object of type {type(x).__name__}, expected tf.Tensor or tf.Variable")
        x = x.handle if hasattr(x, "handle") else convert(x, as_ref=True)
    return convert(x)  # In a function, an eager tensor is known by the parameter that stands for it.


class GradientTape:
    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self.persistent, self._watches_variables = persistent, watch_accessed_variables
        self._recording = False
        self._body: Any = None
        self._clear()

    def _clear(self) -> None:
        self._nodes: list[Any] | None = []
        self._tracked: dict[
            int, Tensor
        ] = {}  # By id: what is watched, and in eager mode what follows from it.
        self._variables: dict[int, Any] = {}

    # Recording

    def __enter__(self) -> GradientTape:
        if self._recording:
            raise ValueError("Tape is still recording. This can happen if you re-enter an active tape.")
        if self._nodes is None:
            self._clear()
        self._body = None if context.executing_eagerly() else get_default_graph().scopes.body
        self._recording = True
        context.local.tapes.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        if self._recording:
            self._recording = False
            context.local.tapes.remove(self)

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        if self._nodes is None:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        tapes = context.local.tapes
        position = tapes.index(self)
        del tapes[position]
        try:
            yield
        finally:
            tapes.insert(position, self)

    def reset(self) -> None:
        self._clear()

    def tracks(self, tensor: Tensor) -> bool:
        return id(tensor) in self._tracked

    def record(self, node: Any) -> None:
        if self._nodes is None:
            return
        if isinstance(node, Operation):
            if node.body is self._body:
                self._nodes.append(node)
        elif any(id(tensor) in self._tracked for tensor in node.inputs):
            outputs = {id(tensor): tensor for tensor in node.outputs if is_differentiable(tensor)}
            if outputs:
                self._nodes.append(node)
                self._tracked |= outputs

    def watch(self, tensor: Any) -> None:
        for item in nest.flatten(tensor, expand_composites=True):
            try:
                source = _source(item)
            except TypeError as error:
                raise ValueError(str(error)) from None
            self._tracked[id(source)] = source
            if not isinstance(item, Tensor):
                self._variables[id(source)] = item

    def watch_variable(self, variable: Any) -> None:
        if self._watches_variables and variable.trainable:
            source = _source(variable)
            self._tracked[id(source)] = source
            self._variables.setdefault(id(source), variable)

    def watched_variables(self) -> tuple[Any, ...]:
        return tuple(sorted(self._variables.values(), key=lambda x: getattr(x, "_creation_order", 0)))

    # Gradients

    def _take_nodes(self) -> list[Any]:
        if self._nodes is None:
            raise RuntimeError(
                "A non-persistent GradientTape can only be used to compute one set of gradients:"
                " GradientTape.gradient can only be called once."
            )
        if not self.persistent:
            self.__exit__()
        return list(self._nodes)

    def _release(self) -> None:
        if not self.persistent:
            self._nodes, self._tracked = None, {}

    def _gradients(
        self, nodes: list[Any], seeds: list[Any], sources: list[Tensor], wants_zeros: bool
    ) -> list[Any]:
        known = downstream(nodes, self._tracked.values()) if self._body is not None else None
        watched = [x for x in sources if (self.tracks(x) if known is None else x in known)]
        parts = dict(zip(map(id, watched), propagate(nodes, seeds, watched), strict=True))
        grads = [total(parts.get(id(x), [])) for x in sources]
        grads = [grad if isinstance(grad, IndexedSlices) else dense(grad) for grad in grads]
        return [
            zeros_for(x) if grad is None and wants_zeros else grad
            for x, grad in zip(sources, grads, strict=True)
        ]

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        wants_zeros = _wants_zeros(unconnected_gradients)
        if target is None:
            raise TypeError("Argument `target` should be a list or nested structure of Tensors, but is None.")
        with self._watching_reads():
            ys = [None if y is None else convert(_stored(y)) for y in nest.flatten(target)]
        nodes, xs = self._take_nodes(), [_source(_stored(x)) for x in nest.flatten(sources)]
        given = [None] * len(ys) if output_gradients is None else map(_stored, nest.flatten(output_gradients))
        with name_scope("gradient_tape"):
            seeds = [
                (
                    y,
                    _ones_like(y)
                    if grad is None
                    else grad
                    if isinstance(grad, IndexedSlices)
                    else convert(grad, y.dtype),
                )
                for y, grad in zip(ys, given, strict=True)
                if y is not None and is_differentiable(y)
            ]
            grads = self._gradients(nodes, seeds, xs, wants_zeros)
        self._release()
        return nest.pack_sequence_as(sources, list(map(_shaped_like, nest.flatten(sources), grads)))

    def _watching_reads(self) -> contextlib.AbstractContextManager[Any]:
        """A variable may be the target, and is then read on this tape."""
        return contextlib.nullcontext() if self._recording else context.pushed(context.local.tapes, self)

    def _rows(self, y: Tensor, count: Any, seed: Callable[[Any], Any], xs: list[Tensor]) -> list[Any]:
        """For each x, its gradients under `count` seeds, stacked; None where there is no path."""
        nodes = self._take_nodes()
        found = [g is not None for g in self._gradients(nodes, [(y, _ones_like(y))], xs, False)]
        live = [x for x, is_found in zip(xs, found, strict=True) if is_found]

        def row(index: Any) -> list[Any]:
            return [convert(grad) for grad in self._gradients(nodes, [(y, seed(index))], live, True)]

        kinds = [(x.content or x).dtype.base_dtype for x in live]
        if not live or (isinstance(count, EagerTensor) and not int(count)):
            stacked = [raw.ExpandDims(zeros_for(x), 0)[:0] for x in live]
        elif isinstance(y, EagerTensor):
            stacked = [raw.Pack(list(column)) for column in zip(*map(row, range(int(count))), strict=True)]
        else:
            stacked = control.map_fn(row, raw.Range(0, count, 1), kinds)
        self._release()
        rest = iter(stacked)
        return [next(rest) if is_found else None for is_found in found]

    def _check_looping(self, use_pfor: bool) -> None:
        if not (use_pfor or self.persistent) and context.executing_eagerly():
            raise RuntimeError(
                "An eager jacobian without pfor needs a tape that is made with persistent=True."
            )

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """Rows are computed in a loop, so the two arguments that choose how change no result."""
        self._check_looping(experimental_use_pfor)
        wants_zeros, y, xs = (
            _wants_zeros(unconnected_gradients),
            convert(target),
            list(map(_source, nest.flatten(sources))),
        )
        shape, size = raw.Shape(y), raw.Size(y)
        results = []
        for x, rows in zip(
            xs, self._rows(y, size, lambda i: raw.Reshape(_one_hot(i, size, y), shape), xs), strict=True
        ):
            whole = raw.ConcatV2([shape, raw.Shape(zeros_for(x))], 0)
            if rows is not None:
                results.append(raw.Reshape(rows, whole))
            else:
                results.append(raw.Fill(whole, constant(0, zeros_for(x).dtype)) if wants_zeros else None)
        return nest.pack_sequence_as(sources, results)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        self._check_looping(experimental_use_pfor)
        y, x = convert(target), _source(source)
        batches = [value.shape.with_rank_at_least(2)[:1] for value in (y, source)]
        if not batches[0].is_compatible_with(batches[1]):
            raise ValueError(
                f"Need first dimension of `target` ({y.shape}) and `source` ({source.shape}) to match."
            )
        shape = raw.Shape(y)
        size = raw.Prod(shape[1:], [0])

        def seed(index: Any) -> Any:
            return raw.BroadcastTo(raw.Reshape(_one_hot(index, size, y), shape[1:]), shape)

        whole = raw.ConcatV2([shape, raw.Shape(zeros_for(x))[1:]], 0)
        (rows,) = self._rows(y, size, seed, [x])
        if rows is None:
            return raw.Fill(whole, constant(0, y.dtype))
        return raw.Reshape(raw.Transpose(raw.Reshape(rows, [size, shape[0], -1]), [1, 0, 2]), whole)


def _wants_zeros(unconnected_gradients: Any) -> bool:
    try:
        return UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    except ValueError:
        raise ValueError(f"Unknown value for unconnected_gradients: {unconnected_gradients!r}") from None


def _ones_like(y: Tensor) -> Any:
    return raw.Fill(raw.Shape(y), constant(1, y.dtype.base_dtype))


def _one_hot(index: Any, size: Any, like: Tensor) -> Any:
    return raw.Cast(raw.Equal(raw.Range(0, size, 1), convert(index, dtypes.int32)), DstT=like.dtype)
