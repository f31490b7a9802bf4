"""Summaries that are named after their tensors."""

from __future__ import annotations

from typing import Any

from tfcompat.builders import nn, printing, summary
from tfcompat.framework import scopes
from tfcompat.framework.graph_keys import GraphKeys


def _tag(tensor: Any, name: str | None, prefix: str | None, suffix: str = "") -> str:
    return "/".join(filter(None, [prefix, name or tensor.op.name, suffix]))


def _printed(op: Any, tensor: Any, tag: str, wanted: bool) -> Any:
    return printing.Print(op, [tensor], tag) if wanted else op


def add_histogram_summary(tensor: Any, name: str | None = None, prefix: str | None = None) -> Any:
    return summary.histogram(_tag(tensor, name, prefix), tensor)


def add_image_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    tag = _tag(tensor, name, prefix)
    return _printed(summary.image(tag, tensor), tensor, tag, print_summary)


def add_scalar_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    tag = _tag(tensor, name, prefix)
    op = _printed(
        summary.scalar(tag, tensor, collections=[] if print_summary else None), tensor, tag, print_summary
    )
    if print_summary:  # So that the merged summary prints too.
        scopes.add_to_collection(GraphKeys.SUMMARIES, op)
    return op


def add_zero_fraction_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Any:
    tag = _tag(tensor, name, prefix, "Fraction_of_Zero_Values")
    return add_scalar_summary(nn.zero_fraction(tensor), tag, print_summary=print_summary)


def add_histogram_summaries(tensors: Any, prefix: str | None = None) -> list[Any]:
    return [add_histogram_summary(tensor, prefix=prefix) for tensor in tensors]


def add_image_summaries(tensors: Any, prefix: str | None = None) -> list[Any]:
    return [add_image_summary(tensor, prefix=prefix) for tensor in tensors]


def add_scalar_summaries(tensors: Any, prefix: str | None = None, print_summary: bool = False) -> list[Any]:
    return [add_scalar_summary(tensor, None, prefix, print_summary) for tensor in tensors]


def add_zero_fraction_summaries(tensors: Any, prefix: str | None = None) -> list[Any]:
    return [add_zero_fraction_summary(tensor, prefix=prefix) for tensor in tensors]
