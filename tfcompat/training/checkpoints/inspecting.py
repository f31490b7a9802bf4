"""TensorFlow's `inspect_checkpoint` tool."""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfcompat.framework import errors
from tfcompat.training.checkpoints.reading import CheckpointReader


def print_tensors_in_checkpoint_file(
    file_name: Any,
    tensor_name: str | None,
    all_tensors: bool,
    all_tensor_names: bool = False,
    count_exclude_pattern: str = "",
) -> None:
    """As in TensorFlow, a file that cannot be read is reported by printing."""
    try:
        reader = CheckpointReader(file_name)
        shapes = reader.get_variable_to_shape_map()
        if all_tensors or all_tensor_names or tensor_name:
            for name in sorted(shapes) if all_tensors or all_tensor_names else [tensor_name or ""]:
                print("tensor_name: ", name)
                if all_tensors or not all_tensor_names:
                    print(reader.get_tensor(name))
        else:
            print(reader.debug_string().decode(errors="replace"))
    except errors.OpError as error:
        print(error)
        return
    sizes = {name: math.prod(shape) for name, shape in shapes.items()}
    if count_exclude_pattern:
        excluded = [sizes.pop(name) for name in shapes if re.search(count_exclude_pattern, name)]
        print(
            f"# Excluding {len(excluded)} tensors ({sum(excluded)} params) that match {count_exclude_pattern}"
            " when counting."
        )
    print(f"# Total number of params: {sum(sizes.values())}")


def parse_numpy_printoption(kv_str: str) -> None:
    """Applies a setting such as "precision=3" to NumPy's printing."""
    key, _, text = kv_str.partition("=")
    kind: Any = type(np.get_printoptions().get(key))
    try:
        value: Any = {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"{kv_str!r} does not set one of NumPy's print options") from None
    np.set_printoptions(**{key: value})


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "inspect_checkpoint", description="Lists or prints a checkpoint's tensors."
    )
    parser.add_argument("--file_name", required=True, help="the prefix that the checkpoint's files share")
    parser.add_argument("--tensor_name", default="", help="print this tensor")
    for flag, text in ("--all_tensors", "print every tensor"), ("--all_tensor_names", "print every name"):
        parser.add_argument(flag, nargs="?", const=True, type=lambda word: word.lower() == "true", help=text)
    parser.add_argument("--count_exclude_pattern", default="", help="leave matching names out of the total")
    parser.add_argument("--printoptions", nargs="*", type=parse_numpy_printoption, help="such as precision=3")
    given = parser.parse_args((argv or sys.argv)[1:])
    print_tensors_in_checkpoint_file(
        given.file_name,
        given.tensor_name,
        given.all_tensors,
        given.all_tensor_names,
        given.count_exclude_pattern,
    )
