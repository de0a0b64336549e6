"""Say what runs where in a direct call, given which of its arguments are on the GPU.

The answer is a jaxpr, which `stages.py` runs and `explain` follows. Each region in it is a
`routed_p`, which holds the cost model's choice. What lies between them is XLA's.
"""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence, Set
from typing import Any, NamedTuple

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, Var, new_jaxpr_eqn

from jaxwgpu.frontend.bodies import OUR_BODIES, closed, starts_region
from jaxwgpu.frontend.flatten import Flat, assemble, flatten, open_body, variables
from jaxwgpu.frontend.fused import fusing
from jaxwgpu.frontend.graph import Graph
from jaxwgpu.frontend.lowering import callback_p
from jaxwgpu.frontend.offload.choice import Choice
from jaxwgpu.frontend.offload.lowered import Residency
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.regions.partition import Part, donations_by_part, run_parts
from jaxwgpu.frontend.regions.passes import Prepared
from jaxwgpu.frontend.regions.policy import Policy
from jaxwgpu.frontend.rules.common import Atom, nbytes_of, size_of
from jaxwgpu.frontend.work import GpuWork
from jaxwgpu.runtime.device import open_device
from jaxwgpu.runtime.residents import SMALL_RESULT_BYTES

# State is paired with results by type, so a scalar loss can be mistaken for state. Up to this many
# such scalars are delivered anyway.
MAX_LOOKALIKES = 4

routed_p = Primitive("jaxwgpu_routed")
routed_p.multiple_results = True


class Routed(NamedTuple):
    """A function with its route chosen."""

    jaxpr: ClosedJaxpr
    state: dict[int, int]
    """The results that are expected back as arguments on the GPU, each with that argument."""
    lacks_memory: bool = False
    """Whether XLA runs a region only because the GPU has too little free just now."""


class Router:
    """Routes one traced function. Its regions are planned once, whichever routes share them."""

    def __init__(self, jaxpr: ClosedJaxpr, donated: Set[int], options: Options) -> None:
        self.jaxpr, self.options = jaxpr, options
        self.donated = pair_with_results(jaxpr.jaxpr, donated)
        self.kept: dict[int, tuple[Any, Any]] = {}
        """By its id, each array that the function closes over, with the copy that calls take."""
        self._prepared: Prepared | None = None
        self._choices: dict[Hashable, Choice] = {}

    def route(self, on_gpu: Set[int], only_on_gpu: Set[int]) -> Routed | None:
        """The route for arguments that are there, or None if nothing in it could use the GPU.

        A donated argument counts as on the GPU, since it will be from the second step of a loop.
        """
        held = {*on_gpu, *self.donated.values()}
        if not held and not any(map(starts_region, self.jaxpr.jaxpr.eqns)):
            return None
        self._prepared = self._prepared or Prepared(self.jaxpr, Policy(self.options), fusing)
        flat, (parts, agreeing) = self._prepared.flat, self._prepared.parts(held)
        state = pair_with_results(self.jaxpr.jaxpr, held)
        arguments = flat.jaxpr.invars[len(flat.consts) :]
        constants = flat.jaxpr.invars[: len(flat.consts)]
        resident = {arguments[k] for k in held}.union(
            constants if self.can_keep(flat.consts) else ()
        )
        # State is fetched only once, after which it stays wherever its step runs.
        unfetched = {arguments[k] for k in only_on_gpu - set(state.values())}
        read = {var for x in parts if not x.is_region for var in x.body.jaxpr.invars}
        read.update(variables(x for k, x in enumerate(flat.jaxpr.outvars) if k not in state))
        donations = donations_by_part(flat, parts, self.donated)

        eqns, lacks_memory = list[JaxprEqn](), False
        for (body, is_region), donated in zip(parts, donations, strict=True):
            invars, outvars = body.jaxpr.invars, body.jaxpr.outvars
            if not is_region:
                eqns += body.jaxpr.eqns
                continue
            choice = self._choice(body, donated, must_agree=body in agreeing)
            staying = frozenset(range(len(outvars))) - _among(outvars, read)
            where = Residency(_among(invars, resident), _among(invars, unfetched), staying)
            if choice.route(where) is not choice.xla:
                resident.update(variables(outvars))
                unfetched.update(variables(outvars))
            elif not self.options.memory_limit:
                lacks_memory |= choice.decisive_shortage(where) is not None
            # Binding it would leave the choice in JAX's caches, with all that it closes over.
            params = dict(body=body, choice=choice, where=where)
            eqn = new_jaxpr_eqn(invars, outvars, routed_p, params, frozenset())
            eqns.append(eqn.replace(source_info=body.jaxpr.eqns[-1].source_info))
        jaxpr = flat.jaxpr
        routed = Jaxpr(constants, arguments, jaxpr.outvars, eqns, jaxpr.effects, jaxpr.debug_info)
        return Routed(ClosedJaxpr(routed, flat.consts), state, lacks_memory)

    def can_keep(self, arrays: Iterable[Any]) -> bool:
        """Whether there is room to keep on the GPU arrays that the user has not sent there."""
        nbytes = sum(math.prod(x.shape) * x.dtype.itemsize for x in arrays if hasattr(x, "shape"))
        if limit := self.options.memory_limit:
            return nbytes <= limit // 2
        return nbytes <= SMALL_RESULT_BYTES or open_device(self.options.adapter).has_room(nbytes)

    def _choice(self, body: ClosedJaxpr, donated: dict[int, int], *, must_agree: bool) -> Choice:
        key = *body.jaxpr.eqns, *body.jaxpr.outvars, *donated.items(), must_agree
        if key not in self._choices:
            policy = Policy(self.options, must_agree)
            self._choices[key] = Choice(body, policy, fusing, donated=donated)
        return self._choices[key]


