"""Lists and dicts whose items are dependencies.

A wrapper is a view of the container that it was given, so the user's other references to that stay good.
"""

from __future__ import annotations

import collections
import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfcompat.framework import context, nest
from tfcompat.framework.tensor import is_tensor
from tfcompat.framework.trackable.base import Trackable, TrackableReference


class NoDependency:
    """Assigning this to an attribute stores `value` and does not track it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def wrap_or_unwrap(value: Any) -> Any:
    if type(value) is NoDependency:
        return value.value
    if type(value) in (dict, collections.OrderedDict):
        return DictWrapper(value)
    if isinstance(value, tuple) and not isinstance(value, Trackable) and context.process.v2_behavior:
        is_named = hasattr(value, "_fields")
        if (is_named or type(value) is tuple) and any(map(_is_layer, nest.flatten(value))):
            items, cls = [wrap_or_unwrap(item) for item in value], _tuple_of_layers(type(value))
            return cls(*items) if is_named else cls(items)
    return ListWrapper(value) if type(value) is list else value


def _is_layer(value: Any) -> bool:
    return hasattr(type(value), "trainable_weights")


def sticky_attribute_assignment(trackable: Trackable, name: str, value: Any) -> Any:
    """Tracks `value` if it can be tracked, and returns what to store."""
    stored = wrap_or_unwrap(value)
    if _is_tracked_tuple(value):
        trackable._track_trackable(TupleView(stored), name, overwrite=True)
    elif type(value) is not NoDependency and isinstance(stored, Trackable):
        trackable._track_trackable(stored, name, overwrite=True)
    return stored


def _is_tracked_tuple(value: Any) -> bool:
    """Only TensorFlow 2 looks into tuples."""
    return (
        isinstance(value, tuple)
        and context.process.v2_behavior
        and any(isinstance(item, Trackable | list | dict) or _is_tracked_tuple(item) for item in value)
    )


def _holds_state(value: Any) -> bool:
    if isinstance(value, TrackableDataStructure):
        return any(_holds_state(item) for _, item in value._tracked())
    return isinstance(value, Trackable)


class TrackableDataStructure(Trackable):
    def __init__(self, storage: Any) -> None:
        self._storage = storage
        self._untracked: list[Any] = []
        self._views: dict[Any, TupleView] = {}
        self._adopt(self._places())

    def _places(self) -> Iterable[Any]:
        raise NotImplementedError

    def _viewed(self, place: Any, item: Any) -> Any:
        """What is tracked for an item. A tuple stays a tuple, and has a view that is."""
        if not _is_tracked_tuple(item):
            return item
        if place not in self._views or self._views[place].original is not item:
            self._views[place] = TupleView(item)
        return self._views[place]

    def _adopt(self, places: Iterable[Any]) -> None:
        """Wraps the items in these places, and restores those that a checkpoint waits for."""
        for place in list(places):
            given = self._storage[place]
            item = self._storage[place] = wrap_or_unwrap(given)
            if type(given) is NoDependency:
                self._untracked.append(item)
            elif isinstance(view := self._viewed(place, item), Trackable):
                if not any(item is each for each in self._untracked):
                    self._handle_deferred_dependencies(str(place), view)

    def _tracked(self) -> Iterator[tuple[Any, Any]]:
        skipped = set(map(id, self._untracked))
        for place in self._places():
            item = self._storage[place]
            if id(item) not in skipped and type(item) is not NoDependency:
                item = self._storage[place] = wrap_or_unwrap(item)  # It may have come in behind our back.
                if isinstance(view := self._viewed(place, item), Trackable):
                    yield place, view

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        return [TrackableReference(str(place), item) for place, item in self._tracked()]

    def _lookup_dependency(self, name: str, cached_dependencies: Any = None) -> Any:
        return next((item for place, item in self._tracked() if str(place) == name), None)

    @property
    def _values(self) -> list[Any]:
        return [item for _, item in self._tracked()]

    # Keras asks a container for these, as it would ask a layer.

    def _gathered(self, attribute: str) -> list[Any]:
        return [each for item in self._values for each in getattr(item, attribute, ())]

    def _variables(self, trainable: bool) -> list[Any]:
        return [item for item in self._values if is_tensor(item) and item.trainable == trainable]

    @property
    def trainable_weights(self) -> list[Any]:
        return self._gathered("trainable_variables") + self._variables(True)

    @property
    def non_trainable_weights(self) -> list[Any]:
        return self._gathered("non_trainable_variables") + self._variables(False)

    trainable_variables, non_trainable_variables = trainable_weights, non_trainable_weights
    weights = variables = property(lambda self: self.trainable_weights + self.non_trainable_weights)
    updates = property(lambda self: self._gathered("updates"))
    losses = property(lambda self: self._gathered("losses"))

    def __len__(self) -> int:
        return len(self._storage)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._storage)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self._storage)

    def __contains__(self, item: Any) -> bool:
        return item in self._storage

    def __getitem__(self, key: Any) -> Any:
        return self._storage[key]

    def __eq__(self, other: Any) -> Any:
        return self._storage == _plain(other)

    def __ne__(self, other: Any) -> Any:
        return self._storage != _plain(other)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (copy.copy(self._storage),), {"_untracked": list(self._untracked)}

    def copy(self) -> Any:
        return copy.copy(self)


def _plain(value: Any) -> Any:
    return value._storage if isinstance(value, TrackableDataStructure) else value


class TupleView(TrackableDataStructure):
    """The dependencies of a tuple: its items by position, and by name if they have names."""

    def __init__(self, value: Any) -> None:
        self.original = value
        super().__init__(list(value))

    def _places(self) -> Iterable[int]:
        return range(len(self._storage))

    def _tracked(self) -> Iterator[tuple[Any, Any]]:
        found, fields = list(super()._tracked()), getattr(self.original, "_fields", ())
        yield from [(fields[place], item) for place, item in found if fields]
        yield from found

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.original,)


class ListWrapper(TrackableDataStructure, list):  # type: ignore[misc]
    _has_moved_items = False

    def __init__(self, wrapped_list: Iterable[Any] = ()) -> None:
        super().__init__(wrapped_list if type(wrapped_list) is list else list(wrapped_list))

    def _places(self) -> Iterable[int]:
        return range(len(self._storage))

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        if self._has_moved_items:
            raise ValueError(
                f"Unable to save the object {self}: an item with variables was replaced, removed or moved,"
                " so a restore could not tell which item a saved value belongs to. Assign a new list to the"
                " attribute, or wrap it in NoDependency."
            )
        return super()._checkpoint_dependencies

    def append(self, value: Any) -> None:
        self.extend([value])

    def extend(self, values: Iterable[Any]) -> None:
        start = len(self._storage)
        self._storage.extend(list(values))
        self._adopt(range(start, len(self._storage)))

    def __iadd__(self, values: Iterable[Any]) -> Any:  # type: ignore[misc]
        self.extend(values)
        return self

    def __imul__(self, count: Any) -> Any:  # type: ignore[misc]
        self[:] = self._storage * count
        return self

    def __radd__(self, other: Any) -> Any:
        return other + self._storage

    def __repr__(self) -> str:
        return f"ListWrapper({self._storage!r})"


def _reading(name: str) -> Callable[..., Any]:
    return lambda self, *args: getattr(self._storage, name)(*map(_plain, args))


def _rearranging(name: str) -> Callable[..., Any]:
    def method(self: ListWrapper, *args: Any, **kwargs: Any) -> Any:
        before = [(place, item) for place, item in self._tracked() if _holds_state(item)]
        result = getattr(self._storage, name)(*args, **kwargs)
        self._has_moved_items |= any(
            place >= len(self) or self._viewed(place, self[place]) is not item for place, item in before
        )
        self._adopt(self._places())
        return result

    return method


for _name in "__add__ __mul__ __rmul__ __lt__ __le__ __gt__ __ge__ count index".split():
    setattr(ListWrapper, _name, _reading(_name))
for _name in "__setitem__ __delitem__ clear insert pop remove reverse sort".split():
    setattr(ListWrapper, _name, _rearranging(_name))


class DictWrapper(TrackableDataStructure):
    """Passes for the class of the dict that it wraps."""

    def __init__(self, value: Any = ()) -> None:
        super().__init__(value if type(value) in (dict, collections.OrderedDict) else dict(value))

    __class__ = property(lambda self: type(self._storage))  # type: ignore[assignment]

    def _places(self) -> Iterable[Any]:
        return list(self._storage)

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        tracked = list(self._tracked())
        if any(not isinstance(key, str) and _holds_state(item) for key, item in tracked):
            raise ValueError(
                f"Unable to save the object {self}: a key that is not a string maps to something that holds"
                " variables. Use string keys, or wrap the dict in NoDependency."
            )
        return [TrackableReference(key, item) for key, item in tracked if isinstance(key, str)]

    @property
    def _values(self) -> list[Any]:
        """In the order of the keys, which is the order of the weights in Keras's files."""
        items = dict(self._tracked())
        try:
            return [items[key] for key in sorted(items)]
        except TypeError:
            return list(items.values())

    def __setitem__(self, key: Any, value: Any) -> None:
        self._storage[key] = value
        self._adopt([key])

    def __delitem__(self, key: Any) -> None:
        del self._storage[key]

    def update(self, *args: Any, **kwargs: Any) -> None:
        for key, value in dict(*args, **kwargs).items():
            self[key] = value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def __or__(self, other: Any) -> Any:
        return self._storage | _plain(other)

    def __ror__(self, other: Any) -> Any:
        return other | self._storage

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._storage, name)

    def __repr__(self) -> str:
        return repr(self._storage)


@functools.cache
def _tuple_of_layers(cls: type) -> type:
    """Keras finds the weights of layers in a tuple only if the tuple itself offers them."""

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        TupleView.__init__(self, tuple.__new__(cls, self))

    def reduce(self: Any, protocol: Any) -> tuple[Any, ...]:
        return wrap_or_unwrap, (self.original,)

    return type(cls.__name__, (cls, TupleView), {"__init__": initialize, "__reduce_ex__": reduce})
