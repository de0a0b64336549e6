"""Every case, by kind.

To add a kind, list its cases here and give it a table in `report`. If it needs a new figure, add
a method to `Trial` and name it in the cases' `measures`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from jaxwgpu.tools.bench import convolutions, fourier, fused, reductions, steps, whole
from jaxwgpu.tools.bench.case import Case
from jaxwgpu.tools.bench.trials import Choices, FirstCall, Trial

PEER_TRIALS: dict[str, type[Trial]] = dict.fromkeys(steps.KINDS, steps.Steps)
TRIALS = PEER_TRIALS | {"programs": FirstCall, "large": FirstCall, "offload": Choices}
"""How the peers, and jaxwgpu, time the kinds that need more than a plain `Trial`."""
PATIENCE = dict.fromkeys(["programs", "keops", *steps.KINDS], 4)
"""A whole program, or a formula of KeOps, may rightly take this many times as long to compile."""


class Size(NamedTuple):
    nbytes: int
    """Of an input, roughly."""
    is_full: bool
    """Whether programs and applications run at their full size."""


def catalogue(size: Size) -> dict[str, list[Case]]:
    """Returns every case for this size, by kind."""
    nbytes, is_full = size
    kinds = {
        "ceiling": [reductions.copy_case(nbytes)],
        "functions": [*reductions.friendly_cases(nbytes), *fused.fused_cases(nbytes)],
        "sweep": reductions.sweep_cases(nbytes),
        "sizes": reductions.size_cases(nbytes),
        "products": fused.product_cases(nbytes),
        "convolutions": convolutions.convolution_cases(nbytes),
        "transforms": fourier.fourier_cases(nbytes),
        "keops": fused.keops_cases(nbytes),
        "programs": whole.program_cases(is_full),
        **{kind: steps.application_cases(kind, is_full) for kind in steps.KINDS},
        "large": _large_cases(nbytes),
        "offload": whole.offload_cases(is_full),
    }
    return {kind: list(cases) for kind, cases in kinds.items()}


def _large_cases(nbytes: int) -> Iterator[Case]:
    """Yields calls from host memory: with a gibibyte, on a million points and 131,072 tokens."""
    count = max(1, 10**6 * nbytes // 2**30)
    for case in (
        *(reductions.streamed_case(nbytes, times) for times in (2, 20)),
        *(fused.pairs_case("large", "gaussian", count, 3, gradient) for gradient in (0, 2)),
        whole.attention_case(max(8, nbytes // 2**13)),
    ):
        yield replace(case, measures=("resident",), put_over=math.inf, process=case.name)
