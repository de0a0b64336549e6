"""The kinds of kernel, in the order in which they are tried.

A kind is a module beside this one, a row in `KINDS`, and a row in `wgsl/emit.py`'s `SOURCES`.
Each `Tiling` holds the name of the kind that prices it and writes its source.
"""

from collections.abc import Callable
from dataclasses import dataclass

from jaxwgpu.ir.nodes import Kernel
from jaxwgpu.ir.plan import Dispatch
from jaxwgpu.ir.tiling import Tiling
from jaxwgpu.schedule.blocks import product_workgroups, tile_product
from jaxwgpu.schedule.cost import Workgroups, row_workgroups
from jaxwgpu.schedule.pairs import rearrange
from jaxwgpu.schedule.plain import tile_plain
from jaxwgpu.schedule.routines import tile_routines
from jaxwgpu.schedule.rowwise import tile_rowwise
from jaxwgpu.schedule.scratch import Buffers
from jaxwgpu.schedule.shortlists import tile_shortlist
from jaxwgpu.schedule.slabs import hoist
from jaxwgpu.schedule.sliding import slide
from jaxwgpu.schedule.split import Pieces
from jaxwgpu.schedule.staging import tile_pairs
from jaxwgpu.schedule.tables import table_workgroups, tile_by_key
from jaxwgpu.schedule.target import Target


@dataclass(frozen=True)
class Kind:
    tile: Callable[[Kernel, Buffers, Target], Pieces | None]
    """Returns None for a kernel that is not of this kind."""
    workgroups: Callable[[Kernel, Tiling], Workgroups] = row_workgroups
    bounds_loops: bool = False
    """Whether its tilings keep a kernel's `Loop`s within what a software adapter allows."""


KINDS = {
    "by key": Kind(tile_by_key, table_workgroups),
    "routine": Kind(tile_routines),
    "rowwise": Kind(tile_rowwise),
    "shortlist": Kind(tile_shortlist),
    "product": Kind(tile_product, product_workgroups, bounds_loops=True),
    "pairs": Kind(tile_pairs),
    "plain": Kind(tile_plain),
}
# These come before any kind, and replace a kernel by others of a better shape.
REWRITES = [slide, rearrange, hoist]


def expand(kernel: Kernel, buffers: Buffers, target: Target) -> Pieces:
    """What the first rewrite or kind that matches makes of the kernel. Any kernel is plain."""
    rules = [*REWRITES, *(kind.tile for kind in KINDS.values())]
    return next(pieces for rule in rules if (pieces := rule(kernel, buffers, target)))


def workgroups(dispatch: Dispatch) -> Workgroups:
    """How many workgroups a dispatch takes, and how much each of them does."""
    return KINDS[dispatch.tiling.kind].workgroups(dispatch.kernel, dispatch.tiling)
