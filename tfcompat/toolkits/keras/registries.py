"""What Keras 2 tells TensorFlow about itself while it loads and runs."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from tfcompat.framework.composite import TypeSpec
from tfcompat.framework.tensor_spec import NoneTensorSpec, TensorSpec

# Callbacks for the parts of TensorFlow that call back into Keras, by purpose.
callbacks: dict[str, Any] = {}
register_call_context_function = functools.partial(callbacks.__setitem__, "call_context")
register_clear_session_function = functools.partial(callbacks.__setitem__, "clear_session")
register_get_session_function = functools.partial(callbacks.__setitem__, "get_session")
register_load_context_function = functools.partial(callbacks.__setitem__, "load_context")
register_load_model_function = functools.partial(callbacks.__setitem__, "load_model")


def register_loss_scale_wrapper(optimizer_cls: type, wrapper_fn: Any, wrapper_cls: Any = None) -> None:
    callbacks.setdefault("loss_scale_wrappers", {})[optimizer_cls] = wrapper_fn, wrapper_cls or wrapper_fn


def set_using_mixed_precision_policy(value: bool) -> None:
    callbacks["uses_mixed_precision_policy"] = value


def is_mixed_precision_graph_rewrite_enabled() -> bool:
    """There is no such rewrite to enable."""
    return False


class VersionedTypeRegistration(NamedTuple):
    object_factory: Callable[[Any], Any]
    version: int
    min_producer_version: int
    min_consumer_version: int
    bad_consumers: Any = None
    setter: Callable[..., Any] = setattr


def register_revived_type(identifier: str, predicate: Callable[[Any], bool], versions: Any) -> None:
    callbacks.setdefault("revived_types", {})[identifier] = predicate, versions


def registered_identifiers() -> list[str]:
    return list(callbacks.get("revived_types", ()))


def get_setter(proto: Any) -> Callable[..., Any] | None:
    _, versions = callbacks.get("revived_types", {}).get(proto.identifier, (None, ()))
    return max(versions, key=lambda each: each.version).setter if versions else None


class _Cell:
    def __init__(self) -> None:
        self._value = False

    def set(self, value: bool) -> None:
        self._value = value

    def value(self) -> bool:
        return self._value


class BoolGauge:
    """Notes which features were used. The notes stay in the process."""

    def __init__(self, name: str, description: str, *labels: str) -> None:
        self._labels = labels
        self._cells: dict[tuple[str, ...], _Cell] = {}

    def get_cell(self, *labels: str) -> _Cell:
        if len(labels) != len(self._labels):
            raise ValueError(f"The gauge takes {len(self._labels)} labels, but got {len(labels)}")
        return self._cells.setdefault(labels, _Cell())


class KerasModeKeys:
    TRAIN, TEST, PREDICT = "train", "test", "predict"


def _documentation_mark(name: str) -> Callable[[Any], Any]:
    def mark(obj: Any) -> Any:
        target = obj.fget if isinstance(obj, property) else getattr(obj, "__func__", obj)
        setattr(target, f"_tf_docs_{name}", None)
        return obj

    return mark


do_not_doc_inheritable = _documentation_mark("do_not_doc_inheritable")
do_not_generate_docs = _documentation_mark("do_not_document")
doc_in_current_and_subclasses = _documentation_mark("doc_in_current_and_subclasses")
for_subclass_implementers = _documentation_mark("tools_for_subclass_implementers")


@functools.cache
def _spec_classes() -> dict[str, type[TypeSpec]]:
    from tfcompat.framework.sparse_tensor import SparseTensorSpec

    return {f"tf.{cls.__name__}": cls for cls in (TensorSpec, SparseTensorSpec, NoneTensorSpec)}


def type_spec_name(cls: type) -> str:
    for name, known in _spec_classes().items():
        if known is cls:
            return name
    raise ValueError(f"The TypeSpec {cls.__name__} has no registered name.")


def type_spec_class(name: str) -> type[TypeSpec]:
    if name not in _spec_classes():
        raise ValueError(f"No TypeSpec is registered as {name!r}.")
    return _spec_classes()[name]
