"""A graph: its ops, their names, its collections, and the scopes that apply to new ops."""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from tfcompat.framework import context, devices, recording, registry
from tfcompat.framework.body import Body
from tfcompat.framework.operation import Operation
from tfcompat.framework.tensor import Tensor
from tfcompat.framework.text import as_str

_VALID_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_VALID_INNER_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")
_GRAPH_DEF_VERSION = 134
_op_order = itertools.count(1)
_graph_keys = itertools.count()


class _Scopes(threading.local):
    """The `with` blocks that a thread has open on one graph."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.name = ""
        self.controls: tuple[Operation, ...] = ()
        self.devices: tuple[Any, ...] = ()
        self.colocated: tuple[Operation, ...] = ()
        self.container = ""
        self.gradient_overrides: dict[str, str] = {}


class Graph:
    building_function = False
    last_loss_is_sum = False  # Then the replicas' losses are added, and not averaged.
    _building_function = property(lambda self: self.building_function)

    def __init__(self) -> None:
        self.body = Body(self, None, "graph")
        self.scopes = _Scopes(self.body)
        self.seed: int | None = None
        self.finalized = False
        self.rewirings = 0  # Counts edits of existing ops, which outdate plans.
        self.known_values: dict[Tensor, Any] = {}
        self._lock = threading.RLock()
        self._last_id = 0
        self.crossings = 0  # How many of the nodes counted stand for an Enter or a Switch.
        self._graph_key = f"grap-key-{next(_graph_keys)}/"
        self._nodes_by_name: dict[str, Operation] = {}
        self._names_in_use: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()

    # Ops

    def add_op(self, op_type: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str) -> Operation:
        """Adds an op whose attrs are settled and whose name is already unique."""
        self._check_not_finalized()
        scopes, op_def = self.scopes, registry.lookup(op_type)
        if not _VALID_NAME.fullmatch(name):
            raise ValueError(f"'{name}' is not a valid node name")
        if name in self._nodes_by_name:
            raise ValueError(f"Duplicate node name in graph: '{name}'")
        if op_type in scopes.gradient_overrides:
            attrs["_gradient_op_type"] = scopes.gradient_overrides[op_type]
        if scopes.container and "container" in attrs and not attrs["container"]:
            attrs["container"] = scopes.container
        body = scopes.body
        if (op_def.shape_only or op_type == "TensorListZerosLike") and len(inputs) == 1:
            # A gradient that needs only the shape of a forward value saves the shape, not the value.
            home = inputs[0].op.body
            if home is not body and body.differentiates(home):
                return home.add(op_type, list(inputs), op_type, **attrs)
        op = Operation(body, op_def, name, [body.adopt(tensor) for tensor in inputs], attrs)
        if scopes.controls:
            # As in TensorFlow, an op does not wait for what one of its inputs has waited for.
            op.made_after, earlier = scopes.controls, [x.op for x in op.inputs if x.op.body is body]
            op.control_inputs = [
                body.await_op(control)
                for control in scopes.controls
                if not any(x is control or control in x.made_after for x in earlier)
            ]
        self._place(op)
        with self._lock:
            self._last_id += 1
            op._id = next(_op_order)
            self._nodes_by_name[name] = op
        for tensor in op.inputs:
            tensor._consumers.append(op)
        if context.local.tapes:
            recording.record(op)
        return op

    def hold(self, tensor: Any) -> Tensor | None:
        """The parameter that stands for an eager tensor, if this graph takes those as parameters."""
        return None

    def _place(self, op: Operation) -> None:
        colocated, rules = self.scopes.colocated, self.scopes.devices
        if op.inputs and op.op_def.inputs[0].is_ref:  # An op that may change a variable runs beside it.
            colocated, rules = (*colocated, op.inputs[0].op), ()
        for rule in reversed(rules):
            op.device = devices.canonical_name(rule(op)) if callable(rule) else devices.merge(rule, op.device)
        if colocated:
            groups = {group.decode() for other in colocated for group in other.colocation_groups()}
            op.attrs["_class"] = tuple(sorted(groups))
            op.device = next((other.device for other in colocated if other.device), op.device)

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Any = None,
        input_types: Any = None,
        name: str | None = None,
        attrs: dict[str, Any] | None = None,
        op_def: Any = None,
        compute_shapes: bool = True,
        compute_device: bool = True,
    ) -> Operation:
        """Dtypes, the definition and shapes all follow from `op_type`, so those arguments add nothing."""
        from tfcompat.framework import node_defs, signatures

        given = {key: node_defs.from_attr_value(value) for key, value in (attrs or {}).items()}
        for attr in registry.lookup(op_type).attrs.values():
            if given.setdefault(attr.name, attr.default) is signatures.REQUIRED:
                raise ValueError(f"NodeDef missing attr '{attr.name}' for an op of type {op_type}")
        name = name or op_type
        with contextlib.nullcontext() if compute_device else self.device(None):
            return self.add_op(
                op_type, inputs, given, name[:-1] if name[-1] == "/" else self.unique_name(name)
            )

    def get_operations(self) -> list[Operation]:
        return list(self._nodes_by_name.values())

    def get_operation_by_name(self, name: str) -> Operation:
        if not isinstance(name, str):
            raise TypeError(f"Operation names are strings, not {type(name).__name__}.")
        return self.as_graph_element(name, allow_tensor=False)

    def get_tensor_by_name(self, name: str) -> Tensor:
        if not isinstance(name, str):
            raise TypeError(f"Tensor names are strings, not {type(name).__name__}.")
        return self.as_graph_element(name, allow_operation=False)

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Any:
        if hasattr(obj, "_as_graph_element"):
            obj = obj._as_graph_element()
        if isinstance(obj, str | bytes):
            return self._named(as_str(obj), allow_tensor, allow_operation)
        if (allow_tensor and isinstance(obj, Tensor)) or (allow_operation and isinstance(obj, Operation)):
            if getattr(obj, "graph", None) is not self:
                raise ValueError(f"{obj!r} is not an element of this graph.")
            return obj
        wanted = " or ".join(["Tensor"] * allow_tensor + ["Operation"] * allow_operation)
        raise TypeError(f"Can not convert a {type(obj).__name__} into a {wanted}.")

    def _named(self, name: str, allow_tensor: bool, allow_operation: bool) -> Any:
        op_name, colon, index = name.partition(":")
        if not (allow_tensor if colon else allow_operation) or (colon and not index.isdigit()):
            form = "a Tensor is named '<op_name>:<output_index>'" if allow_tensor else "this names a Tensor"
            raise ValueError(f"The name {name!r} is of the wrong kind: {form}.")
        op = self._nodes_by_name.get(op_name)
        if op is None or (colon and int(index) >= len(op.outputs)):
            raise KeyError(
                f"The name {name!r} refers to {'a Tensor' if colon else 'an Operation'} which does not exist."
            )
        return op.outputs[int(index)] if colon else op

    @property
    def version(self) -> int:
        return self._last_id

    @property
    def graph_def_versions(self) -> Any:
        from tfcompat.framework import protos

        return protos.VersionDef(producer=_GRAPH_DEF_VERSION)

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """As in TensorFlow 1.15, the whole graph is written whatever `from_version` says."""
        from tfcompat.framework.graph_defs.export import to_graph_def

        return to_graph_def(self, add_shapes)

    def finalize(self) -> None:
        self.finalized = True

    def _unsafe_unfinalize(self) -> None:
        self.finalized = False

    def _check_not_finalized(self) -> None:
        if self.finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")

    def switch_to_thread_local(self) -> None:
        """Each thread already has scopes of its own."""

    def prevent_feeding(self, tensor: Tensor) -> None:
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        return tensor not in self._unfeedable and tensor.op.body is self.body

    def prevent_fetching(self, op: Operation) -> None:
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        op = tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op
        return op not in self._unfetchable and op.body is self.body

    # Names

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        if self.scopes.name:
            name = f"{self.scopes.name}/{name}"
        key, used = name.lower(), self._names_in_use  # Names that differ only in case collide.
        with self._lock:
            count = used.get(key, 0)
            if mark_as_used:
                used[key] = count + 1
            if count:
                while f"{key}_{count}" in used:
                    count += 1
                if mark_as_used:
                    used[f"{key}_{count}"] = 1
                name = f"{name}_{count}"
        return name

    def scope_named(self, name: str | None) -> str:
        """The full name of the scope that `name` opens. A closing slash reopens a scope."""
        if not name:
            return ""
        name = as_str(name)
        if not (_VALID_INNER_NAME if self.scopes.name else _VALID_NAME).fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name")
        return name[:-1] if name[-1] == "/" else self.unique_name(name)

    def get_name_scope(self) -> str:
        return self.scopes.name

    @property
    def _name_stack(self) -> str:
        return self.scopes.name

    # Scopes

    @contextlib.contextmanager
    def _scoped(self, result: Any = None, **settings: Any) -> Iterator[Any]:
        current = vars(self.scopes)
        before = {key: current[key] for key in settings}
        current.update(settings)
        try:
            yield result
        finally:
            current.update(before)

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        full = self.scope_named(name)
        with self._scoped(name=full):
            yield full and f"{full}/"

    def inside(self, body: Body) -> contextlib.AbstractContextManager[Body]:
        return self._scoped(body, body=body)

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> contextlib.AbstractContextManager[Any]:
        if control_inputs is None:  # As in TensorFlow, this also steps out of any cond or loop.
            return self._scoped(controls=(), body=self.body)
        ops = [self._control_op(item) for item in control_inputs]
        return self._adding_controls(ops)

    @contextlib.contextmanager
    def _adding_controls(self, ops: list[Operation]) -> Iterator[None]:
        with self._scoped(controls=tuple(dict.fromkeys([*self.scopes.controls, *ops]))):
            yield

    def _control_op(self, item: Any) -> Operation:
        # Indexed slices and resource variables stand for their `op`.
        if not isinstance(item, Tensor | Operation) and (
            hasattr(item, "dense_shape") or hasattr(item, "_handle")
        ):
            item = item.op
        owner = getattr(item, "graph", self) if self.building_function else self
        element = owner.as_graph_element(item)
        return element.op if isinstance(element, Tensor) else element

    @contextlib.contextmanager
    def device(self, device_name_or_function: str | Callable[[Operation], Any] | None) -> Iterator[None]:
        rule = device_name_or_function
        if rule is not None and not callable(rule):
            rule = devices.canonical_name(rule)
        with self._scoped(devices=() if rule is None else (*self.scopes.devices, rule)):
            yield

    @contextlib.contextmanager
    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Iterator[None]:
        if op is None and not ignore_existing:
            raise ValueError("Trying to reset colocation (op is None) but ignore_existing is not True")
        while op is not None and not isinstance(op, Operation):
            op = getattr(getattr(op, "handle", op), "op", None)  # A plain value has no place to share.
        kept = () if ignore_existing else self.scopes.colocated
        with self._scoped(colocated=kept if op is None else (*kept, op), devices=()):
            yield

    def container(self, container_name: str) -> contextlib.AbstractContextManager[str]:
        return self._scoped(container_name, container=container_name)

    @property
    def _container(self) -> str:
        return self.scopes.container

    @contextlib.contextmanager
    def gradient_override_map(self, op_type_map: dict[str, str]) -> Iterator[None]:
        if not isinstance(op_type_map, dict) or not all(
            isinstance(name, str) for pair in op_type_map.items() for name in pair
        ):
            raise TypeError("op_type_map must be a dictionary mapping strings to strings")
        with self._scoped(gradient_overrides={**self.scopes.gradient_overrides, **op_type_map}):
            yield

    @property
    def _variable_creator_stack(self) -> list[Any]:
        return context.local.variable_creators

    def _get_control_flow_context(self) -> Body | None:
        return self.scopes.body if self.scopes.body.is_control_flow else None

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        local = context.local
        with context.pushed(local.modes_outside, context.executing_eagerly()), context.graph_mode():
            with context.pushed(local.graphs, self):
                yield self

    # Collections

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        pattern = re.compile(scope)
        return [item for item in items if hasattr(item, "name") and pattern.match(item.name)]

    def get_all_collection_keys(self) -> list[str]:
        return [name for name in self._collections if isinstance(name, str)]

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)


class FuncGraph(Graph):
    """A function's graph. It has names of its own, and shares the collections of the graph around it."""

    building_function = True

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self.outer_graph = name, get_default_graph()
        self.body.kind, self.body.parent = "function", self.outer_graph.scopes.body
        self.seed, self._collections = self.outer_graph.seed, self.outer_graph._collections

    def hold(self, tensor: Any) -> Tensor | None:
        return self.outer_graph.hold(tensor)


def get_default_graph() -> Graph:
    graphs = context.local.graphs
    if graphs:
        return graphs[-1]
    if context.process.graph is None:
        context.process.graph = Graph()
    return context.process.graph


def reset_default_graph() -> None:
    if context.local.graphs:
        raise AssertionError(
            "Do not use tf.reset_default_graph() inside a `with graph.as_default()` or `with tf.Session()`"
            " block. Leave the block first, or make a new graph."
        )
    context.process.graph = None


def graph_of(values: Iterable[Any]) -> Graph:
    """The graph in which an op on these values belongs."""
    default = get_default_graph()
    if default.building_function:
        return default
    found = None
    for value in values:
        graph = getattr(value, "graph", None)
        if isinstance(graph, Graph):
            if found is not None and graph is not found.graph:
                raise ValueError(f"{value!r} must be from the same graph as {found!r}.")
            found = value
    return default if found is None else found.graph
