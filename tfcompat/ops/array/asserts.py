"""Ops that test values."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfcompat.framework import specs
from tfcompat.framework.call import Array, Call
from tfcompat.framework.emit import raw
from tfcompat.framework.registry import gradient, no_gradient, op
from tfcompat.ops.array.summaries import heads, leading_entries


@op("Assert", "condition: bool, data: T ->", "T: list(type); summarize: int = 3", effect="other")
def _assert(k: Call, condition: Array, data: list[Array], *, summarize: int) -> None:
    if condition.shape not in ((), (1,)):
        k.fail(f"In[0] should be a scalar: {specs.show(condition.shape)}")
    shapes, firsts = [x.shape for x in data], heads(data, summarize)
    # Strings stay out of the compiled function. The message holds no traced value either.
    texts = {index: head for index, head in enumerate(firsts) if head.dtype == object}

    def message(*numbers: np.ndarray) -> str:
        rest = iter(numbers)
        shown = [texts[index] if index in texts else next(rest) for index in range(len(shapes))]
        return "assertion failed: " + " ".join(f"[{leading_entries(*pair)}]" for pair in zip(shown, shapes))

    k.check(condition.reshape(()), message, *[head for head in firsts if head.dtype != object])


@op("CheckNumerics", "tensor: T -> output: T", "T: floating; message: string", shape=specs.like_first)
def _check_numerics(k: Call, x: Array, *, message: str) -> Array:
    has_inf, has_nan = k.xp.isinf(x).any(), k.xp.isnan(x).any()

    def describe(inf: np.ndarray, nan: np.ndarray) -> str:
        return f"{message} : Tensor had {'Inf and NaN' if inf and nan else 'Inf' if inf else 'NaN'} values"

    k.check(~(has_inf | has_nan), describe, has_inf, has_nan)
    return x


@gradient("CheckNumerics")
def _check_numerics_gradient(node: Any, grad: Any) -> list[Any]:
    found = f"Not a number (NaN) or infinity (Inf) values detected in gradient. {node.attrs['message']}"
    return [raw.CheckNumerics(grad, message=found)]


no_gradient("Assert")
