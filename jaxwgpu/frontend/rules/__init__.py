"""A `Rule` for each of JAX's primitives that has a kernel."""

from jax.extend.core import JaxprEqn

from jaxwgpu.frontend.rules.common import Rule, refuse
from jaxwgpu.frontend.rules.convolutions import CONVOLUTIONS
from jaxwgpu.frontend.rules.elementwise import ELEMENTWISE
from jaxwgpu.frontend.rules.indexing import GATHERS
from jaxwgpu.frontend.rules.linear_algebra import LINEAR_ALGEBRA
from jaxwgpu.frontend.rules.movement import MOVEMENT
from jaxwgpu.frontend.rules.ordering import ORDERINGS
from jaxwgpu.frontend.rules.products import PRODUCTS
from jaxwgpu.frontend.rules.randomness import RANDOM
from jaxwgpu.frontend.rules.reductions import REDUCTIONS
from jaxwgpu.frontend.rules.running import RUNNING
from jaxwgpu.frontend.rules.scatters import SCATTERS

RULES = ELEMENTWISE | MOVEMENT | RANDOM | GATHERS | SCATTERS
RULES |= REDUCTIONS | PRODUCTS | CONVOLUTIONS | LINEAR_ALGEBRA | ORDERINGS | RUNNING
_NO_RULE = Rule(refuse)


def rule_of(eqn: JaxprEqn) -> Rule:
    """The rule for its primitive, or one that refuses to translate it."""
    return RULES.get(eqn.primitive.name, _NO_RULE)
