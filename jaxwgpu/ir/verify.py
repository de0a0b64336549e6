"""The invariants of a program. A GPU reads zeros out of bounds, so a slip here would be silent."""

from jaxwgpu.ir.dtypes import U32, register_dtype
from jaxwgpu.ir.flow import HostStep, nested
from jaxwgpu.ir.graph import column_stores, early_stores, free_axes, operands, sweeps
from jaxwgpu.ir.nodes import Affine, Apply, Kernel, Lookup, Loop, Reduce, Store
from jaxwgpu.ir.ops import OPS
from jaxwgpu.ir.plan import Program
from jaxwgpu.ir.text import kernel_text


def verify(program: Program) -> None:
    """Raise `AssertionError` unless the program is well formed."""
    moved = (leaf.writes for leaf, _ in nested(program.steps) if isinstance(leaf, HostStep))
    inputs = set(program.inputs)
    ready = inputs.union(*moved)
    for kernel in program.kernels:
        _require(kernel.reads <= ready, "reads a buffer that nothing wrote", kernel)
        stored = {(store.buffer, store.at) for store in kernel.stores}
        updated = {(load.buffer, load.at) for load in kernel.loads if load.buffer in kernel.writes}
        looked_up = (lookup.buffer for lookup in kernel.lookups)
        is_apart = updated <= stored and kernel.writes.isdisjoint(looked_up)
        _require(is_apart, "reads what another of its rows writes", kernel)
        _require(kernel.writes.isdisjoint(inputs), "writes an input", kernel)
        _verify_accesses(kernel, program)
        _verify_nodes(kernel, program)
        ready |= kernel.writes
    if not ready >= set(program.outputs):
        raise AssertionError("a jaxwgpu program leaves an output unwritten")


def _require(holds: bool, fault: str, kernel: Kernel) -> None:
    if not holds:
        raise AssertionError(f"a jaxwgpu kernel {fault}:\n{kernel_text(kernel)}")


def _verify_accesses(kernel: Kernel, program: Program) -> None:
    """Check that positions stay in their buffers, and that each place gets one value."""
    per_row = {*kernel.results, *(Affine.of(kernel.parts.axis).axes if kernel.parts else [])}
    per_column = per_row | set(kernel.columns)
    for access in kernel.accesses:
        low, high = access.at.bounds
        high += access.reach - 1 if isinstance(access, Lookup) else 0
        is_inside = low >= 0 and high < program.buffers[access.buffer].size
        may_overrun = not isinstance(access, Store) and access.may_overrun
        _require(is_inside or may_overrun, "overruns", kernel)
    known = per_column.union(*(loop.axes for loop in kernel.loops))
    _require(all(at.axes <= known for at in kernel.positions), "uses an unknown axis", kernel)
    free = free_axes(kernel)
    for reduce in kernel.reductions:
        is_outside = all(free[arg] <= per_column for arg in operands(reduce))
        _require(is_outside, "uses a loop's axis outside it", kernel)
    for store in kernel.stores:
        is_whole = store.at.axes in (per_row, {*kernel.results, *kernel.columns})
        _require(is_whole, "has stores that collide", kernel)
        _require(free[store.value] <= store.at.axes, "stores many values in one place", kernel)
    if parts := kernel.parts:
        _require(parts.axis.size <= kernel.runs, "has parts with nothing in them", kernel)
        is_partial = len(sweeps(kernel)) == 1 and not kernel.rowwise
        is_partial &= column_stores(kernel) == early_stores(kernel)
        _require(is_partial, "uses a part's result as if it were the row's", kernel)


def _verify_nodes(kernel: Kernel, program: Program) -> None:
    """Check the order of the nodes, and their dtypes."""
    dtypes = [None if isinstance(node, (Reduce, Loop)) else node.dtype for node in kernel.nodes]
    for position, node in enumerate(kernel.nodes):
        args = operands(node)
        _require(max(args, default=-1) < position, "is out of order", kernel)
        given = tuple([dtypes[arg] for arg in args])
        if isinstance(node, (Reduce, Loop)):
            wanted = (*node.monoid.dtypes, *[U32] * (len(args) - len(node.args)))
            _require(given == wanted, "reduces the wrong dtypes", kernel)
        elif isinstance(node, Lookup):
            _require(given == (U32,), "looks up by the wrong dtype", kernel)
        elif isinstance(node, Apply):
            _require(node.op in OPS and len(set(given[-2:])) == 1, "mixes dtypes", kernel)
    for store in kernel.stores:
        wanted = register_dtype(program.buffers[store.buffer].dtype)
        _require(dtypes[store.value] == wanted, "stores the wrong dtype", kernel)
