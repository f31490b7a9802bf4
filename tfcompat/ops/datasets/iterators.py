"""Iterator resources, and the ops that consume a whole dataset."""

from __future__ import annotations

import contextlib
import itertools
import json
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfcompat.framework import context, errors, specs
from tfcompat.framework.call import Call, Handle, Ref
from tfcompat.framework.registry import no_gradient, op
from tfcompat.ops.datasets import resuming
from tfcompat.ops.datasets.base import (
    STRUCTURE,
    Cursor,
    Dataset,
    Element,
    Place,
    Run,
    as_dataset,
    bind,
)

_POLL_SECONDS = 0.05
_CREATED = "<iterator created>"
_anonymous = itertools.count()
_ON_HOST: dict[str, Any] = {"on": "host", "effect": "other"}


class IteratorResource:
    def __init__(self, k: Call) -> None:
        self.types, self.shapes = k.op.attrs["output_types"], k.op.attrs["output_shapes"]
        self.functions = context.process.functions(k.run.store)
        self.dataset: Dataset | None = None
        self.cursor: Cursor | None = None
        self.given, self.randomness = 0, list[list[int]]()  # What a checkpoint holds.
        self.busy = threading.RLock()
        if k.run.session is not None:  # The threads keep the store alive, but not a session that was dropped.
            weakref.finalize(k.run.session, _close_if_alive, weakref.ref(self))

    @contextlib.contextmanager
    def held(self, k: Call) -> Iterator[Run]:
        while not self.busy.acquire(timeout=_POLL_SECONDS):
            k.run.check_alive()
        try:
            yield self.functions.run(k.run.check_alive)
        finally:
            self.busy.release()

    def restart(self, dataset: Dataset) -> None:
        self.close()
        self.functions.restart()
        self.given, self.randomness = 0, resuming.randomness(dataset)
        self.dataset, self.cursor = dataset, dataset.open(Place({}))

    def next(self, k: Call) -> Element | None:
        with self.held(k) as run:
            if (cursor := self.cursor) is None:
                k.fail(
                    "GetNext() failed because the iterator has not been initialized. Ensure that you have run"
                    " the initializer operation for this iterator before getting the next element.",
                    errors.FailedPreconditionError,
                )
            try:
                self.given += 1
                return cursor.next(run)
            finally:
                if self.cursor is not cursor:  # It was closed meanwhile, and may have started threads since.
                    cursor.close()

    def close(self) -> None:
        cursor, self.cursor = self.cursor, None
        if cursor is not None:
            cursor.close()


def _close_if_alive(reference: weakref.ref[IteratorResource]) -> None:
    if resource := reference():
        resource.close()


def find(k: Call, handle: Handle) -> IteratorResource:
    resource = k.peek(handle.key)
    if not isinstance(resource, IteratorResource):
        k.run.check_alive()
        container, name = handle.key
        k.fail(
            f"Resource {container or 'localhost'}/{name} does not exist, or is no iterator.",
            errors.NotFoundError,
        )
    return resource


def check_structure(
    k: Call, types: Sequence[Any], shapes: Sequence[Any], got_types: Any, got_shapes: Any
) -> None:
    """An empty list of types or of shapes fits anything."""
    if types and got_types and tuple(types) != tuple(got_types):
        names = [[dtype.name for dtype in side] for side in (types, got_types)]
        k.fail(f"Data type mismatch: expected components {names[0]} but got {names[1]}.")
    for position, (shape, got) in enumerate(zip(shapes, got_shapes, strict=False)):
        if not specs.compatible(shape, got):
            k.fail(
                f"Incompatible shapes at component {position}: "
                f"expected {specs.show(shape)} but got {specs.show(got)}."
            )


def _key(node: Any) -> tuple[str, str]:
    return node.attrs["container"], node.attrs["shared_name"] or f"_{getattr(node, '_id', 0)}_{node.name}"


