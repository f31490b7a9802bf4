"""`tf.test.Benchmark`, and `tf.test.main`, which runs tests or benchmarks."""

from __future__ import annotations

import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from absl.testing import absltest

from tfcompat.framework import context, protos, scopes
from tfcompat.runtime.session import Session
from tfcompat.toolkits.platform import app


class Benchmark:
    """Methods whose names start with `benchmark` run under `--benchmarks=REGEX`."""

    @classmethod
    def is_abstract(cls) -> bool:
        return cls is Benchmark

    def _get_name(self, overwrite_name: str | None = None) -> str:
        """Names the outermost method of this object on the stack."""
        method, frame = None, sys._getframe().f_back
        while frame is not None:
            if frame.f_locals.get("self") is self:
                method = frame.f_code.co_name
            frame = frame.f_back
        return f"{type(self).__name__}.{overwrite_name or method}"

    def report_benchmark(
        self,
        iters: int | None = None,
        cpu_time: float | None = None,
        wall_time: float | None = None,
        throughput: float | None = None,
        extras: dict[str, Any] | None = None,
        name: str | None = None,
        metrics: list[dict[str, Any]] | None = None,
    ) -> None:
        """Prints the entry."""
        if os.environ.get("TEST_REPORT_FILE_PREFIX"):
            raise NotImplementedError("tfcompat lacks benchmark report files; unset TEST_REPORT_FILE_PREFIX")
        if extras is not None and not isinstance(extras, dict):
            raise TypeError("extras must be a dict")
        times = {"iters": iters, "cpu_time": cpu_time, "wall_time": wall_time, "throughput": throughput}
        fields = {"name": self._get_name(name), **times, "extras": extras, "metrics": metrics}
        lines = [f"  {key}: {value!r}" for key, value in fields.items() if value is not None]
        print("entry {", *lines, "}", sep="\n")

    def run_op_benchmark(
        self,
        sess: Any,
        op_or_tensor: Any,
        feed_dict: Any = None,
        burn_iters: int = 2,
        min_iters: int = 10,
        store_trace: bool = False,
        store_memory_usage: bool = True,
        name: str | None = None,
        extras: dict[str, Any] | None = None,
        mbs: float = 0,
    ) -> dict[str, Any]:
        """Reports the median time of a run. No allocator keeps statistics, so memory usage adds nothing."""
        if store_trace:
            raise NotImplementedError("tfcompat lacks run_op_benchmark's `store_trace`")
        seconds = []
        for _ in range(burn_iters + min_iters):
            start = time.perf_counter()
            sess.run(op_or_tensor, feed_dict)
            seconds.append(time.perf_counter() - start)
        seconds = seconds[burn_iters:]
        median = statistics.median(seconds) if seconds else -1
        spread = (
            {"wall_time_mean": statistics.fmean(seconds), "wall_time_stdev": statistics.pstdev(seconds)}
            if seconds
            else {}
        )
        values: dict[str, Any] = {
            "iters": min_iters,
            "wall_time": median,
            "throughput": mbs / median,
            "name": name,
        }
        values["extras"] = {**(extras or {}), **spread}
        self.report_benchmark(**values)
        return values

    def evaluate(self, tensors: Any) -> Any:
        return (context.get_default_session() or Session()).run(tensors)


def benchmark_config() -> Any:
    config = protos.ConfigProto()
    rewrites = config.graph_options.rewrite_options
    rewrites.dependency_optimization = rewrites.OFF
    return config


def _subclasses(cls: Any) -> Iterator[Any]:
    for each in cls.__subclasses__():
        yield each
        yield from _subclasses(each)


def benchmarks_main(true_main: Callable[[], Any], argv: list[str] | None = None) -> None:
    argv = sys.argv if argv is None else argv
    chosen = [word for word in argv if re.match("--?benchmarks=", word)]
    if not chosen:
        true_main()
        return
    pattern = chosen[0].partition("=")[2]

    def run(_: list[str]) -> None:
        for cls in dict.fromkeys(_subclasses(Benchmark)):
            for name in [] if cls.is_abstract() else dir(cls):
                path = f"{cls.__module__}.{cls.__name__}.{name}"
                if name.startswith("benchmark") and (pattern == "all" or re.search(pattern, path)):
                    getattr(cls(), name)()

    app.run(run, [word for word in argv if word not in chosen])


def main(argv: list[str] | None = None) -> None:
    benchmarks_main(lambda: app.run(lambda rest: absltest.main(argv=rest), argv), argv)


def eager_main(argv: list[str] | None = None) -> None:
    scopes.enable_eager_execution()
    main(argv)
