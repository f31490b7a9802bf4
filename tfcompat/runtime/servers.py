"""The tasks that run in this process, and the state that sessions on them share. No port is opened."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from tfcompat.framework import errors
from tfcompat.framework.devices import DeviceSpec
from tfcompat.framework.locations import unsupported
from tfcompat.framework.text import as_str
from tfcompat.runtime import placement
from tfcompat.runtime.store import Cell, Store

_NAMED_BY_NODE = ("Variable", "VariableV2", "VarHandleOp")
_lock = threading.RLock()  # One for all tasks, since a run may use the variables of several.
_tasks: dict[str, Task] = {}
_unused_ports = itertools.count(1 << 16)  # Beyond the real ones, which a cluster may yet name.


def parameter_server_refusal(what: str) -> NotImplementedError:
    return unsupported(
        f"{what}: there are no asynchronous parameter servers across processes. Train synchronously, with"
        ' tf.distribute.MultiWorkerMirroredStrategy (in TensorFlow 1, under `experimental`) and no "ps" job'
    )


def unused_address() -> str:
    return f"localhost:{next(_unused_ports)}"


def _fits(name: tuple[str, int], device: str) -> bool:
    spec = DeviceSpec.from_string(device)
    return spec.job in (None, name[0]) and spec.task in (None, name[1])


class Task:
    """`cluster` maps each job's name and task number to an address."""

    def __init__(self, cluster: dict[tuple[str, int], str], name: tuple[str, int], config: Any) -> None:
        self.cluster, self.name, self.config, self.store = dict(cluster), name, config, Store()
        self.store.lock = _lock
        if self.cluster[name].endswith(":0"):
            self.cluster[name] = unused_address()
        self.address = self.cluster[name]

    def start(self) -> None:
        if _tasks.setdefault(self.address, self) is not self:
            raise errors.UnknownError(None, None, f"Could not start server: {self.address} is in use")

    def absent(self) -> list[tuple[str, int]]:
        """The tasks of the cluster that this process does not run."""
        return [name for name, address in self.cluster.items() if address not in _tasks]

    def _peers(self) -> list[Task]:
        return [self, *[_tasks[x] for x in self.cluster.values() if x in _tasks and x != self.address]]

    def devices(self) -> Iterator[placement.DeviceAttributes]:
        for task in self._peers():
            prefix = "/job:{}/replica:0/task:{}".format(*task.name)
            for device in placement.list_devices(task.config):
                yield device._replace(name=prefix + device.name[device.name.index("/device:") :])

    def home_of(self, op: Any, filters: Iterable[str]) -> Task:
        """TensorFlow takes the first task by name that fits, which need not be the session's own."""
        seen = [
            name for name in self.cluster if name == self.name or any(_fits(name, x) for x in filters or [""])
        ]
        fitting = [name for name in sorted(seen) if _fits(name, op.device)]
        if fitting and self.cluster[fitting[0]] not in _tasks:
            raise parameter_server_refusal(
                f"the op '{op.name}' on {op.device}, for which this process has started no tf.train.Server"
            )
        return _tasks[self.cluster[fitting[0]]] if fitting else self

    def reset(self, containers: Iterable[Any]) -> None:
        names = {as_str(name) for name in containers} or {""}
        for task in self._peers():
            cells = list(task.store.cells.items())
            task.store.empty([cell for key, cell in cells if key[0] in names])  # type: ignore[index]


def find_task(target: str | bytes) -> Task:
    address = as_str(target).rpartition("://")[2]
    host, _, port = address.rpartition(":")
    names = [
        address,
        *[f"{x}:{port}" for x in ("localhost", "127.0.0.1") if host in ("localhost", "127.0.0.1")],
    ]
    for name in names:
        if name in _tasks:
            return _tasks[name]
    raise parameter_server_refusal(f"a session on the remote target {target!r}")


class TaskStore(Store):
    """A session's view: variables and resources with a shared name are their task's, and the rest its own."""

    def __init__(self, task: Task, config: Any) -> None:
        super().__init__()
        self.task, self.lock, self._config = task, _lock, config
        self._homes: dict[Hashable, Store] = {}

    def locate(self, ops: Iterable[Any]) -> None:
        for op in ops:
            is_shared = (
                op.type in _NAMED_BY_NODE
                or op.attrs.get("shared_name")
                or op.attrs.get("use_node_name_sharing")
            )
            is_shared = is_shared and op.op_def.cell and not self._config.isolate_session_state
            if is_shared or "/job:" in op.device:
                home = self.task.home_of(op, self._config.device_filters)
                if is_shared:
                    self._homes.setdefault(op.op_def.cell(op), home.store)

    def cell(self, key: Hashable) -> Cell:
        return self._homes[key].cell(key) if key in self._homes else super().cell(key)
