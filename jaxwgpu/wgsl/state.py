"""The WGSL for an op, and for the state of some monoids side by side."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.graph import Graph
from jaxwgpu.ir.nodes import Apply, Argument, Const, Field, Loop, Monoid, Node, Reduce, Shortlist
from jaxwgpu.ir.ops import OPS
from jaxwgpu.wgsl.sizes import Sizes

# The types that FXC swaps, each with that of its bits.
_BITS = {"f32": "u32", "i32": "u32", "u32": "u32", "vec2<f32>": "vec2<u32>"}


def expression(node: Apply, nodes: Sequence[Node], args: Sequence[str]) -> str:
    """The WGSL that applies a node's op to the expressions `args`."""
    last = nodes[node.args[-1]]
    assert not isinstance(last, Reduce | Loop)
    template = OPS[node.op].expression(last.dtype.kind)
    assert template is not None
    if node.op == "select":
        args = [_as_a_branch(text, k, nodes) for text, k in zip(args, node.args, strict=True)]
    return template.format(*args, t=WGSL_TYPES[last.dtype], to=WGSL_TYPES[node.dtype])


def _as_a_branch(text: str, position: int, nodes: Sequence[Node]) -> str:
    """A value's expression, behind a fence if it is a negation.

    FXC joins `select(a, -b, c)` and `select(-b, a, c)` into a swap that it then refuses to compile.
    """
    value = source = nodes[position]
    while isinstance(source, Apply) and source.op in ("bitcast", "convert", "keep"):
        source = nodes[source.args[0]]
    is_negation = isinstance(source, Apply) and source.op in ("neg", "conj")
    if is_negation and isinstance(value, Apply) and (bits := _BITS.get(WGSL_TYPES[value.dtype])):
        return f"bitcast<{WGSL_TYPES[value.dtype]}>(bitcast<{bits}>({text}) ^ {bits}(size.zero))"
    return text


@dataclass
class Merge:
    """A function that merges some states."""

    name: str
    parameters: list[str]
    statements: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)

    def add(self, monoid: Monoid, label: str, first_field: int, sizes: Sizes) -> None:
        """Add the merge of one monoid, whose fields start at `first_field` in the struct."""
        names: list[str] = []
        for position, node in enumerate(monoid.nodes):
            name = f"{label}_{position}"
            if isinstance(node, Argument):
                side, k = divmod(node.position, len(monoid.identity))
                name = f"{self.parameters[side]}.f{first_field + k}"
            elif isinstance(node, Const):
                self.statements.append(f"let {name} = {sizes.constant(name, node)};")
            else:
                assert isinstance(node, Apply)
                value = expression(node, monoid.nodes, [names[arg] for arg in node.args])
                self.statements.append(f"let {name} = {value};")
            names.append(name)
        self.results += [names[result] for result in monoid.results]


class StateStruct:
    """What `parts/state.wgsl` fills in, for monoids by the positions of their reductions.

    With `gathered`, there is also a function that merges that many states into a total. With a
    `shortlist`, those are of single elements.
    """

    def __init__(
        self,
        name: str,
        monoids: Mapping[int, Monoid],
        sizes: Sizes,
        gathered: int = 0,
        shortlist: Shortlist | None = None,
    ) -> None:
        self.id, self.gathered, self.shortlist = name, gathered, shortlist
        self.types: list[str] = []
        self.identity: list[str] = []
        self.first_fields: dict[int, int] = {}
        merge = Merge("merge", ["a", "b"])
        gather = Merge("gather", ["total", *(f"s{k}" for k in range(gathered))])
        gather = Merge("insert", ["total", "one"]) if shortlist else gather
        self.merges = [merge, gather] if gathered else [merge]
        for position, monoid in monoids.items():
            first = self.first_fields[position] = len(self.types)
            self.types += [WGSL_TYPES[dtype] for dtype in monoid.dtypes]
            self.identity += [
                sizes.constant(f"m{position}_none{k}", c) for k, c in enumerate(monoid.identity)
            ]
            merge.add(monoid, f"m{position}", first, sizes)
            if gathered:
                gathering = shortlist.insert if shortlist else _of_many(monoid, 1 + gathered)
                gather.add(gathering, f"g{position}", first, sizes)

    def member(self, node: Field) -> str:
        """The name of the struct's member that holds a field of one reduction's state."""
        return f"f{self.first_fields[node.of] + node.position}"


def _of_many(monoid: Monoid, count: int) -> Monoid:
    """A monoid that merges `count` states at once, of which the first is a running total.

    By default the others form a chain, into which products fuse, and the total joins it last.
    """
    if monoid.of_many:
        return monoid.of_many(count)
    graph, dtypes = Graph(), monoid.dtypes
    total, *states = (
        [graph.add(Argument(k * len(dtypes) + n, dtype)) for n, dtype in enumerate(dtypes)]
        for k in range(count)
    )
    results = graph.merge(monoid, total, functools.reduce(partial(graph.merge, monoid), states))
    return replace(monoid, nodes=graph.nodes, results=tuple(results))
