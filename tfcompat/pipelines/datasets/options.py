"""tf.data.Options. Those that only tune TensorFlow's threads and optimiser cannot change an element."""

from __future__ import annotations

import enum
from typing import Any, ClassVar, TypeVar

from tfcompat.framework import context

_DEFAULT_REWRITES = ("map_and_batch_fusion", "noop_elimination", "shuffle_and_repeat_fusion")
T = TypeVar("T", bound="_Group")


def _fields(**names_by_type: str) -> dict[str, type]:
    kinds = {"bools": bool, "ints": int, "texts": str, "others": object}
    return {name: kinds[kind] for kind, names in names_by_type.items() for name in names.split()}


class AutoShardPolicy(enum.IntEnum):
    """How workers share a dataset. With one worker each policy gives it every element."""

    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2
    HINT = 3


class ExternalStatePolicy(enum.Enum):
    WARN = 0
    IGNORE = 1
    FAIL = 2


class AutotuneAlgorithm(enum.Enum):
    DEFAULT = 0
    HILL_CLIMB = 1
    GRADIENT_DESCENT = 2
    MAX_PARALLELISM = 3
    STAGE_BASED = 4


class _Group:
    _FIELDS: ClassVar[dict[str, type]]
    _DEFAULTS: ClassVar[dict[str, Any]] = {}

    def __getattr__(self, name: str) -> Any:
        if name not in self._FIELDS:
            raise AttributeError(f"{type(self).__name__} has no option {name!r}")
        kind = self._FIELDS[name]
        return vars(self).setdefault(name, kind()) if issubclass(kind, _Group) else self._DEFAULTS.get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._FIELDS:
            raise AttributeError(f"Cannot set the property {name} on {type(self).__name__}.")
        if not isinstance(value, self._FIELDS[name]):
            raise TypeError(f'Property "{name}" must be of type {self._FIELDS[name]}, got: {value!r}')
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(getattr(self, x) == getattr(other, x) for x in self._FIELDS)

    def _merged(self: T, other: T) -> T:
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge {type(self).__name__} with {type(other).__name__}")
        merged = type(self)()
        for name in {*vars(self), *vars(other)}:
            ours, theirs, default = (getattr(group, name) for group in (self, other, merged))
            if isinstance(ours, _Group):
                ours = ours._merged(theirs)
            elif ours == default or (context.process.v2_behavior and theirs != default):
                ours = theirs
            elif theirs not in (default, ours):
                raise ValueError(
                    f"Cannot merge incompatible values ({ours!r} and {theirs!r}) of option: {name}"
                )
            vars(merged)[name] = ours
        return merged


class MapVectorizationOptions(_Group):
    _FIELDS = _fields(bools="enabled use_choose_fastest")


class OptimizationOptions(_Group):
    _FIELDS = _fields(
        bools=f"""{" ".join(_DEFAULT_REWRITES)} apply_default_optimizations autotune autotune_buffers
        filter_fusion filter_with_random_uniform_fusion hoist_random_uniform map_and_filter_fusion map_fusion
        map_parallelization parallel_batch filter_parallelization inject_prefetch seq_interleave_prefetch""",
        ints="autotune_cpu_budget",
        others="autotune_algorithm",
    ) | {"map_vectorization": MapVectorizationOptions}


class AutotuneOptions(_Group):
    _FIELDS = _fields(bools="enabled", ints="cpu_budget initial_parallelism min_parallelism ram_budget") | {
        "autotune_algorithm": AutotuneAlgorithm
    }


class ServiceOptions(_Group):
    _FIELDS = _fields(bools="pinned")


class ThreadingOptions(_Group):
    _FIELDS = _fields(ints="max_intra_op_parallelism private_threadpool_size")


class StatsOptions(_Group):
    _FIELDS = _fields(bools="latency_all_edges", texts="prefix counter_prefix", others="aggregator")
    _DEFAULTS: ClassVar[dict[str, Any]] = {"prefix": "", "counter_prefix": ""}


class DistributeOptions(_Group):
    _FIELDS = _fields(bools="auto_shard", ints="num_devices") | {"auto_shard_policy": AutoShardPolicy}
    _DEFAULTS: ClassVar[dict[str, Any]] = {"auto_shard": True, "auto_shard_policy": AutoShardPolicy.AUTO}


class Options(_Group):
    _FIELDS = _fields(
        bools="""experimental_deterministic experimental_slack experimental_symbolic_checkpoint
        experimental_warm_start""",
        texts="dataset_name",
        others="framework_type",
    ) | {
        "autotune": AutotuneOptions,
        "experimental_service": ServiceOptions,
        "experimental_stateful_whitelist": list,
        "experimental_external_state_policy": ExternalStatePolicy,
        "experimental_distribute": DistributeOptions,
        "experimental_optimization": OptimizationOptions,
        "experimental_stats": StatsOptions,
        "experimental_threading": ThreadingOptions,
    }

    threading = property(lambda self: self.experimental_threading)
    deterministic = property(lambda self: self.experimental_deterministic)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(f"experimental_{name}" if name in ("threading", "deterministic") else name, value)

    def merge(self, options: Options) -> Options:
        return self._merged(options)

    def _static_optimizations(self) -> list[str]:
        """The rewrites that show in the elements, or in their errors."""
        group = self.experimental_optimization
        default = group.apply_default_optimizations is not False
        names = [
            x for x in _DEFAULT_REWRITES if (default if getattr(group, x) is None else getattr(group, x))
        ]
        return names + ["make_sloppy"] * (self.experimental_deterministic is False)
