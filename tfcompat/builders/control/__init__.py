"""Ordering, branches, loops, TensorArrays and functions."""

from tfcompat.builders.control.branches import (
    case,
    cond,
    smart_case,
    smart_cond,
    smart_constant_value,
    switch_case,
)
from tfcompat.builders.control.defun import Defun
from tfcompat.builders.control.functional import foldl, foldr, map_fn, scan
from tfcompat.builders.control.loops import while_loop
from tfcompat.builders.control.ordering import gated as tuple
from tfcompat.builders.control.ordering import group, merge, no_op, switch, with_dependencies
from tfcompat.builders.control.tensor_array import TensorArray

__all__ = [
    "Defun",
    "TensorArray",
    "case",
    "cond",
    "foldl",
    "foldr",
    "group",
    "map_fn",
    "merge",
    "no_op",
    "scan",
    "smart_case",
    "smart_cond",
    "smart_constant_value",
    "switch",
    "switch_case",
    "tuple",
    "while_loop",
    "with_dependencies",
]
