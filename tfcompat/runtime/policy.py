"""When compiling pays. The choice follows from counts and sizes, never a clock, so runs repeat exactly."""

from __future__ import annotations

import math
import os

MODES = ("auto", "always", "never")
compile_mode = os.environ.get("TFCOMPAT_COMPILE", "auto")
if compile_mode not in MODES:
    raise ValueError(f"TFCOMPAT_COMPILE must be one of {', '.join(MODES)}, not {compile_mode!r}")

PLANS_KEPT = 256  # For each session.
EXECUTABLES_KEPT = 64  # For each segment.

LIGHT_OPS = 6  # A segment this small is interpreted until it proves to be in a loop.
LIGHT_USES = 2
INITIALISER_USES = 20
UNSTEADY_USES = 2  # The runs that show whether unknown lengths change; a padded loop waits as long.
BODY_USES = 512  # The iterations for which the body of a loop that Python drives is interpreted.
GROWTHS = 3  # Once a graph has grown this often between runs, a new plan may never run again,
GROWN_USES = 2  # so it is interpreted this often,
GROWN_KEPT = 8  # and is dropped, if it has run just once, when this many more have been made.
HEAVY_USES = 20  # An interpreted convolution is compiled by itself for shapes that come more often.
FUNCTION_USES = 512  # The elements that a dataset's function is interpreted for.
HEAVY_WEIGHT = 10  # What interpreting wastes on an element of a convolution, beside one of another op.
OPS_FOR_A_LONE_OP = 20  # Compiling a JAX-only op by itself costs as much as this many ops of a segment.

# Rough costs in microseconds.
_COMPILE, _COMPILE_PER_OP, _INTERPRET_PER_OP, _INTERPRET_PER_ELEMENT = 50_000, 3_000, 8, 0.001
_MOST_USES = 200


def uses_before_compiling(ops: int, ops_run: int, elements: int) -> int:
    """How often to interpret a further shape: until that has wasted what compiling would cost."""
    wasted = ops_run * _INTERPRET_PER_OP + elements * _INTERPRET_PER_ELEMENT
    return min(_MOST_USES, math.ceil((_COMPILE + ops * _COMPILE_PER_OP) / max(wasted, 1)))
