"""`tf.layers.Layer`: builds its variables in a variable scope at the first call, and reuses them after."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tfcompat.builders import array, initializers, math, state
from tfcompat.framework import context, dtypes, nest, scopes
from tfcompat.framework.composite import CompositeTensor
from tfcompat.framework.conversion import convert_to_tensor
from tfcompat.framework.graph import graph_of
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.operation import Operation
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor import Tensor, TensorLike
from tfcompat.framework.tensor_spec import TensorSpec
from tfcompat.framework.trackable.base import Trackable
from tfcompat.models.layers import identifiers, naming
from tfcompat.models.layers.holder import Entry, Holder
from tfcompat.models.layers.input_spec import InputSpec, assert_input_compatibility

_KEYWORDS = {"input_shape", "batch_input_shape", "batch_size", "activity_regularizer", "autocast", "dynamic"}
_COPIED_SHALLOWLY = {"_updates", "_losses", "_eager_losses", "_scope", "_current_scope", "_convolution_op"}


class _Call(NamedTuple):
    inputs: Any
    training: Any
    frozen: bool


class _Calls(threading.local):
    """The layer calls in progress, outermost first."""

    def __init__(self) -> None:
        self.stack: list[_Call] = []


_calls = _Calls()


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _add_elements_to_collection(elements: Any, collection_list: Any) -> None:
    """Adds those not yet there."""
    if context.executing_eagerly():
        raise RuntimeError("Using collections from Layers not supported in Eager mode.")
    if elements := nest.flatten(elements):
        for key in nest.flatten(collection_list):
            collection = scopes.get_collection_ref(key)
            present = set(map(id, collection))
            collection.extend(item for item in elements if id(item) not in present)


def _as_input(value: Any) -> Any:
    return convert_to_tensor(value) if isinstance(value, np.ndarray | float | int) else value


def _regularization(name: str, variable: Any, regularizer: Callable[[Any], Any]) -> Any:
    with scopes.name_scope(f"{name}/Regularizer"):
        return regularizer(variable)


def _default_initializer(name: str, dtype: dtypes.DType) -> Any:
    if dtype.is_floating:
        return initializers.GlorotUniform()
    if dtype.is_integer or dtype.is_bool:
        return initializers.Zeros()
    raise ValueError(f"An initializer for variable {name} of type {dtype.name} is required")


class Layer(Holder, Trackable):
    # The constructor arguments, kept as attributes, that `get_config` reports for a built-in layer.
    _settings: ClassVar[tuple[str, ...]] = ()
    built = False
    supports_masking = False
    _name: Any = None
    _scope: Any = None
    _current_scope: Any = None
    _reuse: Any = None
    _dtype: Any = None
    _graph: Any = None
    _input_spec: Any = None
    _activity_regularizer: Any = None
    _keras_style = False
    _use_resource_variables = False

    def __init__(self, trainable: bool = True, name: Any = None, dtype: Any = None, **kwargs: Any) -> None:
        scope, self._reuse = kwargs.pop("_scope", None), kwargs.pop("_reuse", None)
        for key in kwargs.keys() - _KEYWORDS:
            raise TypeError("Keyword argument not understood:", key)
        if kwargs.get("dynamic"):
            raise NotImplementedError("tf.layers.Layer does not support dynamic=True")
        self._keras_style = naming.in_keras_style()
        if self._keras_style and (scope is not None or self._reuse is not None):
            raise ValueError("scope and reuse arguments are not allowed when keras style layers are enabled")
        self._trainable, self.built = trainable, False
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype.name
        self._activity_regularizer = identifiers.regularizer(kwargs.get("activity_regularizer"))
        if "batch_input_shape" in kwargs:
            self._batch_input_shape = tuple(kwargs["batch_input_shape"])
        elif "input_shape" in kwargs:
            self._batch_input_shape = (kwargs.get("batch_size"), *kwargs["input_shape"])
        self._init_set_name(name)
        if scope:
            with state.variable_scope(scope) as self._scope:
                pass

    def _init_set_name(self, name: Any) -> None:
        if isinstance(name, state.VariableScope):
            self._name, self._base_name = self._make_unique_name()[0], name.name
        elif name:
            self._name = self._base_name = name
        else:
            self._name, self._base_name = self._make_unique_name()

    def _make_unique_name(
        self, name_uid_map: Any = None, avoid_names: Any = None, namespace: str = "", zero_based: bool = False
    ) -> tuple[str, str]:
        base = naming.to_snake_case(type(self).__name__)
        return naming.unique_name(base, name_uid_map, avoid_names, namespace, zero_based), base

    name = property(lambda self: self._name)
    dtype = property(lambda self: self._dtype)
    dynamic = property(lambda self: False)

    @property
    def graph(self) -> Any:
        if context.executing_eagerly():
            raise RuntimeError("Layer.graph not supported when executing eagerly.")
        return self._graph

    @property
    def scope_name(self) -> str:
        if not self._scope:
            raise ValueError(
                f'No name available for layer scope because the layer "{self._name}" has not been used yet.'
            )
        return self._scope.name

    @property
    def input_spec(self) -> Any:
        return self._input_spec

    @input_spec.setter
    def input_spec(self, value: Any) -> None:
        if not all(spec is None or isinstance(spec, InputSpec) for spec in nest.flatten(value)):
            raise TypeError(f"Layer input_spec must be an instance of InputSpec. Got: {value}")
        self._input_spec = value

    @property
    def activity_regularizer(self) -> Any:
        return self._activity_regularizer

    @activity_regularizer.setter
    def activity_regularizer(self, regularizer: Any) -> None:
        self._activity_regularizer = regularizer

    def build(self, input_shape: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def _set_scope(self, scope: Any = None) -> None:
        if self._scope is None:
            # A reusing layer must find the plain name, where a new one takes the next free name.
            target = self._base_name if scope is None and self._reuse else scope
            with state.variable_scope(target, default_name=self._base_name) as self._scope:
                pass

    def _name_scope(self) -> str:
        return self.name if self._keras_style else self._current_scope.original_name_scope

    @contextlib.contextmanager
    def _entered(self, scope: Any = None) -> Iterator[None]:
        """Opens the layer's variable scope and name scope."""
        with contextlib.ExitStack() as stack:
            if not self._keras_style:
                self._set_scope(scope)
                self._current_scope = stack.enter_context(
                    state.variable_scope(
                        self._scope, reuse=bool(self.built) or self._reuse, auxiliary_name_scope=False
                    )
                )
            elif scope is not None:
                raise ValueError(f"scope argument not allowed when keras style layers are enabled: {scope}")
            stack.enter_context(scopes.name_scope(self._name_scope()))
            yield

    def add_weight(
        self,
        name: str,
        shape: Any,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = state.VariableSynchronization.AUTO,
        aggregation: Any = state.VariableAggregation.NONE,
        partitioner: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Makes or reuses a variable. `experimental_autocast` is accepted: these layers never cast."""
        for key in kwargs.keys() - {"experimental_autocast"}:
            raise TypeError("Unknown keyword argument:", key)
        on_read = synchronization == state.VariableSynchronization.ON_READ
        if on_read and trainable:
            raise ValueError(
                "Synchronization value can be set to VariableSynchronization.ON_READ only for non-trainable"
                f" variables, and {name} has trainable=True."
            )
        trainable = bool(self.trainable and not on_read and (trainable is None or trainable))
        dtype = dtypes.as_dtype((self.dtype or dtypes.float32) if dtype is None else dtype).base_dtype
        self._dtype = self._dtype or dtype.name
        shape, initializer = () if shape is None else shape, identifiers.initializer(initializer)
        options = {
            "trainable": trainable,
            "constraint": identifiers.constraint(constraint),
            "synchronization": synchronization,
            "aggregation": aggregation,
        }
        regularizer = identifiers.regularizer(regularizer)
        if self._keras_style:
            if partitioner is not None:
                raise ValueError("Keras style layers do not support a partitioner")
            make: Any = initializer or _default_initializer(name, dtype)
            if isinstance(make, type):
                make = make()
            variable = state.VariableV1(
                lambda: make(TensorShape(shape).as_list(), dtype=dtype),
                name=name,
                dtype=dtype,
                use_resource=use_resource is not False,
                **options,
            )
            self._regularize(name, variable, regularizer, set())
        else:
            lasting = not scopes.executing_eagerly_outside_functions()
            # A shared variable is regularized by the layer that made it, and only by that one.
            existing = set(map(id, state.global_variables())) if regularizer and lasting else set()
            with self._entered():
                scope = self._current_scope
                if initializer is None:
                    initializer = identifiers.initializer(scope.initializer)
                variable = state.get_variable(
                    name,
                    shape,
                    dtype,
                    _default_initializer(name, dtype) if initializer is None else initializer,
                    partitioner=partitioner,
                    use_resource=use_resource or self._use_resource_variables or scope.use_resource,
                    **options,
                )
                self._regularize(name, variable, regularizer, existing)
            # A custom getter, or the layer that made the variable, has the last word.
            trainable = trainable and getattr(variable, "trainable", True)
        for part in variable if isinstance(variable, state.PartitionedVariable) else [variable]:
            self._track(part, trainable)
        if isinstance(variable, Trackable):
            self._track_trackable(variable, name, overwrite=True)
        return variable

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        return self.add_weight(*args, **kwargs)

    def _regularize(self, name: str, variable: Any, regularizer: Any, existing: set[int]) -> None:
        parts = list(variable) if isinstance(variable, state.PartitionedVariable) else [variable]
        if regularizer and not any(id(part) in existing for part in parts):
            # A layer first called in a loop or a branch still needs a loss that can be used outside it.
            with scopes.init_scope():
                self.add_loss([functools.partial(_regularization, name, part, regularizer) for part in parts])

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Takes tensors, or functions without arguments, which are called whenever `losses` is read."""
        eager, added = context.executing_eagerly(), []
        for loss in nest.flatten(losses):
            if loss is None:
                continue
            if not callable(loss) and not isinstance(loss, TensorLike):
                loss = convert_to_tensor(loss, dtypes.float32)
            per_call = eager and not callable(loss)
            (self._eager_losses if per_call else self._losses).append(Entry(loss, inputs))
            added.append(loss)
        if not eager:
            values = [loss() if callable(loss) else loss for loss in added]
            _add_elements_to_collection([v for v in values if v is not None], GraphKeys.REGULARIZATION_LOSSES)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        """Takes ops, or functions that make them. In eager mode they run at once, if trainable."""
        call = _calls.stack[-1] if _calls.stack else _Call(inputs, None, not self.trainable)
        for update in _listed(updates):
            if scopes.executing_eagerly_outside_functions():
                if callable(update) and not call.frozen:
                    update()
                continue
            update = update() if callable(update) else update
            if not isinstance(update, Operation):
                update = update.op if hasattr(update, "op") else convert_to_tensor(update)
            self._updates.append(Entry(update, call.inputs))

    @functools.cached_property
    def _call_fn_args(self) -> list[str]:
        parameters = inspect.signature(self.call).parameters.values()
        return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]

    def _settle_training(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A layer called without `training` by another layer takes that layer's value."""
        given = {**dict(zip(self._call_fn_args[1:], args)), **kwargs}
        if given.get("training") is not None or not _calls.stack:
            return given.get("training")
        inherited = _calls.stack[-1].training
        if inherited is not None and "training" in self._call_fn_args[1 + len(args) :]:
            kwargs["training"] = inherited
        return inherited

    def _maybe_build(self, inputs: Any) -> None:
        if self.built:
            return
        flat = nest.flatten(inputs)
        if self._dtype is None and flat and isinstance(getattr(flat[0], "dtype", None), dtypes.DType):
            self._dtype = flat[0].dtype.base_dtype.name
        shaped = all(hasattr(item, "shape") for item in flat)
        self.build(nest.map_structure(lambda item: item.shape, inputs) if shaped else None)
        self.built = True

    def _regularize_activity(self, inputs: Any, outputs: Any) -> None:
        with scopes.name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                loss = self._activity_regularizer(output)
                if loss is not None:
                    self.add_loss(loss / math.cast(array.shape(output)[0], loss.dtype), inputs)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        eager = context.executing_eagerly()
        with contextlib.ExitStack() as stack:
            flat = nest.flatten(inputs)
            if not eager:
                tensors = [item for item in flat if isinstance(item, Tensor | CompositeTensor)]
                stack.enter_context(graph_of(tensors).as_default())
            elif not _calls.stack:
                for layer, _ in self._family():
                    layer._eager_losses.clear()
            if any(isinstance(item, np.ndarray | float | int) for item in flat):
                inputs = nest.map_structure(_as_input, inputs)
            stack.enter_context(self._entered(kwargs.pop("scope", None)))
            if "scope" in self._call_fn_args[1 + len(args) :] and not self._keras_style:
                kwargs["scope"] = self._current_scope
            frozen = not self.trainable or bool(_calls.stack and _calls.stack[-1].frozen)
            call = _Call(inputs, self._settle_training(args, kwargs), frozen)
            stack.enter_context(context.pushed(_calls.stack, call))
            assert_input_compatibility(self.input_spec, inputs, self.name)
            self._maybe_build(inputs)
            outputs = self.call(inputs, *args, **kwargs)
            if outputs is None and not eager:
                raise ValueError(
                    f"A layer's `call` method should return tensors, not None (layer: {self.name})."
                )
            if self._activity_regularizer:
                self._regularize_activity(inputs, outputs)
            if not eager and not self._keras_style:
                _add_elements_to_collection(self.updates, GraphKeys.UPDATE_OPS)
        return outputs

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return self.__call__(inputs, *args, **kwargs)

    def compute_output_shape(self, input_shape: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape")

    def compute_output_signature(self, input_signature: Any) -> Any:
        shapes = self.compute_output_shape(nest.map_structure(lambda spec: spec.shape, input_signature))
        dtype = self.dtype or nest.flatten(input_signature)[0].dtype
        return nest.map_structure(lambda shape: TensorSpec(shape, dtype), shapes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if not self.supports_masking and any(item is not None for item in nest.flatten(mask)):
            raise TypeError(f"Layer {self.name} does not support masking, but was passed a mask: {mask}")
        return mask if self.supports_masking else None

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"You tried to call `count_params` on {self.name}, but the layer isn't built.")
        return self._count_weights()

    def get_config(self) -> dict[str, Any]:
        config = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype}
        if hasattr(self, "_batch_input_shape"):
            config["batch_input_shape"] = self._batch_input_shape
        return {**config, **{key: identifiers.serialize(getattr(self, key)) for key in self._settings}}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        return cls(**config)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """The copy shares the original's graph, tensors and variables."""
        twin = memo[id(self)] = object.__new__(type(self))
        for key, value in vars(self).items():
            if key in _COPIED_SHALLOWLY:
                vars(twin)[key] = copy.copy(value)
                continue
            is_container = isinstance(value, list | tuple) or key == "_self_dependencies"
            for item in nest.flatten(value) if is_container else [value]:
                if isinstance(item, TensorLike | Operation):
                    memo.setdefault(id(item), item)
            vars(twin)[key] = value if key == "_graph" else copy.deepcopy(value, memo)
        return twin
