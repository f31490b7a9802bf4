"""tf.data.Dataset as TensorFlow 2 has it. `dataset_v1` adds what TensorFlow 1 has besides."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfcompat.builders import array, checks, math
from tfcompat.framework import context, dtypes
from tfcompat.framework.composite import BatchableTypeSpec, CompositeTensor, TypeSpec
from tfcompat.framework.conversion import convert, convert_n_to_tensor
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.registry import lookup
from tfcompat.framework.scopes import control_dependencies, inside_function, name_scope
from tfcompat.framework.shapes import TensorShape, as_shape
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.ops.datasets.base import AUTOTUNE
from tfcompat.pipelines.datasets import arguments, generators, nest, structure
from tfcompat.pipelines.datasets.arguments import int64
from tfcompat.pipelines.datasets.functions import Function, element_function, stateful_function
from tfcompat.pipelines.datasets.iterators import IteratorV2
from tfcompat.pipelines.datasets.methods_v2 import NewerMethods, with_hints
from tfcompat.pipelines.datasets.options import Options
from tfcompat.pipelines.datasets.specs import HeldInVariant

_SAME: Any = object()


class DatasetV2(NewerMethods, CompositeTensor):
    """A subclass supplies `element_spec` and `_inputs`."""

    # In TensorFlow 1 a function may end its dataset, and each eager iterator shuffles and caches anew.
    _is_v1 = False

    def __init__(self, variant_tensor: Any) -> None:
        self._variant_tensor = variant_tensor

    @property
    def element_spec(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__}.element_spec")

    def _inputs(self) -> list[DatasetV2]:
        return []

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    _graph = property(lambda self: getattr(self._variant_tensor, "graph", None) or get_default_graph())
    _flat_structure = property(lambda self: structure.attrs(self.element_spec))
    _flat_types = property(lambda self: structure.get_flat_tensor_types(self.element_spec))
    _flat_shapes = property(lambda self: structure.get_flat_tensor_shapes(self.element_spec))

    def options(self) -> Options:
        return functools.reduce(Options.merge, [x.options() for x in self._inputs()], Options())

    def _has_captured_ref(self) -> bool:
        return any(source._has_captured_ref() for source in self._inputs())

    def _rewrites(self) -> list[str]:
        return [] if self._has_captured_ref() else self.options()._static_optimizations()

    def _apply_options(self) -> DatasetV2:
        dataset = self
        if rewrites := self._rewrites():
            dataset = dataset._then("OptimizeDataset", convert(rewrites, dtypes.string, "optimizations"))
        if self.options().experimental_optimization.autotune is not False:
            dataset = dataset._then("ModelDataset")
        if (stats := self.options().experimental_stats).aggregator is not None:
            dataset = stats.aggregator._watch(dataset, stats)
        return dataset

    def __iter__(self) -> Any:
        if not (context.executing_eagerly() or inside_function()):
            raise RuntimeError(
                "__iter__() is only supported inside of tf.function or when eager execution is enabled."
            )
        return IteratorV2(self)

    def _iterate_in_graph(self) -> Callable[[], Any]:
        """For AutoGraph's `for`."""
        return IteratorV2(self)._iterate_in_graph()

    def __repr__(self) -> str:
        if context.process.v2_behavior:
            return f"<{type(self).__name__} element_spec={self.element_spec!r}>"
        shapes, types = (structure.legacy(self.element_spec, what) for what in ("shapes", "types"))
        shown = str(nest.map_structure(str, shapes)), str(nest.map_structure(repr, types))
        return "<{} shapes: {}, types: {}>".format(type(self).__name__, *[x.replace("'", "") for x in shown])

    # Making datasets

    @classmethod
    def _of_this_version(cls, dataset: DatasetV2) -> Any:
        return dataset

    @classmethod
    def _make(
        cls, op_type: str, *inputs: Any, spec: Any, sources: Sequence[DatasetV2] = (), **attrs: Any
    ) -> Any:
        """Adds a dataset op. As an input, a `Function` means its captured tensors; as an attr, its body."""
        functions = [x for x in inputs if isinstance(x, Function)]
        attrs = {key: x.body if isinstance(x, Function) else x for key, x in attrs.items()}
        attrs |= {key: x for key, x in structure.attrs(spec).items() if key in lookup(op_type).attrs}
        variant = emit(op_type, *[x.captured if isinstance(x, Function) else x for x in inputs], **attrs)
        return cls._of_this_version(VariantDataset(variant, spec, sources, functions))

    def _then(self, op_type: str, *inputs: Any, spec: Any = _SAME, **attrs: Any) -> Any:
        spec = self.element_spec if spec is _SAME else spec
        return self._make(op_type, self._variant_tensor, *inputs, spec=spec, sources=[self], **attrs)

    def _function(self, func: Callable[..., Any], caller: str) -> Function:
        return element_function(func, self.element_spec, caller)

    def _predicate(self, func: Callable[..., Any], caller: str) -> Function:
        function = self._function(func, caller)
        if not function.returns_scalar(dtypes.bool):
            raise ValueError(f"`predicate` must return a scalar boolean tensor, not {function.output_spec}.")
        return function

    def _expanding(self, func: Callable[..., Any], caller: str) -> tuple[Function, dict[str, Any]]:
        """A function that returns a dataset, and the keywords for its op."""
        function = self._function(func, caller)
        if not isinstance(function.output_spec, DatasetSpec):
            raise TypeError(f"`map_func` must return a `Dataset` object. Got {function.output_spec}")
        return function, {"f": function, "spec": function.output_spec.element_spec}

    @property
    def _lasts_across_iterators(self) -> bool | None:
        return (not self._is_v1 and context.executing_eagerly()) or None

    # Sources

    @classmethod
    def from_tensors(cls, tensors: Any) -> Any:
        element = structure.normalize_element(tensors)
        spec = structure.type_spec_from_value(element)
        return cls._make("TensorDataset", structure.to_tensor_list(spec, element), spec=spec)

    @classmethod
    def from_tensor_slices(cls, tensors: Any) -> Any:
        element = structure.normalize_element(tensors)
        whole = structure.type_spec_from_value(element)
        spec, flat = structure.unbatched(whole), structure.to_batched_tensor_list(whole, element)
        functools.reduce(TensorShape.merge_with, [x.shape[:1] for x in flat], TensorShape([None]))
        if not flat:
            raise IndexError("from_tensor_slices needs at least one tensor")
        return cls._make("TensorSliceDataset", flat, spec=spec)

    @classmethod
    def from_generator(
        cls,
        generator: Any,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
    ) -> Any:
        if not callable(generator):
            raise TypeError("`generator` must be callable.")
        if (output_signature is None) == (output_types is None) or (output_signature and output_shapes):
            raise TypeError("Give either `output_signature`, or `output_types` and perhaps `output_shapes`.")
        if not all(isinstance(part, TypeSpec) for part in nest.flatten(output_signature or ())):
            raise TypeError(f"`output_signature` must be made of `tf.TypeSpec`s, but is {output_signature}")
        spec = output_signature or generators.generated_spec(output_types, output_shapes)
        tensors = [] if args is None else convert_n_to_tensor(list(args), name="args")
        to_element = functools.partial(generators.to_element, spec)
        return cls.from_tensors(0).flat_map(
            lambda _: cls._make(
                "PyGeneratorDataset", tensors, spec=spec, generator=generator, convert=to_element
            )
        )

    @classmethod
    def range(cls, *args: Any, output_type: Any = dtypes.int64) -> Any:
        if output_type != dtypes.int64:
            return cls.range(*args).map(lambda number: math.cast(number, output_type))
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Invalid arguments to RangeDataset: {args}")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        return cls._make(
            "RangeDataset", *map(int64, bounds, ("start", "stop", "step")), spec=TensorSpec([], dtypes.int64)
        )

    @classmethod
    def zip(cls, *several: Any, datasets: Any = None) -> Any:
        if bool(several) == (datasets is not None):
            raise TypeError("Give the datasets either by position or as `datasets`.")
        datasets = several[0] if len(several) == 1 else several or datasets
        sources = nest.flatten(datasets)
        for source in sources:
            if not isinstance(source, DatasetV2):
                hint = " Please use a tuple, not a list." if isinstance(source, list) else ""
                raise TypeError(
                    f"The argument to `Dataset.zip()` must be a nested structure of datasets.{hint}"
                )
        spec = nest.pack_sequence_as(datasets, [source.element_spec for source in sources])
        return cls._make(
            "ZipDataset", [source._variant_tensor for source in sources], spec=spec, sources=sources
        )

    @classmethod
    def list_files(cls, file_pattern: Any, shuffle: Any = None, seed: Any = None) -> Any:
        from tfcompat.builders import strings

        with name_scope("list_files"):
            pattern = convert(arguments.paths(file_pattern), dtypes.string, "file_pattern")
            names = raw.MatchingFiles(pattern)
            found = math.greater(array.shape(names)[0], 0, name="match_not_empty")
            message = math.add(
                "No files matched pattern: ", strings.reduce_join(pattern, separator=", "), name="message"
            )
            with control_dependencies(
                [checks.Assert(found, [message], summarize=1, name="assert_not_empty")]
            ):
                names = array.identity(names)
            dataset = cls._make("TensorSliceDataset", [names], spec=TensorSpec([], dtypes.string))
            if shuffle is None or shuffle:
                dataset = dataset.shuffle(math.maximum(array.shape(names, out_type=dtypes.int64)[0], 1), seed)
            return dataset

    # Transformations

    def apply(self, transformation_func: Callable[[Any], Any]) -> Any:
        dataset = transformation_func(self)
        if not isinstance(dataset, DatasetV2):
            raise TypeError(f"`transformation_func` must return a Dataset. Got {dataset}.")
        return self._of_this_version(dataset)

    def with_options(self, options: Options) -> Any:
        dataset = VariantDataset(self._variant_tensor, self.element_spec, [self])
        dataset._options = dataset._options.merge(options)
        return self._of_this_version(dataset)

    def concatenate(self, dataset: DatasetV2) -> Any:
        spec = structure.common_spec(self.element_spec, dataset.element_spec, "Two datasets to concatenate")
        return self._make(
            "ConcatenateDataset",
            self._variant_tensor,
            dataset._variant_tensor,
            spec=spec,
            sources=[self, dataset],
        )

    def prefetch(self, buffer_size: Any) -> Any:
        return self._then(
            "PrefetchDataset", arguments.optional_param_to_tensor("buffer_size", buffer_size, AUTOTUNE)
        )

    def repeat(self, count: Any = None) -> Any:
        return self._then("RepeatDataset", arguments.optional_param_to_tensor("count", count, -1))

    def enumerate(self, start: Any = 0) -> Any:
        return self.zip((self.range(start, np.iinfo(np.int64).max), self))

    def shuffle(self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: Any = None) -> Any:
        return self._then(
            "ShuffleDataset",
            int64(buffer_size, "buffer_size"),
            *arguments.get_seed(seed),
            reshuffle_each_iteration=reshuffle_each_iteration,
            across_iterators=self._lasts_across_iterators,
        )

    def cache(self, filename: Any = "") -> Any:
        name = convert(arguments.paths(filename), dtypes.string, "filename")
        return self._then("CacheDataset", name, across_iterators=self._lasts_across_iterators)

    def take(self, count: Any) -> Any:
        return self._then("TakeDataset", int64(count, "count"))

    def skip(self, count: Any) -> Any:
        return self._then("SkipDataset", int64(count, "count"))

    def shard(self, num_shards: Any, index: Any) -> Any:
        return self._then("ShardDataset", int64(num_shards, "num_shards"), int64(index, "index"))

    def batch(self, batch_size: Any, drop_remainder: Any = False) -> Any:
        size, drop = int64(batch_size, "batch_size"), convert(drop_remainder, dtypes.bool, "drop_remainder")
        spec = structure.batched(self.element_spec, arguments.static_batch_size(size, drop))
        return self._then("BatchDatasetV2", size, drop, spec=spec)

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
    ) -> Any:
        if padded_shapes is None:
            padded_shapes = structure.legacy(self.element_spec, "shapes")
        if padding_values is not None and not nest.is_sequence(padding_values):
            padding_values = nest.map_structure(lambda _: padding_values, self.element_spec)
        size = int64(batch_size, "batch_size")
        shapes, values, padded = arguments.paddings(self.element_spec, padded_shapes, padding_values)
        drop = convert(drop_remainder, dtypes.bool, "drop_remainder")
        spec = structure.batched(padded, arguments.static_batch_size(size, drop))
        return self._then("PaddedBatchDatasetV2", size, shapes, values, drop, spec=spec)

    def unbatch(self) -> Any:
        spec, dataset = structure.unbatched(self.element_spec), self
        parts = nest.flatten(self.element_spec)
        shapes = [part.shape[:1] for part in parts if isinstance(part, TensorSpec)]
        try:
            functools.reduce(TensorShape.merge_with, shapes, TensorShape([None]))
        except ValueError:
            raise ValueError("Cannot unbatch an input whose components have different batch sizes.") from None
        if len(shapes) < len(parts):  # Whatever is packed in a variant has to be packed row by row.
            whole = (self.element_spec,) if type(self.element_spec) is not tuple else self.element_spec
            dataset = self.map(lambda *element: structure.to_batched_tensor_list(whole, element))
        return dataset._then("UnbatchDataset", spec=spec)

    def window(self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False) -> Any:
        numbers = map(int64, (size, size if shift is None else shift, stride), ("size", "shift", "stride"))
        return self._then(
            "WindowDataset",
            *numbers,
            convert(drop_remainder, dtypes.bool, "drop_remainder"),
            spec=nest.map_structure(DatasetSpec, self.element_spec),
        )

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Any:
        return self._map(map_func, num_parallel_calls, preserve_cardinality=not self._is_v1)

    def _map(self, map_func: Callable[..., Any], num_parallel_calls: Any, **attrs: Any) -> Any:
        function = self._function(map_func, "Dataset.map")
        keywords = {"f": function, "spec": function.output_spec, **attrs}
        if num_parallel_calls is None:
            return self._then("MapDataset", function, **keywords)
        calls = convert(num_parallel_calls, dtypes.int32, "num_parallel_calls")
        return self._then("ParallelMapDataset", function, calls, **keywords)

    def flat_map(self, map_func: Callable[..., Any]) -> Any:
        function, keywords = self._expanding(map_func, "Dataset.flat_map")
        return self._then("FlatMapDataset", function, **keywords)

    def interleave(
        self,
        map_func: Callable[..., Any],
        cycle_length: Any = AUTOTUNE,
        block_length: Any = 1,
        num_parallel_calls: Any = None,
    ) -> Any:
        function, keywords = self._expanding(map_func, "Dataset.interleave")
        lengths = (
            arguments.optional_param_to_tensor("cycle_length", cycle_length, AUTOTUNE),
            arguments.optional_param_to_tensor("block_length", block_length, 1),
        )
        if num_parallel_calls is None:
            return self._then("InterleaveDataset", function, *lengths, **keywords)
        calls = int64(num_parallel_calls, "num_parallel_calls")
        return self._then("ParallelInterleaveDatasetV2", function, *lengths, calls, **keywords)

    def filter(self, predicate: Callable[..., Any]) -> Any:
        function = self._predicate(predicate, "Dataset.filter")
        return self._then("FilterDataset", function, predicate=function)

    def reduce(self, initial_state: Any, reduce_func: Callable[..., Any]) -> Any:
        with name_scope("initial_state"):
            state = structure.normalize_element(initial_state)
        function, spec = stateful_function(
            reduce_func, structure.type_spec_from_value(state), self.element_spec, "reduce"
        )
        flat = structure.to_tensor_list(spec, state)
        results = raw.ReduceDataset(
            self._variant_tensor, flat, function.captured, f=function.body, **structure.attrs(spec)
        )
        return structure.from_compatible_tensor_list(spec, results)