class NamedRouter(Router):
    """Routes a named function, which always runs on the GPU, with the reshapes around it."""

    _routed: ClosedJaxpr | None = None

    def route(self, on_gpu: Set[int], only_on_gpu: Set[int]) -> Routed | None:
        self._routed = self._routed or self._as_one_callback()
        return self._routed and Routed(self._routed, pair_with_results(self.jaxpr.jaxpr, on_gpu))

    def _as_one_callback(self) -> ClosedJaxpr | None:
        flat = flatten(self.jaxpr, lambda x: None if x.primitive in OUR_BODIES else open_body(x))
        graph, ours = Graph(flat.jaxpr), [x for x in flat.jaxpr.eqns if x.primitive in OUR_BODIES]
        others = (x for x in graph.eqns if x not in ours and not _is_reshape(x))
        before = graph.ancestors(var for eqn in others for var in eqn.outvars)
        if len(ours) != 1 or before.intersection(ours[0].outvars):
            return None
        sides = [[x for x in graph.eqns if before.isdisjoint(x.outvars) == k] for k in (0, 1)]
        parts = in_parts(flat.jaxpr, [(eqns, bool(k)) for k, eqns in enumerate(sides) if eqns])
        name = ours[0].primitive.name.removeprefix("jaxwgpu_")

        def bind(body: ClosedJaxpr, operands: Sequence[Any]) -> Sequence[Any]:
            return callback_p.bind(*operands, work=GpuWork(name, body, self.options, donated={}))

        return jax.make_jaxpr(lambda *x: run_parts(flat, parts, bind, x))(*self.jaxpr.in_avals)


def _is_reshape(eqn: JaxprEqn) -> bool:
    is_view = eqn.primitive.name in ("reshape", "squeeze", "broadcast_in_dim")
    return is_view and size_of(eqn.invars[0]) == size_of(eqn.outvars[0])


def _among(atoms: Sequence[Atom], found: Set[Var]) -> frozenset[int]:
    return frozenset(k for k, atom in enumerate(atoms) if atom in found)


def in_parts(jaxpr: Jaxpr, runs: Sequence[tuple[Sequence[JaxprEqn], bool]]) -> list[Part]:
    """A part for each run of the jaxpr's equations, which comes with whether it is a region."""
    wanted, parts = set(variables(jaxpr.outvars)), []
    for eqns, is_region in reversed(runs):
        made = dict.fromkeys(var for eqn in eqns for var in eqn.outvars)
        used = dict.fromkeys(var for eqn in eqns for var in variables(eqn.invars))
        operands, results = [x for x in used if x not in made], [x for x in made if x in wanted]
        parts.append(Part(closed(assemble(jaxpr, operands, eqns, results)), is_region))
        wanted.update(operands)
    return parts[::-1]


def pair_with_results(jaxpr: Jaxpr, arguments: Set[int]) -> dict[int, int]:
    """For each result that can have one, an argument of its type, in order as `jit` donates.

    An argument that is returned as it is pairs with itself.
    """
    positions = {id(jaxpr.invars[k]): k for k in sorted(arguments)}
    returned = (pair for pair in enumerate(jaxpr.outvars) if id(pair[1]) in positions)
    pairs = {k: positions.pop(id(atom)) for k, atom in returned}
    waiting = defaultdict[Hashable, deque[int]](deque)
    for k in positions.values():
        waiting[_type_of(jaxpr.invars[k])].append(k)
    for k, atom in enumerate(jaxpr.outvars):
        if k not in pairs and (alike := waiting[_type_of(atom)]):
            pairs[k] = alike.popleft()
    return pairs


def _type_of(atom: Atom) -> Hashable:
    return atom.aval.shape, atom.aval.dtype


def expanded(routed: Routed) -> Flat:
    """The flat jaxpr of XLA's equations and of `callback_p`s that a route comes to."""

    def chosen(eqn: JaxprEqn) -> Any:
        if eqn.primitive is not routed_p:
            return None
        route = eqn.params["choice"].route(eqn.params["where"])
        return jax.make_jaxpr(route.run)(*(atom.aval for atom in eqn.invars)), eqn.invars

    return flatten(routed.jaxpr, chosen)


def returned_at_once(routed: Routed) -> list[int]:
    """The small results that come to the host with the submit that makes them, as a loss should.

    State does not, unless it is a scalar that could have been mistaken for such a result.
    """
    results = routed.jaxpr.jaxpr.outvars
    read = [k for k in range(len(results)) if k not in routed.state]
    scalars = {_type_of(results[k]) for k in read if size_of(results[k]) == 1}
    lookalikes = [k for k in sorted(routed.state) if _type_of(results[k]) in scalars]
    wanted = sorted(read + lookalikes[:MAX_LOOKALIKES], key=lambda k: nbytes_of(results[k]))
    totals = itertools.accumulate(nbytes_of(results[k]) for k in wanted)
    return [k for k, total in zip(wanted, totals, strict=True) if total <= SMALL_RESULT_BYTES]
