"""The WGSL for an op, and for the state of some monoids side by side."""

from collections.abc import Mapping, Sequence

from jaxwgpu.ir.dtypes import WGSL_TYPES
from jaxwgpu.ir.nodes import Apply, Argument, Const, Loop, Monoid, Node, Reduce
from jaxwgpu.ir.ops import OPS
from jaxwgpu.wgsl.sizes import Sizes


def expression(node: Apply, nodes: Sequence[Node], args: Sequence[str]) -> str:
    last = nodes[node.args[-1]]
    assert not isinstance(last, Reduce | Loop)
    template = OPS[node.op].expression(last.dtype.kind)
    assert template is not None
    return template.format(*args, t=WGSL_TYPES[last.dtype], to=WGSL_TYPES[node.dtype])


class State:
    """What `parts/state.wgsl` fills in, for monoids by the positions of their reductions."""

    def __init__(self, name: str, monoids: Mapping[int, Monoid], sizes: Sizes) -> None:
        self.id = name
        self.types: list[str] = []
        self.identity: list[str] = []
        self.merge: list[str] = []
        self.merged: list[str] = []
        self.first_fields: dict[int, int] = {}
        for position, monoid in monoids.items():
            self.first_fields[position] = len(self.types)
            self._add(monoid, f"m{position}", sizes)

    def _add(self, monoid: Monoid, label: str, sizes: Sizes) -> None:
        first = len(self.types)
        self.types += [WGSL_TYPES[dtype] for dtype in monoid.dtypes]
        self.identity += [
            sizes.constant(f"{label}_none{k}", c) for k, c in enumerate(monoid.identity)
        ]
        names: list[str] = []
        for position, node in enumerate(monoid.nodes):
            name = f"{label}_{position}"
            if isinstance(node, Argument):
                side, k = divmod(node.position, len(monoid.identity))
                name = f"{'ab'[side]}.f{first + k}"
            elif isinstance(node, Const):
                self.merge.append(f"let {name} = {sizes.constant(name, node)};")
            else:
                assert isinstance(node, Apply)
                value = expression(node, monoid.nodes, [names[arg] for arg in node.args])
                self.merge.append(f"let {name} = {value};")
            names.append(name)
        self.merged += [names[result] for result in monoid.results]
