"""The time of day."""

from __future__ import annotations

import time

from tfcompat.framework import specs
from tfcompat.framework.call import Call
from tfcompat.framework.registry import no_gradient, op


@op("Timestamp", " -> ts: float64", shape=specs.scalar, on="host", effect="other")
def _timestamp(k: Call) -> float:
    return time.time()


no_gradient("Timestamp")
