"""The expressions for one pass over a kernel's columns, which serves several reductions."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.nodes import Apply, Argument, Const, Field, Kernel, Monoid, Reduce
from jaxwgpu.wgsl.sizes import Sizes
from jaxwgpu.wgsl.values import Slot, Values, expression


@dataclass
class Sweep:
    """What `reduce.wgsl` and its parts fill in."""

    id: int
    types: list[str] = field(default_factory=list)
    identity: list[str] = field(default_factory=list)
    merge: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    totals: list[str] = field(default_factory=list)
    per_row: list[str] = field(default_factory=list)
    per_column: list[str] = field(default_factory=list)
    whole_step: list[str] = field(default_factory=list)
    """For each total, the merge of what a thread loaded for it in one step."""
    masked_step: list[str] = field(default_factory=list)
    """The same, without the columns that lie past the end."""


def emit_sweep(
    number: int,
    reduces: Mapping[int, Reduce],
    kernel: Kernel,
    values: Values,
    sizes: Sizes,
    *,
    looped: bool,
) -> Sweep:
    sweep = Sweep(number)
    first_fields = {}
    for position, reduce in reduces.items():
        first_fields[position] = len(sweep.types)
        _add_monoid(sweep, reduce.monoid, f"m{position}", sizes)

    args = [arg for reduce in reduces.values() for arg in reduce.args]
    sweep.per_row, sweep.per_column = values.compute(args)
    elements = values.slots(kernel.rows + kernel.columns)
    for row in values.slots(kernel.rows):
        total = f"total{number}{row.suffix}"
        sweep.totals.append(total)
        own = [slot for slot in elements if values.narrow(slot, frozenset(kernel.rows)) == row]
        _add_steps(sweep, own, args, values)
        for position, node in enumerate(kernel.nodes):
            if isinstance(node, Field) and node.of in reduces:
                values.define(position, row, f"{total}.f{first_fields[node.of] + node.position}")
    if looped:
        values.leave_loop()
    return sweep


def _add_monoid(sweep: Sweep, monoid: Monoid, label: str, sizes: Sizes) -> None:
    first = len(sweep.types)
    sweep.types += [WGSL_TYPES[dtype] for dtype in monoid.dtypes]
    sweep.identity += [sizes.constant(f"{label}_none{k}", c) for k, c in enumerate(monoid.identity)]
    names: list[str] = []
    for position, node in enumerate(monoid.nodes):
        name = f"{label}_{position}"
        if isinstance(node, Argument):
            side, k = divmod(node.position, len(monoid.identity))
            name = f"{'ab'[side]}.f{first + k}"
        elif isinstance(node, Const):
            sweep.merge.append(f"let {name} = {sizes.constant(name, node)};")
        else:
            assert isinstance(node, Apply)
            value = expression(node, monoid.nodes, [names[arg] for arg in node.args])
            sweep.merge.append(f"let {name} = {value};")
        names.append(name)
    sweep.merged += [names[result] for result in monoid.results]


def _add_steps(sweep: Sweep, slots: list[Slot], args: list[int], values: Values) -> None:
    """Each vector is masked whole, after its own tree, so that the driver can fold the constants
    in freshly lifted states."""
    whole, masked = [], []
    for column, elements in itertools.groupby(slots, key=lambda slot: slot.column):
        states = [", ".join(values.name(arg, slot) for arg in args) for slot in elements]
        tree = _tree(sweep, [f"State{sweep.id}({state})" for state in states])
        whole.append(f"state{sweep.id}{slots[0]._replace(column=column).suffix}")
        masked.append(f"keep{sweep.id}(column{column}.inside, {whole[-1]})")
        sweep.per_column.append(f"let {whole[-1]} = {tree};")
    sweep.whole_step.append(_tree(sweep, whole))
    sweep.masked_step.append(_tree(sweep, masked))


def _tree(sweep: Sweep, states: list[str]) -> str:
    if len(states) == 1:
        return states[0]
    half = len(states) // 2
    return f"merge{sweep.id}({_tree(sweep, states[:half])}, {_tree(sweep, states[half:])})"