for _names, _hints in {
    """cache concatenate enumerate filter flat_map padded_batch prefetch reduce repeat shard shuffle skip take
    unbatch window with_options""": "name",
    "batch": "num_parallel_calls deterministic name",
    "interleave": "deterministic name",
    "map": "deterministic synchronous use_unbounded_threadpool name",
}.items():
    for _name in _names.split():
        setattr(DatasetV2, _name, with_hints(vars(DatasetV2)[_name], _hints))
for _name in "from_generator from_tensor_slices from_tensors list_files range zip".split():
    setattr(DatasetV2, _name, classmethod(with_hints(vars(DatasetV2)[_name].__func__)))


class VariantDataset(DatasetV2):
    """What every source and transformation returns."""

    def __init__(
        self, variant: Any, spec: Any, sources: Sequence[DatasetV2] = (), functions: Sequence[Function] = ()
    ) -> None:
        DatasetV2.__init__(self, variant)  # A subclass may also be a DatasetV1, whose constructor differs.
        self._spec, self._sources = spec, list(sources)
        self._options = super().options()
        self._captures_ref = super()._has_captured_ref() or any(
            x.is_alias for f in functions for x in f.captured
        )

    @property
    def element_spec(self) -> Any:
        return self._spec

    def _inputs(self) -> list[DatasetV2]:
        return self._sources

    def options(self) -> Options:
        return self._options.merge(Options())

    def _has_captured_ref(self) -> bool:
        return self._captures_ref


