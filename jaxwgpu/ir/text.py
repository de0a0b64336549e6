"""Plans as text, for `JAXWGPU_DEBUG` and the golden tests."""

import textwrap

from jaxwgpu.ir.dtypes import from_bits
from jaxwgpu.ir.flow import Branch, Feed, Flow, HostStep, Spill, While, bodies
from jaxwgpu.ir.nodes import (
    Affine,
    Apply,
    Argument,
    Axis,
    Const,
    Field,
    Index,
    Kernel,
    Load,
    Lookup,
    Loop,
    Node,
    Prefix,
    Reduce,
    ReduceByKey,
    Routine,
    Sort,
)
from jaxwgpu.ir.plan import Dispatch, Plan


def _affine(at: Affine) -> str:
    terms = [axis.name if stride == 1 else f"{stride}*{axis.name}" for axis, stride in at.terms]
    return " + ".join([*terms, str(at.offset)] if at.offset or not terms else terms)


def _axes(axes: tuple[Axis, ...]) -> str:
    return ", ".join(f"{axis.name}:{axis.size}" for axis in axes)


def _values(args: tuple[int, ...]) -> str:
    return ", ".join(f"v{arg}" for arg in args)


def _node(node: Node) -> str:
    match node:
        case Load(buffer, at):
            return f"b{buffer}[{_affine(at)}]"
        case Lookup(buffer, at, index, reach):
            return f"b{buffer}[{_affine(at)} + v{index} below {reach}]"
        case Index(at):
            return _affine(at)
        case Const(bits, dtype, opaque):
            return f"{'opaque ' if opaque else ''}{dtype}({from_bits(bits, dtype)[()]!s})"
        case Argument(position):
            return f"argument {position}"
        case Apply(op, args, dtype):
            return f"{op}({_values(args)}): {dtype}"
        case ReduceByKey(monoid, args, key, axis):
            return f"reduce {monoid.name}({_values(args)}) by v{key} into {_axes((axis,))}"
        case Prefix(monoid, args, is_reversed):
            return f"{'suffix' if is_reversed else 'prefix'} {monoid.name}({_values(args)})"
        case Sort(_, args, is_bitonic):
            return f"{'bitonic ' * is_bitonic}sort({_values(args)})"
        case Routine(monoid, args):
            return f"{monoid.name}({_values(args)})"
        case Reduce(monoid, args):
            return f"reduce {monoid.name}({_values(args)})"
        case Loop(monoid, args, axes, limit):
            until = "" if limit is None else f" until v{limit}"
            return f"loop({_axes(axes)}{until}) {monoid.name}({_values(args)})"
        case Field(of, position):
            return f"v{of}.{position}"


def kernel_text(kernel: Kernel) -> str:
    head = f"kernel rows({_axes(kernel.rows)}) columns({_axes(kernel.columns)})"
    if kernel.parts:
        head += f" in {kernel.parts.axis.size} parts, by runs of {kernel.parts.length}"
    nodes = [f"  v{position} = {_node(node)}" for position, node in enumerate(kernel.nodes)]
    stores = [
        f"  b{x.buffer}[{_affine(x.at) if x.index is None else f'v{x.index}'}] = v{x.value}"
        for x in kernel.stores
    ]
    return "\n".join([head, *nodes, *stores])


def _step(step: Dispatch | HostStep | Flow) -> str:
    if isinstance(step, Dispatch):
        return f"{kernel_text(step.kernel)}\n  tiling {step.tiling}"
    if isinstance(step, Feed):
        return f"feed b{step.target} with {step.size} from b{step.source}[{_affine(step.start)}]"
    if isinstance(step, Spill):
        return f"spill b{step.buffer}"
    if isinstance(step, HostStep):
        read, written = (" ".join(f"b{k}" for k in sorted(x)) for x in (step.reads, step.writes))
        return f"stream {written} from {read}"
    if isinstance(step, Branch):
        heads = [f"if b{step.index} is {k}" for k in range(len(step.arms))]
    else:
        carries = "".join(f" b{old} <- b{new}" for old, new in step.carries)
        if isinstance(step, While):
            heads = [f"while b{step.flag}{carries}"]
        else:
            heads = [f"repeat({_axes((step.counter,))}){carries}"]
    blocks = (textwrap.indent("\n".join(map(_step, body)), "  ") for body in bodies(step))
    return "\n".join(f"{head}\n{block}" for head, block in zip(heads, blocks, strict=True))


def plan_text(plan: Plan) -> str:
    roles = dict.fromkeys(plan.inputs, "input") | dict.fromkeys(plan.outputs, "output")
    shown = {*roles, *plan.used}
    buffers = [
        f"b{k}: {roles.get(k, 'scratch')} {buffer.dtype}[{buffer.size}]"
        + (f" in b{plan.homes[k]}" if k in plan.homes else "")
        for k, buffer in enumerate(plan.buffers)
        if k in shown
    ]
    return "\n".join([*buffers, *map(_step, plan.steps)])