def _own_resource(k: Call) -> IteratorResource | None:
    """Makes the op's resource at its first run. One that was destroyed stays so."""
    with k.run.store.lock:
        if not k.holds(Ref((_CREATED, k.own.key))):
            k.write(Ref((_CREATED, k.own.key)), True)
            k.write(k.own, IteratorResource(k))
        return k.peek(k.own.key)


_NAMED = f"shared_name: string = ''; container: string = ''; {STRUCTURE}"


def _iterator(k: Call) -> Handle:
    if resource := _own_resource(k):
        check_structure(
            k, k.op.attrs["output_types"], k.op.attrs["output_shapes"], resource.types, resource.shapes
        )
    return Handle(k.own.key)


for _name in ("Iterator", "IteratorV2"):
    op(_name, "-> handle: resource", _NAMED, shape=specs.scalar, on="host", cell=_key)(_iterator)


@op(
    "OneShotIterator",
    "-> handle: resource",
    f"dataset_factory: object; {_NAMED}",
    shape=specs.scalar,
    on="host",
    cell=_key,
)
def _one_shot(k: Call, *, dataset_factory: Any) -> Handle:
    """`dataset_factory` holds the dataset's tensor, which only the first run computes, and the rewrites."""
    resource = _own_resource(k)
    if resource is not None and resource.cursor is None:
        with resource.held(k) as run:
            if resource.cursor is None:
                k.run.check_alive()
                tensor, rewrites = dataset_factory
                resource.cursor = as_dataset(k.op, run.evaluate(tensor)).open(Place({}, frozenset(rewrites)))
    return Handle(k.own.key)


@op(
    "StartedIterator",
    "dataset: variant -> handle: resource",
    _NAMED,
    shape=specs.scalar,
    on="host",
    cell=_key,
)
def _started(k: Call, dataset: Any) -> Handle:
    """An iterator over the dataset that it gets at its first run."""
    resource = _own_resource(k)
    if resource is not None and resource.dataset is None:
        resource.restart(as_dataset(k.op, dataset))
    return Handle(k.own.key)


@op("RestartIterator", "iterator: resource ->", **_ON_HOST)
def _restart(k: Call, handle: Handle) -> None:
    resource = find(k, handle)
    if resource.dataset is not None:
        resource.restart(resource.dataset)


@op("AnonymousIterator", "-> handle: resource", STRUCTURE, shape=specs.scalar, **_ON_HOST)
def _anonymous_iterator(k: Call) -> Handle:
    handle = Handle(("", f"_AnonymousIterator{next(_anonymous)}"))
    k.write(handle, IteratorResource(k))
    return handle


@op("MakeIterator", "dataset: variant, iterator: resource ->", **_ON_HOST)
def _make_iterator(k: Call, dataset: Any, handle: Handle) -> None:
    resource, dataset = find(k, handle), as_dataset(k.op, dataset)
    attrs = dataset.op.attrs
    types = attrs.get("output_types") or attrs.get("Toutput_types")
    check_structure(k, resource.types, resource.shapes, types, attrs.get("output_shapes", ()))
    resource.restart(dataset)


def _component_shapes(*_: Any, output_shapes: Any) -> Any:
    return list(output_shapes)


def _get_next(k: Call, handle: Handle) -> Element:
    element = find(k, handle).next(k)
    if element is None:
        k.fail("End of sequence", errors.OutOfRangeError)
    return element


for _name in ("IteratorGetNext", "IteratorGetNextSync"):
    op(
        _name,
        "iterator: resource -> components: output_types",
        STRUCTURE,
        shape=_component_shapes,
        **_ON_HOST,
    )(_get_next)


@op(
    "IteratorToStringHandle",
    "resource_handle: resource -> string_handle: string",
    shape=specs.scalar,
    on="host",
)
def _to_string(k: Call, handle: Handle) -> bytes:
    find(k, handle)
    return json.dumps(["iterator", *handle.key]).encode()


def _from_string(k: Call, text: np.ndarray, *, output_types: Any, output_shapes: Any) -> Handle:
    if text.ndim:
        k.fail("string_handle must be a scalar")
    try:
        tag, container, name = map(str, json.loads(text.item()))
    except (ValueError, TypeError):
        tag = ""
    if tag != "iterator":
        k.fail(f"Could not parse {text.item()[:60]!r} as a ResourceHandle. Feed a `string_handle()`.")
    resource = find(k, Handle((container, name)))
    check_structure(k, output_types, output_shapes, resource.types, resource.shapes)
    return Handle((container, name))


