"""A forest's resources, and how a Saver keeps them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfcompat.builders import state
from tfcompat.builders.state import resources
from tfcompat.framework import scopes
from tfcompat.framework.emit import emit, raw
from tfcompat.framework.graph_keys import GraphKeys
from tfcompat.framework.trackable.saveable import SaveableObject, SaveSpec
from tfcompat.toolkits.contrib.forest.params import serialized


class _Saveable(SaveableObject):
    def __init__(self, stem: str, handle: Any, create: Any, params: bytes) -> None:
        saved = (
            raw.TreeSerialize(handle) if stem == "Tree" else raw.FertileStatsSerialize(handle, params=params)
        )
        super().__init__(handle, [SaveSpec(saved, "", handle.name)], handle.name)
        self._stem, self._create, self._params = stem, create, params

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Any) -> Any:
        with scopes.control_dependencies([self._create]):  # TensorFlow's op needs the resource to exist.
            return emit(f"{self._stem}Deserialize", self.op, restored_tensors[0], params=self._params)


def _resource(handle_op: str, stem: str, params: bytes, config: Any, name: str) -> Any:
    with scopes.name_scope(name) as scope:
        handle = emit(handle_op, shared_name=scope, name=scope)
        create = emit(f"Create{stem}Variable", handle, config, params=params)
        resources.register_resource(handle, create, emit(f"{stem}IsInitializedOp", handle))
        scopes.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, _Saveable(stem, handle, create, params))
    return handle


class TreeVariables:
    def __init__(
        self, params: Any, tree_num: int, training: bool, tree_config: Any = "", tree_stat: Any = ""
    ) -> None:
        attr, self.stats = serialized(params), None
        if training:
            name = self.get_tree_name("stats", tree_num)
            self.stats = _resource("FertileStatsResourceHandleOp", "FertileStats", attr, tree_stat, name)
        name = self.get_tree_name("tree", tree_num)
        self.tree = _resource("DecisionTreeResourceHandleOp", "Tree", attr, tree_config, name)

    def get_tree_name(self, name: str, num: int) -> str:
        return f"{name}-{num}"


class ForestVariables:
    def __init__(
        self,
        params: Any,
        device_assigner: Any,
        training: bool = True,
        tree_variables_class: Any = TreeVariables,
        tree_configs: Any = None,
        tree_stats: Any = None,
    ) -> None:
        # These empty variables say where each tree lives. They are in TensorFlow's checkpoints too.
        with scopes.device(device_assigner):
            self.device_dummies = [
                state.get_variable(f"device_dummy_{number}", [0]) for number in range(params.num_trees)
            ]
        self.variables = []
        for number, dummy in enumerate(self.device_dummies):
            saved = {"tree_config": tree_configs, "tree_stat": tree_stats}
            given = {key: each[number] for key, each in saved.items() if each is not None}
            with scopes.device(dummy.device):
                self.variables.append(tree_variables_class(params, number, training, **given))

    def __getitem__(self, t: int) -> Any:
        return self.variables[t]

    def __setitem__(self, t: int, val: Any) -> None:
        self.variables[t] = val
