"""Adds a Saver's nodes to the graph, with the names that TensorFlow gives them."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from typing import Any

from tfcompat.builders import array, control
from tfcompat.framework import context, devices, protos, scopes
from tfcompat.framework.conversion import constant
from tfcompat.framework.emit import raw
from tfcompat.framework.trackable import saveable as saveable_types
from tfcompat.training.checkpoints import saveables as saveable_util
from tfcompat.training.checkpoints.saveables import set_cpu0

V1, V2 = 1, 2

Saveables = Sequence[saveable_types.SaveableObject]
Shards = Sequence[tuple[str, Saveables]]


def restore_tensors(prefix: Any, saveables: Saveables) -> list[Any]:
    """One RestoreV2 for all their specs."""
    specs = [spec for saveable in saveables for spec in saveable.specs]
    names, parts = [spec.name for spec in specs], [spec.slice_spec for spec in specs]
    return raw.RestoreV2(prefix, names, parts, dtypes=[spec.dtype.base_dtype for spec in specs])


def _shape_of(tensor: Any) -> Any:
    return tensor.shape if tensor.shape.is_fully_defined() else array.shape(tensor)


class BaseSaverBuilder:
    """Makes a restore op for each saveable. Subclasses override `save_op`, `restore_op` or `bulk_restore`."""

    SaveSpec = saveable_types.SaveSpec
    SaveableObject = saveable_types.SaveableObject
    VariableSaveable = saveable_util.ReferenceVariableSaveable
    ResourceVariableSaveable = saveable_util.ResourceVariableSaveable
    OpListToDict = staticmethod(saveable_util.op_list_to_dict)

    def __init__(self, write_version: int = V2) -> None:
        self._write_version = write_version

    def save_op(self, filename_tensor: Any, saveables: Saveables) -> Any:
        specs = [spec for saveable in saveables for spec in saveable.specs]
        inputs = [s.name for s in specs], [s.slice_spec for s in specs], [s.tensor for s in specs]
        if self._write_version == V1:
            return raw.SaveSlices(filename_tensor, *inputs, name="save")
        if self._write_version == V2:
            return raw.SaveV2(filename_tensor, *inputs)
        raise RuntimeError(f"Unexpected write_version: {self._write_version}")

    def restore_op(self, filename_tensor: Any, saveable: Any, preferred_shard: int) -> list[Any]:
        return [
            raw.RestoreV2(filename_tensor, [spec.name], [spec.slice_spec], dtypes=[spec.dtype.base_dtype])[0]
            for spec in saveable.specs
        ]

    def bulk_restore(
        self, filename_tensor: Any, saveables: Saveables, preferred_shard: int, restore_sequentially: bool
    ) -> list[Any]:
        """Files are read one after another in any case, so `restore_sequentially` adds nothing."""
        tensors = []
        for saveable in saveables:
            with scopes.device(set_cpu0(saveable.device) if saveable.device else None):
                tensors += self.restore_op(filename_tensor, saveable, preferred_shard)
        return tensors

    def sharded_filename(self, filename_tensor: Any, shard: int, num_shards: Any) -> Any:
        return raw.ShardedFilename(filename_tensor, shard, num_shards)

    def _AddSaveOps(self, filename_tensor: Any, saveables: Saveables) -> Any:
        return control.with_dependencies([self.save_op(filename_tensor, saveables)], filename_tensor)

    def _AddShardedSaveOps(self, filename_tensor: Any, per_device: Shards) -> Any:
        """V2 shards are written to a folder of their own, and merged once all are complete."""
        merges, base = self._write_version == V2, filename_tensor
        if merges:
            base = raw.StringJoin([filename_tensor, f"_temp_{uuid.uuid4().hex}/part"])
        count, names, saves = constant(len(per_device), name="num_shards"), [], []
        for shard, (device, saveables) in enumerate(per_device):
            with scopes.device(set_cpu0(device) if merges else device):
                names.append(self.sharded_filename(base, shard, count))
                saves.append(self._AddSaveOps(names[-1], saveables))
        with scopes.control_dependencies(saves):
            if not merges:
                return raw.ShardedFilespec(filename_tensor, count)
            with scopes.device(set_cpu0(per_device[-1][0])):
                with scopes.control_dependencies([raw.MergeV2Checkpoints(names, filename_tensor)]):
                    return raw.Identity(filename_tensor)

    def _AddRestoreOps(
        self,
        filename_tensor: Any,
        saveables: Saveables,
        restore_sequentially: bool,
        reshape: bool,
        preferred_shard: int = -1,
        name: str = "restore_all",
    ) -> Any:
        tensors = iter(self.bulk_restore(filename_tensor, saveables, preferred_shard, restore_sequentially))
        assignments = []
        for saveable in saveables:
            shapes = [_shape_of(spec.tensor) for spec in saveable.specs] if reshape else None
            assignments.append(saveable.restore([next(tensors) for _ in saveable.specs], shapes))
        return control.group(*[op for op in assignments if op is not None], name=name)

    def _AddShardedRestoreOps(
        self, filename_tensor: Any, per_device: Shards, restore_sequentially: bool, reshape: bool
    ) -> Any:
        restores = []
        for shard, (device, saveables) in enumerate(per_device):
            with scopes.device(device):
                restores.append(
                    self._AddRestoreOps(
                        filename_tensor, saveables, restore_sequentially, reshape, shard, "restore_shard"
                    )
                )
        return control.group(*restores, name="restore_all")

    def _GroupByDevices(self, saveables: Saveables) -> Shards:
        by_device: dict[str, list[Any]] = {}
        for saveable in saveables:
            places = {devices.canonical_name(spec.device) for spec in saveable.specs}
            if len(places) != 1:
                raise ValueError(
                    f"All tensors of a saveable object must be on the same device: {saveable.name}"
                )
            by_device.setdefault(places.pop(), []).append(saveable)
        return sorted(by_device.items())

    def build(
        self,
        names_to_saveables: Any,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        filename: Any = "model",
    ) -> Any:
        """Returns the SaverDef."""
        if context.executing_eagerly():
            raise ValueError("A saver's nodes cannot be built when eager execution is enabled.")
        saveables = saveable_util.validate_and_slice_inputs(names_to_saveables)
        with scopes.name_scope(name, "save", [saveable.op for saveable in saveables]):
            path = array.placeholder_with_default(filename or "model", shape=(), name="filename")
            path = array.placeholder_with_default(path, shape=(), name="Const")
            if sharded:
                shards = self._GroupByDevices(saveables)
                saved = self._AddShardedSaveOps(path, shards)
                restored = self._AddShardedRestoreOps(path, shards, restore_sequentially, reshape)
            else:
                saved = self._AddSaveOps(path, saveables)
                restored = self._AddRestoreOps(path, saveables, restore_sequentially, reshape)
        return protos.SaverDef(
            filename_tensor_name=path.name,
            save_tensor_name=saved.name,
            restore_op_name=restored.name,
            max_to_keep=max_to_keep,
            sharded=sharded,
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            version=self._write_version,
        )


class BulkSaverBuilder(BaseSaverBuilder):
    """Reads all the tensors of a shard with one op."""

    def bulk_restore(
        self, filename_tensor: Any, saveables: Saveables, preferred_shard: int, restore_sequentially: bool
    ) -> list[Any]:
        with scopes.device("cpu:0"):
            return restore_tensors(filename_tensor, saveables)
