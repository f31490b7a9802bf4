"""`tf.train.TrackableView`: the objects that a root depends on."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.trackable.base import Trackable


class TrackableView:
    def __init__(self, root: Any) -> None:
        self.root = root

    @classmethod
    def children(cls, obj: Any, save_type: Any = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        return obj._trackable_children(save_type, **kwargs) if isinstance(obj, Trackable) else {}

    def descendants(self) -> list[Any]:
        """The root and all below it, breadth first, each once."""
        found, seen = [self.root], {id(self.root)}
        for parent in found:
            for child in self.children(parent).values():
                if id(child) not in seen:
                    seen.add(id(child))
                    found.append(child)
        return found