for _name in ("IteratorFromStringHandle", "IteratorFromStringHandleV2"):
    op(
        _name,
        "string_handle: string -> resource_handle: resource",
        "output_types: list(type) = []; output_shapes: list(shape) = []",
        shape=specs.scalar,
        on="host",
        effect="read",
    )(_from_string)


class Maybe:
    """The value of an optional."""

    def __init__(self, element: Element | None) -> None:
        self.element = element


_OPTIONAL: dict[str, Any] = {"shape": specs.scalar, "on": "host"}
op(
    "IteratorGetNextAsOptional",
    "iterator: resource -> optional: variant",
    STRUCTURE,
    effect="other",
    **_OPTIONAL,
)(lambda k, handle: Maybe(find(k, handle).next(k)))
op("OptionalNone", "-> optional: variant", **_OPTIONAL)(lambda k: Maybe(None))
op(
    "OptionalFromValue",
    "components: Toutput_types -> optional: variant",
    "Toutput_types: list(type)",
    **_OPTIONAL,
)(lambda k, components: Maybe(tuple(components)))
op("OptionalHasValue", "optional: variant -> has_value: bool", **_OPTIONAL)(
    lambda k, maybe: maybe.element is not None
)


@op(
    "OptionalGetValue",
    "optional: variant -> components: output_types",
    STRUCTURE,
    shape=_component_shapes,
    on="host",
)
def _optional_value(k: Call, maybe: Maybe) -> Element:
    if maybe.element is None:
        k.fail("The given optional does not have a value.")
    return maybe.element


@contextlib.contextmanager
def one_pass(k: Call, dataset: Any) -> Iterator[tuple[Iterator[Element], Run]]:
    """The elements of a dataset, read within one op."""
    functions = getattr(k.run, "functions", None) or context.process.functions(k.run.store)
    run, cursor = functions.run(k.run.check_alive), as_dataset(k.op, dataset).open(Place({}))

    def elements() -> Iterator[Element]:
        while (element := cursor.next(run)) is not None:
            yield element
            run.check_alive()

    try:
        yield elements(), run
    finally:
        cursor.close()


@op(
    "DatasetToSingleElement",
    "dataset: variant -> components: output_types",
    STRUCTURE,
    shape=_component_shapes,
    **_ON_HOST,
)
def _single_element(k: Call, dataset: Any) -> Element:
    with one_pass(k, dataset) as (elements, _):
        found = list(itertools.islice(elements, 2))
    if len(found) != 1:
        k.fail("Dataset had more than one element." if found else "Dataset was empty.")
    return found[0]


@op(
    "ReduceDataset",
    "input_dataset: variant, initial_state: Tstate, other_arguments: Targuments -> components: output_types",
    f"f: object; Tstate: list(type); Targuments: list(type); {STRUCTURE};"
    " use_inter_op_parallelism: bool = True",
    shape=_component_shapes,
    **_ON_HOST,
)
def _reduce(k: Call, dataset: Any, initial_state: list[Any], captured: list[Any], *, f: Any) -> Element:
    function, state = bind(f, captured), tuple(initial_state)
    with one_pass(k, dataset) as (elements, run):
        for element in elements:
            state = function(run, state + element)
    return state


op("DatasetCardinality", "input_dataset: variant -> cardinality: int64", shape=specs.scalar, on="host")(
    lambda k, dataset: as_dataset(k.op, dataset).cardinality()
)
no_gradient(
    *"""Iterator IteratorV2 OneShotIterator IteratorGetNext IteratorGetNextSync IteratorGetNextAsOptional
    IteratorToStringHandle IteratorFromStringHandle IteratorFromStringHandleV2 DatasetToSingleElement
    DatasetCardinality OptionalHasValue ReduceDataset""".split()
)
