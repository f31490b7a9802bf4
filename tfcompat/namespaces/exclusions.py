"""The parts of TensorFlow that tfcompat leaves out on purpose, and what to do without each."""

from __future__ import annotations

import re
from typing import NamedTuple


class Exclusion(NamedTuple):
    subject: str
    paths: str  # A regular expression for the start of a path under `tensorflow`.
    advice: str

    def __str__(self) -> str:
        return f"tfcompat leaves out {self.subject}. {self.advice}"


CUSTOM_OPS = Exclusion(
    "custom C++ ops",
    r"(python\.)?(framework\.)?load_(op_|file_system_)?library|(python\.)?user_ops|contrib\.util\.loader"
    r"|sysconfig\.get_(include|lib|compile_flags|link_flags)",
    "Write the op as a JAX function, and give it to tfcompat.register_op.",
)
EXCLUSIONS = (
    Exclusion(
        "TensorFlow Lite",
        r"(contrib\.)?lite",
        "Write a SavedModel or a frozen graph here, and convert it where TensorFlow is installed.",
    ),
    Exclusion(
        "TensorRT",
        r"(contrib|experimental|python\.compiler)\.tensorrt|compiler\.tf2tensorrt",
        "Run the graph as it is: XLA compiles it for the GPU.",
    ),
    Exclusion(
        "the TensorFlow debugger",
        r"python\.debug|debugging\.experimental\.(en|dis)able_dump_debug_info",
        "Fetch the tensors or use tf.print and tf.check_numerics; TFCOMPAT_COMPILE=never runs op by op.",
    ),
    CUSTOM_OPS,
)


def covering(path: str) -> Exclusion | None:
    """`path` is under `tensorflow`, with or without `compat.v1`."""
    return next((x for x in EXCLUSIONS if re.match(rf"(compat\.v[12]\.)*({x.paths})(\.|$)", path)), None)
