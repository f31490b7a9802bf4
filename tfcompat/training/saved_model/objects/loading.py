"""tf.saved_model.load."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from typing import Any

from tfcompat.builders import state
from tfcompat.builders.state.resource_variable import EagerResourceDeleter, UninitializedVariable
from tfcompat.formats import filesystem
from tfcompat.formats.checkpoints.opening import open_checkpoint
from tfcompat.framework import context, dtypes, errors, registry, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.graph import get_default_graph
from tfcompat.framework.graph_defs import marks
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.locations import unsupported
from tfcompat.framework.shapes import TensorShape
from tfcompat.framework.tensor_protos import make_ndarray
from tfcompat.framework.trackable.base import VARIABLE_VALUE_KEY, Trackable
from tfcompat.framework.trackable.containers import DictWrapper, ListWrapper
from tfcompat.framework.trackable.tracking import AutoTrackable
from tfcompat.pipelines.structured_values import NotEncodableError
from tfcompat.tracing.graphs import TracedGraph
from tfcompat.training.checkpoints import object_graph
from tfcompat.training.saved_model import assets, loader, utils
from tfcompat.training.saved_model.objects import function_specs, session_models
from tfcompat.training.saved_model.objects.asset import Asset
from tfcompat.training.saved_model.objects.options import LoadOptions
from tfcompat.training.saved_model.objects.resources import RestoredResource
from tfcompat.training.saved_model.objects.restored_functions import (
    RestoredFunction,
    RestoredTrace,
    import_trace,
)
from tfcompat.training.saved_model.objects.signatures import SignatureMap

_LONGEST_LIST = 1 << 20
_TABLE_SUFFIXES = ("-keys", "-values")
_loads = itertools.count()


class _UserObject(AutoTrackable):
    """An object whose class is not in the file."""


class _CallableUserObject(_UserObject):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


_USER_OBJECTS: dict[str, Any] = {
    "trackable_list_wrapper": ListWrapper,
    "trackable_tuple_wrapper": ListWrapper,
    "trackable_dict_wrapper": DictWrapper,
    "signature_map": SignatureMap,
}


@contextlib.contextmanager
def _blamed_on(export_dir: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, NotEncodableError, RecursionError) as error:
        raise ValueError(f"The SavedModel in {export_dir} cannot be loaded: {error}") from error


def _give_own_names(graph_def: Any) -> None:
    """Two loads of one model must not share tables, queues or variables through their names."""
    suffix, functions = f"_load_{next(_loads)}", graph_def.library.function
    for scope, nodes in [("", graph_def.node), *[(f"{f.signature.name}/", f.node_def) for f in functions]]:
        for node in nodes:
            if node.op in registry.OPS and "shared_name" in registry.OPS[node.op].attrs:
                node.attr.pop(marks.PINNED, None)
                name = node.attr["shared_name"]
                name.s = (name.s or f"{scope}{node.name}".encode()) + suffix.encode()


class _Loader:
    """Restored functions hold this, and so keep alive all that they use."""

    def __init__(self, export_dir: str, meta: Any, options: LoadOptions, filters: Any = None) -> None:
        self._export_dir, self._meta, self._options = export_dir, meta, options
        self._nodes = meta.object_graph_def.nodes
        self._graph = None if context.executing_eagerly() else get_default_graph()
        self._constants = {node.name: node for node in meta.graph_def.node if node.op == "Const"}
        self._traces: dict[str, RestoredTrace] = {}
        self._deleters: list[Any] = []
        self._reader: Any = None
        self._check_numbers()
        self._keys = {} if options.experimental_skip_checkpoint else self._find_keys()
        given = {self.number(path): pair for path, pair in (filters or {}).items() if pair is not None}
        self.objects = [
            self._adopt(at, node, given[at][0]) if at in given else self._make(at, node)
            for at, node in enumerate(self._nodes)
        ]
        for at, (value, node) in enumerate(zip(self.objects, self._nodes, strict=True)):
            if at not in given:
                self._attach(value, node)
        for at, (value, setter) in sorted(given.items()):  # Last, since a setter may look inside a child.
            for child in self._nodes[at].children:
                setter(value, child.local_name, self.objects[child.node_id])
        self._start_resources()
        self._reader = None

    def _check_numbers(self) -> None:
        numbers = [0]
        for node in self._nodes:
            numbers += [child.node_id for child in node.children]
            for pair in node.saveable_objects.values():
                numbers += pair.save_function, pair.restore_function
            for slot in node.slot_variables:
                numbers += slot.original_variable_node_id, slot.slot_variable_node_id
        for saved in self._meta.object_graph_def.concrete_functions.values():
            numbers += saved.bound_inputs
        if not all(0 <= number < len(self._nodes) for number in numbers):
            raise ValueError("its graph of objects refers to an object that it lacks")

    def _find_keys(self) -> dict[int, dict[str, str]]:
        """By object, the checkpoint's key for each attribute. The two graphs are matched by names."""
        self._reader = open_checkpoint(utils.get_variables_path(self._export_dir))
        if (stored := object_graph.read_proto(self._reader)) is None:
            raise ValueError("its checkpoint is not one of objects")
        places, pending = {0: 0}, [0]
        for at in pending:
            theirs = {child.local_name: child.node_id for child in stored.nodes[places[at]].children}
            for child in self._nodes[at].children:
                if child.node_id not in places and child.local_name in theirs:
                    places[child.node_id] = theirs[child.local_name]
                    pending.append(child.node_id)
        for at in pending:
            slots = {
                (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
                for slot in stored.nodes[places[at]].slot_variables
            }
            for slot in self._nodes[at].slot_variables:
                if (key := (places.get(slot.original_variable_node_id), slot.slot_name)) in slots:
                    places[slot.slot_variable_node_id] = slots[key]
        return {
            at: {each.name: each.checkpoint_key for each in stored.nodes[place].attributes}
            for at, place in places.items()
        }

    def _key(self, at: int, attribute: str, what: str) -> str | None:
        key = self._keys.get(at, {}).get(attribute)
        if key is None and not (
            self._options.allow_partial_checkpoint or self._options.experimental_skip_checkpoint
        ):
            raise errors.NotFoundError(None, None, f"{self._reader.path} has no value for {what}.")
        return key

    # Objects

    def _make(self, at: int, node: Any) -> Any:
        kind = node.WhichOneof("kind")
        if node.registered_saver or kind in (None, "captured_tensor"):
            raise unsupported(f"the {node.registered_name or kind} object in {self._export_dir}")
        proto = getattr(node, kind)
        if kind == "variable":
            return self._variable(at, proto)
        if kind == "constant":
            tensor = self._constants[proto.operation].attr["value"].tensor
            return constant(make_ndarray(tensor), dtypes.as_dtype(tensor.dtype))
        if kind == "asset":
            name = self._meta.asset_file_def[proto.asset_file_def_index].filename
            return Asset(os.path.abspath(assets._inside(self._export_dir, name)))
        if kind == "function":
            traces = [self._trace(name) for name in proto.concrete_functions]
            return RestoredFunction(traces, *function_specs.decode(proto.function_spec))
        if kind == "bare_concrete_function":
            trace, has_spec = self._trace(proto.concrete_function_name), proto.HasField("function_spec")
            trace.stand_alone(
                proto.argument_keywords, function_specs.decode(proto.function_spec)[0] if has_spec else None
            )
            return trace
        if kind == "resource":
            return RestoredResource()
        is_callable = any(child.local_name == "__call__" for child in node.children)
        return _USER_OBJECTS.get(proto.identifier, _CallableUserObject if is_callable else _UserObject)()

    def number(self, path: str) -> int:
        """The object that a path such as `root.layer.kernel` names."""
        first, *names = path.split(".")
        at: int | None = 0 if first == "root" else None
        while names and at is not None:
            children = {child.local_name: child.node_id for child in self._nodes[at].children}
            # A name may itself hold dots.
            cut = next((n for n in range(1, len(names) + 1) if ".".join(names[:n]) in children), 1)
            at, names = children.get(".".join(names[:cut])), names[cut:]
        if at is None:
            raise ValueError(f"it has no object at {path!r}")
        return at

    def _adopt(self, at: int, node: Any, value: Any) -> Any:
        """Gives the saved state to an object that the caller has made."""
        if node.HasField("resource"):
            raise unsupported(f"loading a lookup table of {self._export_dir} into an existing one")
        if node.HasField("variable"):
            if (key := self._key(at, VARIABLE_VALUE_KEY, f"the variable {node.variable.name}")) is not None:
                value.assign(self._reader.read(key, dtypes.as_dtype(node.variable.dtype)))
        return value

    def _variable(self, at: int, proto: Any) -> Any:
        dtype, shape = dtypes.as_dtype(proto.dtype), TensorShape(proto.shape)
        settings: dict[str, Any] = {
            "name": proto.name or None,
            "dtype": dtype,
            "shape": shape,
            "trainable": proto.trainable,
            "synchronization": state.VariableSynchronization(proto.synchronization),
            "aggregation": state.VariableAggregation(proto.aggregation),
        }
        if (key := self._key(at, VARIABLE_VALUE_KEY, f"the variable {proto.name}")) is None:
            return UninitializedVariable(**settings)
        return state.ResourceVariable(self._reader.read(key, dtype), **settings)

    def _attach(self, value: Any, node: Any) -> None:
        children = {child.local_name: self.objects[child.node_id] for child in node.children}
        if isinstance(value, ListWrapper):
            places = {int(name): child for name, child in children.items() if name.isdecimal()}
            if (length := max(places, default=-1) + 1) > _LONGEST_LIST:
                raise ValueError(f"it has a list of {length} items, and the limit is {_LONGEST_LIST}")
            value.extend(places.get(index) for index in range(length))
        elif isinstance(value, DictWrapper | SignatureMap):
            (value._signatures if isinstance(value, SignatureMap) else value).update(children)
        elif isinstance(value, AutoTrackable):
            for slot in node.slot_variables:
                name = f"_slot_{slot.slot_name}_{slot.original_variable_node_id}"
                children[name] = self.objects[slot.slot_variable_node_id]
            for name, child in children.items():
                vars(value)[name] = child
                if isinstance(child, Trackable):
                    value._track_trackable(child, name, overwrite=True)

    def _start_resources(self) -> None:
        found = {at: x for at, x in enumerate(self.objects) if isinstance(x, RestoredResource)}
        for at, resource in found.items():
            handle = vars(resource)["_create_resource"]()
            functions = {
                name: (self.objects[pair.save_function], self.objects[pair.restore_function])
                for name, pair in self._nodes[at].saveable_objects.items()
            }
            vars(resource).update(resource_handle=handle, _save_functions=functions)
            if self._graph is None:
                self._deleters.append(EagerResourceDeleter(handle, ""))
        for at, resource in found.items():
            started = [vars(resource)["_initialize"]()]
            for name, (_, restore) in resource._save_functions.items():
                if name != "table":
                    raise unsupported(f"the saved state '{name}' of a resource in {self._export_dir}")
                if (key := self._key(at, name, "a lookup table")) is not None:
                    started.append(restore(*[self._reader.read(key + end) for end in _TABLE_SUFFIXES]))
            for tensor in started if self._graph else ():
                scopes.add_to_collection(GraphKeys.TABLE_INITIALIZERS, tensor.op)

    # Functions

    def _trace(self, name: str) -> RestoredTrace:
        if name not in self._traces:
            if name not in self._meta.object_graph_def.concrete_functions:
                raise ValueError(f"it lacks the function {name}")
            saved = self._meta.object_graph_def.concrete_functions[name]
            self._traces[name] = RestoredTrace(name, saved, functools.partial(self._import, name, saved))
        return self._traces[name]

    def _import(self, name: str, saved: Any) -> TracedGraph:
        home = context.eager_mode() if self._graph is None else self._graph.as_default()
        with _blamed_on(self._export_dir), scopes.init_scope(), home:
            bound = [_as_input(self.objects[at]) for at in saved.bound_inputs]
            return import_trace(self._meta.graph_def, name, saved, bound)

    def aliases(self) -> dict[str, list[RestoredTrace]]:
        found: dict[str, list[RestoredTrace]] = {}
        for name, alias in self._meta.meta_info_def.function_aliases.items():
            if name in self._traces:
                found.setdefault(alias, []).append(self._traces[name])
        return found


def _as_input(value: Any) -> Any:
    if isinstance(value, RestoredResource):
        return value.resource_handle
    return value.asset_path if isinstance(value, Asset) else value


def _meta_graph(model: Any, tags: Any, export_dir: str) -> Any:
    available = [list(meta.meta_info_def.tags) for meta in model.meta_graphs]
    if tags is None and len(available) == 1:
        return model.meta_graphs[0]
    if tags is None:
        raise ValueError(
            f"Importing the SavedModel in {export_dir} requires a `tags=` argument, since it has"
            f" {len(available)} MetaGraphs, with the tag sets {available}."
        )
    tags = [tags] if isinstance(tags, str) else list(tags)
    if (
        len(available) == 1
        and model.meta_graphs[0].HasField("object_graph_def")
        and set(tags) != set(available[0])
    ):
        raise ValueError(f"The SavedModel in {export_dir} has the tags {available[0]}, not {tags}.")
    return loader._with_tags(model, tags)


def load(export_dir: Any, tags: Any = None, options: LoadOptions | None = None) -> Any:
    options, export_dir = options or LoadOptions(), filesystem.path_text(export_dir)
    meta = _meta_graph(loader.parse_saved_model(export_dir), tags, export_dir)
    _give_own_names(meta.graph_def)
    with _blamed_on(export_dir), scopes.init_scope():
        if meta.HasField("object_graph_def"):
            objects = _Loader(export_dir, meta, options)
            root = objects.objects[0]
            if options.experimental_load_function_aliases:
                vars(root)["function_aliases"] = objects.aliases()
        else:
            root = session_models.load(export_dir, meta, not options.experimental_skip_checkpoint)
        info = meta.meta_info_def
        vars(root).update(
            tensorflow_version=info.tensorflow_version, tensorflow_git_version=info.tensorflow_git_version
        )
    return root


def load_partial(
    export_dir: Any, filters: Any, tags: Any = None, options: LoadOptions | None = None
) -> dict[str, Any]:
    """The objects at the paths in `filters`. A dict may map a path to an object to fill and its setter."""
    if not context.executing_eagerly():
        raise unsupported("loading the objects of a SavedModel into existing ones without eager execution")
    options, export_dir = options or LoadOptions(), filesystem.path_text(export_dir)
    meta = _meta_graph(loader.parse_saved_model(export_dir), tags, export_dir)
    _give_own_names(meta.graph_def)
    given = filters.items() if isinstance(filters, dict) else ()
    pairs = {path: x if x is None or isinstance(x, tuple) else (x, setattr) for path, x in given}
    with _blamed_on(export_dir), scopes.init_scope():
        objects = _Loader(export_dir, meta, options, pairs)
        return {path: objects.objects[objects.number(path)] for path in filters}
