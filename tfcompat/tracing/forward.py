"""`tf.autodiff.ForwardAccumulator`. A gradient is linear in its seed, so its own gradient is the JVP."""

from __future__ import annotations

import contextlib
from typing import Any

from tfcompat.builders.gradients.api import UnconnectedGradients
from tfcompat.builders.gradients.sums import is_differentiable
from tfcompat.framework import context, nest, recording
from tfcompat.framework.conversion import convert
from tfcompat.framework.emit import raw
from tfcompat.tracing.tape import GradientTape, _source, _wants_zeros


class ForwardAccumulator:
    def __init__(self, primals: Any, tangents: Any) -> None:
        nest.assert_same_structure(primals, tangents)
        self._primals = nest.flatten(primals)
        if len(set(map(id, self._primals))) < len(self._primals):
            raise ValueError("A tensor was specified as a primal multiple times. Sum its tangents instead.")
        self._tangents = [
            convert(tangent, primal.dtype.base_dtype)
            for primal, tangent in zip(self._primals, nest.flatten(tangents), strict=True)
        ]
        self._tape = GradientTape(persistent=True, watch_accessed_variables=False)
        self._outer: list[Any] | None = None

    def __enter__(self) -> ForwardAccumulator:
        self._outer = list(recording.open_tapes())
        self._tape.__enter__().watch(self._primals)
        return self

    def __exit__(self, *_: object) -> None:
        self._tape.__exit__()

    def _jvp(self, y: Any) -> Any:
        for primal, tangent in zip(self._primals, self._tangents, strict=True):
            if y is primal:
                return tangent
        if not is_differentiable(y := convert(y)):
            return None
        # TensorFlow works this out along with `y`, so only the tapes that were open then must see it.
        with contextlib.ExitStack() as stack:
            for tape in [None, *reversed(self._outer or ())]:
                stack.enter_context(context.pushed(context.local.tapes, tape))
            seed = raw.StopGradient(raw.ZerosLike(y))
            with GradientTape(watch_accessed_variables=False) as transposing:
                transposing.watch(seed)
                nodes = self._tape._take_nodes()
                grads = self._tape._gradients(nodes, [(y, seed)], list(map(_source, self._primals)), False)
                pairs = [(convert(g), t) for g, t in zip(grads, self._tangents, strict=True) if g is not None]
            return transposing.gradient([g for g, _ in pairs], seed, [t for _, t in pairs])

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        if self._outer is None:
            raise ValueError("Called jvp() without first tracing anything.")
        wants_zeros = _wants_zeros(unconnected_gradients)

        def one(y: Any) -> Any:
            found = self._jvp(y)
            return raw.ZerosLike(y) if found is None and wants_zeros else found

        return nest.map_structure(one, primals)
