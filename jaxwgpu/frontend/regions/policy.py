"""What the passes that find regions know: the user's options, and what can be fused."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from jax.extend.core import JaxprEqn, Var

from jaxwgpu.frontend.derivatives import Stage
from jaxwgpu.frontend.flatten import Opener
from jaxwgpu.frontend.graph import Test
from jaxwgpu.frontend.options import Options
from jaxwgpu.frontend.rules.common import size_of

# Unless a wide value has this many elements, XLA may as well store it.
LARGE = 2**24


@dataclass(frozen=True)
class Policy:
    """How freely the regions of one function may be left to XLA."""

    options: Options
    must_agree: bool = False
    """Whether other regions compute some of the same wide values. All must then run on the GPU: one
    may compare such a value with another's result, and XLA would round it otherwise."""

    @staticmethod
    def of(eqn: JaxprEqn) -> "Policy":
        """The policy under which an equation of ours was traced."""
        return Policy(eqn.params["options"], eqn.params.get("must_agree", False))

    @property
    def demands_gpu(self) -> bool:
        return self.must_agree or self.options.offloads_always

    def is_worth_repeating(self, var: Var) -> bool:
        """Whether several regions should each compute a wide value, and so have to agree."""
        return self.demands_gpu or size_of(var) >= LARGE

    def admits(self, eqn: JaxprEqn) -> bool:
        """Whether an equation of ours keeps its meaning in a region that has this policy."""
        inner = Policy.of(eqn)
        is_alike = replace(inner.options, offload=self.options.offload) == self.options
        insists = eqn.params.get("is_region") and inner.demands_gpu
        return is_alike and (self.demands_gpu or not insists)


Fusing = Callable[[Policy], Stage]
"""Gives what calls a function with its regions found. It is `fused.fusing`."""


@dataclass
class Context:
    """What every pass over one jaxpr is given."""

    policy: Policy
    opener: Opener
    fuses: Test
    """Whether an equation can join a region."""
    fusing: Fusing
    """Finds the regions in the body of a loop or a branch."""
    is_on_gpu: bool = False
    """Whether the jaxpr is one region already, whose parts all go to the GPU or none does."""
    slices_on_host: bool = False
    """Whether XLA should take a small part of a large array, so that only the part is uploaded."""
    on_gpu: Container[int] | None = None
    """In a direct call, the positions of the arguments that are on the GPU."""
    bodies_recompute: bool = False
    """Set by a pass: a body that XLA runs now computes a value that regions outside it may, too."""
