"""Translate a region of a user's code to tensors, deciding how exactly each equation must round.

A driver may regroup arithmetic, except across a *fence*. So a value that two kernels compute can
differ between them, unless it is *pinned* by a fence after each rounding. There are three degrees:

| A value that | Is |
|---|---|
| leads to a comparison | pinned, or `x == x.max()` could be false everywhere |
| leads to the scores of a softmax | pinned, but not inside a score's sum, as in `q @ k` |
| is any other over all pairs | computed in the fewest instructions, as by a shared reciprocal |

Each equation's float16 or bfloat16 result is rounded, as in JAX. The named functions do not come
this way, and keep theirs in float32.
"""

from collections.abc import Iterable, Sequence, Set

from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Var

from jaxwgpu.frontend.bodies import called_body, holds_reduction, runs_as_control
from jaxwgpu.frontend.flatten import variables
from jaxwgpu.frontend.graph import Graph, Test
from jaxwgpu.frontend.regions.one_pass import OnePass, find_exp_sums
from jaxwgpu.frontend.rules import rule_of
from jaxwgpu.frontend.rules.common import Atom, dtype_of, size_of
from jaxwgpu.frontend.rules.control import translate_control
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.translate import scalar, translate, translate_equation
from jaxwgpu.ir import maths
from jaxwgpu.ir.casts import before_store, narrow
from jaxwgpu.ir.dtypes import F32
from jaxwgpu.ir.pinning import pin
from jaxwgpu.ir.products import multiply
from jaxwgpu.ir.quotients import divide_by_shared, divide_roughly
from jaxwgpu.ir.sorting import resolve
from jaxwgpu.ir.tensors import Elementwise, Tensor, apply, fence, unfenced

_SCALINGS = ("mul", "exp")
_CHAINS = ("reduce_sum", "dot_general")
# These pass an error of one bit on as it is.
_TRANSPARENT = {*MOVEMENT, "neg", "select_n", "mul", "add_any"}


def translate_region(
    body: ClosedJaxpr, *arguments: Tensor, whole: Jaxpr | None = None
) -> list[Tensor]:
    """The results of a region. Give the `whole` it was cut from, if others repeat its values."""
    translator = _RegionTranslator(Graph(body.jaxpr), Graph(whole) if whole else None)
    return resolve(translate(body, *arguments, each=translator.equation))


class _RegionTranslator:
    """Translates the equations of one region in order, each as its later uses require."""

    def __init__(self, graph: Graph, whole: Graph | None) -> None:
        sums, whole = find_exp_sums(graph), whole or graph
        shifts = _exponent_shifts(whole)
        compared = [eqn for eqn in whole.eqns if _is_discontinuous(eqn) and eqn not in shifts]
        self._wide, self._one_pass = whole.wide, OnePass(sums)
        self._pinned = _recomputed_for(compared, whole)
        self._hides_last_bit = _inexact_anyway(whole, shifts)
        self._scores = set[Var]()
        # Scores that only one pass reads are computed once, so they cannot disagree.
        for peak in shifts - {s.peak for s in sums if s.is_alone and not s.is_weighted}:
            size = size_of(peak.invars[0])
            self._scores.update(v for v in _recomputed_for([peak], whole) if size_of(v) <= size)
        self._values: dict[Var, Tensor] = {}

    def equation(self, eqn: JaxprEqn, *args: Tensor) -> Sequence[Tensor]:
        operands = zip(eqn.invars, args, strict=True)
        self._values.update((var, x) for var, x in operands if isinstance(var, Var))
        if runs_as_control(eqn):
            return translate_control(eqn, args, translate_region)
        result = eqn.outvars[0]
        may_be_quick = result in self._wide and result not in self._pinned
        args = self._arranged(eqn, args, may_be_quick=may_be_quick)
        if (found := self._one_pass(eqn, self._read)) is not None:
            results = self._fenced(eqn, [found], self._values.values())
        elif may_be_quick and _divides_by_fewer(eqn, args) and result in self._hides_last_bit:
            x, divisor = _bare_difference(args[0]), args[1]
            results = [divide_roughly(x, divisor, is_pinned=result in self._scores)]
        else:
            results = self._fenced(eqn, _results(eqn, args, may_be_quick=may_be_quick), args)
        if rule_of(eqn).is_exact:
            return results
        return [_rounded(x, var) for x, var in zip(results, eqn.outvars, strict=True)]

    def _read(self, atom: Atom) -> Tensor:
        return self._values[atom] if isinstance(atom, Var) else scalar(atom, atom.val)

    def _arranged(
        self, eqn: JaxprEqn, args: tuple[Tensor, ...], *, may_be_quick: bool
    ) -> tuple[Tensor, ...]:
        """The operands in the form that takes the fewest instructions over all pairs."""
        name = eqn.primitive.name
        is_square = name == "square" or (name == "integer_pow" and eqn.params["y"] == 2)
        if (may_be_quick and name in _SCALINGS) or is_square:
            args = tuple(map(_bare_difference, args))
        may_regroup = may_be_quick and name == "mul" and eqn.outvars[0] not in self._scores
        return _doubling_the_smaller(*args) if may_regroup else args

    def _fenced(
        self, eqn: JaxprEqn, results: Sequence[Tensor], operands: Iterable[Tensor]
    ) -> Sequence[Tensor]:
        """The results, fenced if they must have the same bits wherever they are computed."""
        is_pinned = not self._pinned.isdisjoint(eqn.outvars)
        if rule_of(eqn).is_exact or not (is_pinned or self._scores.intersection(eqn.outvars)):
            return results
        is_chain = not is_pinned and eqn.primitive.name in _CHAINS
        return list(map(fence, results)) if is_chain else pin(results, list(operands))


