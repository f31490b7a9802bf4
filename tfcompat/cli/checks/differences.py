"""The known differences from TensorFlow that a name or a keyword gives away. The docs have them all."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple


class Difference(NamedTuple):
    names: str  # Ends of paths, so that each covers every module that publishes it.
    text: str
    advice: str
    page: str
    keyword: str | None = None  # It applies only to a call that gives this argument.
    refused: bool = False


def _on(page: str, *rows: tuple[str, ...], refused: bool = False) -> list[Difference]:
    """A row is (names, text, advice) or (names, text, advice, keyword)."""
    return [Difference(row[0], row[1], row[2], page, (*row, None)[3], refused) for row in rows]


_NOTHING = "Nothing needs to change."
_SEED = "Compare distributions with TensorFlow's, and not single draws."
_REMOVE = "Leave the argument out."
DIFFERENCES = [
    *_on(
        "MIGRATION.md",
        (
            "set_random_seed",
            "repeats from run to run, but after control flow or tf.gradients its draws are not TensorFlow's",
            "Give an op its own `seed` where it must draw TensorFlow's numbers.",
        ),
        ("parameterized_truncated_normal", "draws other numbers than TensorFlow", _SEED),
        ("multinomial random.categorical", "may draw other numbers than TensorFlow on a large batch", _SEED),
        (
            "reduce_max reduce_min",
            "always propagates NaN",
            "If the input can hold NaN, mask it with tf.where first.",
        ),
        (
            "svd self_adjoint_eig eigh",
            "gives vectors with LAPACK's signs",
            "Fix each vector's sign yourself if you depend on it.",
        ),
        (
            "matrix_inverse linalg.inv",
            "has the true gradient with `adjoint`, which 1.15 ignores",
            "Expect other gradients than 1.15's.",
            "adjoint",
        ),
        (
            "py_func numpy_function",
            "runs on the host, one at a time",
            "Do not let two of them in one run wait for each other.",
        ),
        ("TensorArray", "allows a second write or read, and has no `grad`", "Use tf.gradients for `grad`."),
        ("RunMetadata timeline.Timeline", "holds no times for ops", "Profile with jax.profiler."),
        (
            "GPUOptions",
            "has no effect on memory",
            "Set XLA_PYTHON_CLIENT_PREALLOCATE or XLA_PYTHON_CLIENT_MEM_FRACTION.",
        ),
        *[
            ("ConfigProto", "leaves thread pools to JAX", "Limit the cores with taskset.", keyword)
            for keyword in ("intra_op_parallelism_threads", "inter_op_parallelism_threads")
        ],
    ),
    *_on(
        "docs/estimator.md",
        ("TPUEstimator", "behaves as with use_tpu=False", "Choose a batch size that fits one device."),
        (
            "numpy_input_fn pandas_input_fn",
            "shuffles whole epochs, and ignores num_threads",
            "Expect another order of rows.",
            "shuffle",
        ),
    ),
    *_on(
        "docs/input.md",
        ("Dataset.list_files", "raises an error if nothing matches", "Check the pattern first."),
        ("prefetch_to_device copy_to_device", "buffers on the host", _NOTHING),
    ),
    *_on(
        "docs/graph-files.md",
        (
            "convert_variables_to_constants",
            "also freezes variables that functions read, and refuses those that they change",
            "Freeze an inference graph.",
        ),
    ),
    *_on(
        "docs/optimizers.md",
        ("ScipyOptimizerInterface", "also optimises resource variables", "Pass var_list to leave them out."),
    ),
    *_on("docs/queues.md", ("ProfilerHook", "writes one span for a whole run", "Profile with jax.profiler.")),
    *_on(
        "docs/recurrent.md",
        (
            "raw_rnn dynamic_decode",
            "may shift the random values of later variables when only the graph has a seed",
            "Seed the initializers to get TensorFlow's values.",
        ),
    ),
    *_on(
        "docs/slim.md",
        ("recompute_grad rev_block", "saves no memory", "Use a smaller batch if memory runs out."),
    ),
    *_on(
        "docs/tensorflow-2.md",
        ("vectorized_map", "runs as a loop", "Write the batched form if it is too slow."),
    ),
    *_on(
        "docs/estimator.md",
        ("RunConfig", "refuses train_distribute", _REMOVE, "train_distribute"),
        ("RunConfig", "refuses eval_distribute", _REMOVE, "eval_distribute"),
        ("TPUEstimator", "refuses TPU embeddings", "Use embedding_column.", "embedding_config_spec"),
        refused=True,
    ),
    *_on(
        "docs/queues.md",
        ("learning.train", "refuses sync_optimizer", _REMOVE, "sync_optimizer"),
        refused=True,
    ),
    *_on("docs/slim.md", ("HParams", "refuses hparam_def", "Use JSON.", "hparam_def"), refused=True),
    *_on("docs/summaries.md", ("create_db_writer", "is refused", "Use create_file_writer."), refused=True),
    *_on(
        "docs/saved-objects.md",
        ("SaveOptions", "refuses save_debug_info", _REMOVE, "save_debug_info"),
        refused=True,
    ),
    *_on(
        "docs/tensorflow-2.md",
        ("function", "refuses AutoGraph's optional features", _REMOVE, "experimental_autograph_options"),
        refused=True,
    ),
]


def applying(path: str, keywords: Collection[str]) -> Iterator[Difference]:
    for row in DIFFERENCES:
        if row.keyword is None or row.keyword in keywords:
            if any(f".{path}".endswith(f".{name}") for name in row.names.split()):
                yield row
