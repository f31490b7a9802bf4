"""`tf.train.CheckpointView`: the graph of objects in a checkpoint, and how it fits live objects."""

from __future__ import annotations

from typing import Any

from tfcompat.framework.trackable.base import Trackable
from tfcompat.framework.trackable.view import TrackableView
from tfcompat.training.checkpoints.object_graph import object_metadata


class CheckpointView:
    def __init__(self, save_path: Any) -> None:
        self._proto = object_metadata(save_path)

    def children(self, node_id: int) -> dict[str, int]:
        return {child.local_name: child.node_id for child in self._proto.nodes[node_id].children}

    def descendants(self) -> list[int]:
        found, seen = [0], {0}
        for node in found:
            fresh = [child for child in dict.fromkeys(self.children(node).values()) if child not in seen]
            seen.update(fresh)
            found += fresh
        return found

    def match(self, obj: Any) -> dict[int, Any]:
        if not isinstance(obj, Trackable):
            raise ValueError(f"Expected a Trackable, got {obj} of type {type(obj)}.")
        matched, pending = {0: obj}, [0]
        for node in pending:
            live = TrackableView.children(matched[node])
            for name, child in self.children(node).items():
                if name in live and child not in matched:
                    matched[child] = live[name]
                    pending.append(child)
        return matched

    def diff(self, obj: Any) -> tuple[dict[int, Any], list[int], list[Any]]:
        """What matches, the nodes that only the checkpoint has, and the objects that it lacks."""
        matched = self.match(obj)
        used = set(map(id, matched.values()))
        return (
            matched,
            [node for node in self.descendants() if node not in matched],
            [item for item in TrackableView(obj).descendants() if id(item) not in used],
        )