def _results(eqn: JaxprEqn, args: Sequence[Tensor], *, may_be_quick: bool) -> Sequence[Tensor]:
    """The results by the equation's rule, but with a quotient in fewer instructions if it
    `may_be_quick`, and a product of floats as XLA reads it."""
    if may_be_quick and _divides_by_fewer(eqn, args):
        return [divide_by_shared(_bare_difference(args[0]), args[1])]
    if may_be_quick and (divisor := _inverted(eqn, args)) is not None:
        return [fence(apply("reciprocal", fence(divisor)))]
    is_product = eqn.primitive.name == "mul" and eqn.params.get("out_dtype") is None
    is_of_floats = is_product and args[0].dtype.kind in "fc"
    return [multiply(*args)] if is_of_floats else translate_equation(eqn, *args)


def _divides_by_fewer(eqn: JaxprEqn, args: Sequence[Tensor]) -> bool:
    """Whether one divisor serves many quotients."""
    return eqn.primitive.name == "div" and args[1].dtype == F32 and args[1].size < args[0].size


def _inverted(eqn: JaxprEqn, args: Sequence[Tensor]) -> Tensor | None:
    """What it is the reciprocal of, if anything. The hardware's is a twentieth of a division."""
    if not args or args[-1].dtype != F32:
        return None
    if eqn.primitive.name == "integer_pow" and eqn.params["y"] < 0:
        return maths.integer_power(args[0], -eqn.params["y"])
    is_reciprocal = eqn.primitive.name == "div" and maths.known_value(args[0]) == 1
    return args[1] if is_reciprocal and args[0].size == 1 else None


def _bare_difference(x: Tensor) -> Tensor:
    """A difference without its fence, for multiplying: no driver expands `(a - b) * c`."""
    return unfenced(x) if getattr(unfenced(x), "op", None) == "sub" else x


def _doubling_the_smaller(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """`weight * (2 * difference)`, a distance's gradient, as `(2 * weight) * difference`."""
    small, large = sorted((x, y), key=lambda z: z.size)
    if small.size < large.size and isinstance(large, Elementwise) and large.op == "mul":
        factor, rest = large.args
        if factor.dtype.kind == "f" and maths.known_value(factor) == 2 and factor.size == 1:
            return small * factor, rest
    return x, y


def _exponent_shifts(graph: Graph) -> set[JaxprEqn]:
    """The maxima that keep an `exp` from overflowing. Their last bit cancels."""
    exponents = (eqn.invars[0] for eqn in graph.eqns if eqn.primitive.name == "exp")
    subtractions = filter(None, (graph.maker(atom, "sub") for atom in exponents))
    shifted = variables(eqn.invars[0] for eqn in subtractions)
    return {eqn for x in shifted for eqn in graph.users[x] if eqn.primitive.name == "reduce_max"}


def _rounded(x: Tensor, var: Var) -> Tensor:
    return narrow(before_store(x, dtype_of(var)), dtype_of(var)) if x.dtype.kind == "f" else x


def _is_discontinuous(eqn: JaxprEqn) -> bool:
    if (body := called_body(eqn)) is not None:
        return any(map(_is_discontinuous, body.jaxpr.eqns))
    is_cast = eqn.primitive.name == "convert_element_type"
    return dtype_of(eqn.outvars[0]).kind in "biu" if is_cast else rule_of(eqn).is_discontinuous


def _recomputed_for(ends: Sequence[JaxprEqn], graph: Graph) -> set[Var]:
    """What `ends` are computed from, as far back as the results that are computed only once."""

    def may_repeat(var: Var, maker: JaxprEqn | None) -> bool:
        if not maker or runs_as_control(maker):
            return not maker
        is_smaller = size_of(var) < max(map(size_of, maker.invars), default=0)
        is_stored = (is_smaller and holds_reduction(maker)) or rule_of(maker).stores_results(maker)
        return not is_stored or var in graph.wide

    found = graph.ancestors((atom for eqn in ends for atom in eqn.invars), may_repeat)
    return {var for var in found if may_repeat(var, graph.makers.get(var))}


def _inexact_anyway(graph: Graph, shifts: set[JaxprEqn]) -> set[Var]:
    """The values whose last bit cannot show in any result, so that a cheaper form may give them.

    They lead only to exponentials and their `shifts`, or only to sums of products of wide values:

        exp(-d / h)                 `exp` rounds its argument again as it changes base
        (g / h * d).sum()           each term is rounded again, and then so is their sum
        sqrt(log(d / d.min()))      a quotient just below 1 gives NaN, so this one must be exact
    """
    exponents = _leading_only_to(
        graph, lambda eqn: eqn.primitive.name == "exp" or eqn in shifts, {"add", "sub"}
    )
    terms = _leading_only_to(graph, lambda eqn: eqn.primitive.name == "reduce_sum")

    def is_summed_product(eqn: JaxprEqn) -> bool:
        has_wide_factors = len(graph.wide.intersection(variables(eqn.invars))) == 2
        return eqn.primitive.name == "mul" and has_wide_factors and eqn.outvars[0] in terms

    return exponents | _leading_only_to(graph, is_summed_product)


def _leading_only_to(graph: Graph, is_end: Test, also_through: Set[str] = frozenset()) -> set[Var]:
    """The values whose every use is an end, or reaches only ends through transparent equations."""
    through, used_otherwise = _TRANSPARENT | also_through, set(graph.results)
    for eqn in reversed(graph.eqns):
        passes_on = eqn.primitive.name in through and used_otherwise.isdisjoint(eqn.outvars)
        if not (passes_on or is_end(eqn)):
            used_otherwise.update(variables(eqn.invars))
    return graph.makers.keys() - used_otherwise