class DatasetSpec(HeldInVariant, BatchableTypeSpec):
    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self.element_spec = self._element_spec = element_spec
        self._dataset_shape = as_shape(dataset_shape)

    @staticmethod
    def from_value(value: DatasetV2) -> DatasetSpec:
        return DatasetSpec(value.element_spec)

    @property
    def value_type(self) -> type:
        return DatasetV2

    def _serialize(self) -> tuple[Any, ...]:
        return self.element_spec, self._dataset_shape

    @property
    def _component_specs(self) -> TensorSpec:
        return TensorSpec(self._dataset_shape, dtypes.variant)

    def _to_components(self, value: Any) -> Any:
        return value._variant_tensor

    def _from_components(self, components: Any) -> Any:
        if self._dataset_shape.ndims == 0:
            return VariantDataset(components, self.element_spec)
        return _Datasets(components, self)

    def stack(self, datasets: Sequence[DatasetV2], name: str) -> _Datasets:
        spec = self.element_spec
        for dataset in datasets:
            spec = structure.common_spec(spec, dataset.element_spec, "The datasets in a list")
        variants = raw.PackVariants([dataset._variant_tensor for dataset in datasets], name=name)
        return _Datasets(variants, DatasetSpec(spec, [len(datasets)]))

    def _batch(self, batch_size: int | None) -> DatasetSpec:
        return DatasetSpec(self.element_spec, TensorShape([batch_size]).concatenate(self._dataset_shape))

    def _unbatch(self) -> DatasetSpec:
        if self._dataset_shape.ndims == 0:
            raise ValueError("Unbatching a dataset is only supported for rank >= 1")
        return DatasetSpec(self.element_spec, self._dataset_shape[1:])

    def _to_batched_tensor_list(self, value: Any) -> list[Any]:
        self._unbatch()
        return [value._variant_tensor]


class _Datasets(CompositeTensor):
    """A tensor of datasets, which is of use only once it is sliced or unbatched."""

    def __init__(self, variant: Any, spec: DatasetSpec) -> None:
        self._variant_tensor, self._spec = variant, spec

    @property
    def _type_spec(self) -> DatasetSpec:
        return self._spec


def from_variant(variant: Any, structure: Any) -> DatasetV2:
    return VariantDataset(variant, structure)


def to_variant(dataset: DatasetV2) -> Any:
    return dataset._variant_tensor
