"""An executable over a mesh. Between calls its state stays on the devices."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tfcompat.framework.call import Array
from tfcompat.ops.backend import jax
from tfcompat.runtime import xla
from tfcompat.runtime.executables import Executable, _without_signals
from tfcompat.runtime.lowering import tracing_scope
from tfcompat.runtime.spmd import meshes
from tfcompat.runtime.spmd.emitting import Emitter
from tfcompat.runtime.spmd.schedule import Solo, Sum, Twins, is_literal, schedule, variables
from tfcompat.runtime.spmd.tracing import MeshTrace
from tfcompat.runtime.store import Cell, Shard

Positions = tuple[int, ...]  # One for each lane, stacked into one array; or one alone, copied to all.


class MeshExecutable(Executable):
    """Until `spread` finds work for the devices, it is a plain executable."""

    trace_class = MeshTrace
    _mesh: Any = None

    def spread(self, places: list[meshes.Place], kinds: dict[Hashable, Any]) -> None:
        jaxpr = self.traced.jaxpr
        self._blocks = schedule(jaxpr, places)
        if not any(isinstance(block, Twins | Solo) for block in self._blocks):
            return
        self._mesh = meshes.mesh_of(places)
        self._shardings = {
            is_stacked: jax.sharding.NamedSharding(self._mesh, jax.P(meshes.AXIS) if is_stacked else jax.P())
            for is_stacked in (False, True)
        }
        # The trace's first inputs are the cells that hold something, and its first results the cells written.
        self._cells = [index for index, kind in enumerate(kinds.values()) if kind is not None]
        self._arrange_results(self._arrange_inputs(), list(kinds.values()))

    def _arrange_inputs(self) -> list[Positions]:
        """Inputs that twin equations take side by side, such as a variable's copies, are stacked."""
        jaxpr = self.traced.jaxpr
        free = {variable: position for position, variable in enumerate(jaxpr.invars)}
        groups: list[Positions] = []
        used = set(variables(jaxpr.outvars))
        for block in self._blocks:
            equations: Any = [block] if isinstance(block, Sum) else getattr(block, "equations", block)
            used.update(x for equation in equations for x in variables(equation.invars))
            if isinstance(block, Twins):
                for column in zip(*[equation.invars for equation in equations], strict=True):
                    if not any(map(is_literal, column)) and len(free.keys() & column) == len(column):
                        if len({free[x] < len(self._cells) for x in column}) == 1:
                            groups.append(tuple(free.pop(x) for x in column))
        return groups + [(position,) for variable, position in free.items() if variable in used]

    def _arrange_results(self, groups: list[Positions], kinds: list[Any]) -> None:
        """A cell that keeps its shape comes back arranged as it went in, so its array can be donated."""
        jaxpr = self.traced.jaxpr
        new = {index: (jaxpr.outvars[i], kind) for i, (index, kind) in enumerate(self.writes)}
        self._results: list[list[Any]] = []  # The atoms of each result that holds cells.
        self._stored: list[list[tuple[int, Any]]] = []  # Its cells, each with its kind.
        donated = []
        for group in groups:
            cells = [self._cells[position] for position in group if position < len(self._cells)]
            is_steady = all(i not in self.emptied and (i not in new or new[i][1] == kinds[i]) for i in cells)
            if is_steady and not new.keys().isdisjoint(cells):
                donated.append(group)
                old = zip(cells, [jaxpr.invars[position] for position in group], strict=True)
                self._results.append([new.pop(index)[0] if index in new else atom for index, atom in old])
                self._stored.append([(index, kinds[index]) for index in cells])
        self._results += [[atom] for atom, _ in new.values()]
        self._stored += [[(index, kind)] for index, (_, kind) in new.items()]
        self._groups, self.donated = list(dict.fromkeys(donated + groups)), len(donated)

    def _on_one_device(self, *arguments: Array) -> tuple[list[Array], list[Array], list[Array]]:
        """Returns the new state, the results that are the same everywhere, and those of single lanes."""
        jaxpr, emitter = self.traced.jaxpr, Emitter()
        for variable, value in zip(jaxpr.constvars, self.traced.consts, strict=True):
            emitter.define(variable, value)
        inputs = jaxpr.invars
        for group, value in zip(self._groups, arguments, strict=True):
            own = value[0] if len(group) > 1 else value
            for lane, position in enumerate(group):
                emitter.define(inputs[position], own, lane if len(group) > 1 else None)
        for block in self._blocks:
            emitter.run(block)
        state = [emitter.across(x)[None] if len(x) > 1 else emitter.on(x[0], None) for x in self._results]
        shared: list[Array] = []
        stacked: dict[int, tuple[int, Array]] = {}
        self._found: list[
            tuple[int, int | None]
        ] = []  # Each result's place in one of the lists, and its lane.
        for atom in jaxpr.outvars[len(self.writes) :]:
            home = emitter.home(atom)
            value = emitter.on(atom, home)
            if home is None:
                self._found.append((len(shared), None))
                shared.append(value)
            else:
                self._found.append((stacked.setdefault(id(value), (len(stacked), value))[0], home))
        return state, shared, [value[None] for _, value in stacked.values()]

    def _specs(self) -> list[Any]:
        if self._mesh is None:
            return super()._specs()
        inputs, specs = self.traced.jaxpr.invars, []
        for group in self._groups:
            kind, is_stacked = inputs[group[0]].aval, len(group) > 1
            shape = (len(group), *kind.shape) if is_stacked else kind.shape
            specs.append(jax.ShapeDtypeStruct(shape, kind.dtype, sharding=self._shardings[is_stacked]))
        return specs

    def function(self, *arguments: Array) -> Any:
        if self._mesh is None:
            return super().function(*arguments)
        whole, stacked = self._shardings[False].spec, self._shardings[True].spec
        return jax.shard_map(
            self._on_one_device,
            mesh=self._mesh,
            in_specs=tuple(stacked if len(group) > 1 else whole for group in self._groups),
            out_specs=([stacked if len(atoms) > 1 else whole for atoms in self._results], whole, stacked),
            check_vma=False,
        )(*arguments)

    def compile(self) -> None:
        if self._mesh is None:
            return super().compile()
        with tracing_scope():
            self._jitted = xla.compile_function(self.function, self._specs(), self.donated, self._options)

    def _put(self, values: list[Any]) -> Array:
        is_stacked = len(values) > 1
        return jax.device_put(
            np.stack(values) if is_stacked else np.array(values[0]), self._shardings[is_stacked]
        )

    def _resident(self, cells: list[Cell]) -> Array:
        """The array that holds these cells, which are moved to the devices if they are not there."""
        lanes = range(len(cells)) if len(cells) > 1 else [None]
        first = cells[0].value
        if type(first) is Shard and first.mesh is self._mesh:
            shards = zip([cell.value for cell in cells], lanes, strict=True)
            if all(type(x) is Shard and x.array is first.array and x.lane == lane for x, lane in shards):
                return first.array
        array = self._put([cell.get() for cell in cells])
        for cell, lane in zip(cells, lanes, strict=True):
            cell.value, cell.buffer = Shard(array, lane, self._mesh), None
        return array

    def start(self, cells: Sequence[Cell], leaves: list[Array]) -> Sequence[Array]:
        if self._mesh is None:
            return super().start(cells, leaves)
        count = len(self._cells)
        with jax.enable_x64(True):
            arguments = [
                self._resident([cells[self._cells[position]] for position in group])
                if group[0] < count
                else self._put([leaves[position - count] for position in group])
                for group in self._groups
            ]
        box: list[Any] = []
        if self._is_warm:
            self._dispatch(cells, arguments, box)
        else:
            _without_signals(lambda: self._dispatch(cells, arguments, box))
            self._is_warm = True
        _, shared, stacked = box[0]
        found = [Shard((shared if lane is None else stacked)[i], lane, self._mesh) for i, lane in self._found]
        return [None] * len(self.writes) + found

    def _commit(self, cells: Sequence[Cell], box: list[Any]) -> None:
        if self._mesh is None:
            return super()._commit(cells, box)
        for state, _, _ in box:
            for stored, array in zip(self._stored, state, strict=True):
                for lane, (index, kind) in enumerate(stored):
                    cell, shard = cells[index], Shard(array, lane if len(stored) > 1 else None, self._mesh)
                    cell.value, cell.buffer, cell.kind = shard, None, kind
            for index in self.emptied:
                cells[index].set(None)

    def finish(self, results: Sequence[Array]) -> list[Any]:
        if self._mesh is not None and len(results) > len(self.writes):
            results[-1].array.block_until_ready()  # So that no device is left running ahead of an error.
        return super().finish(results)
