"""Whole programs as cases. They have no answers in float64, so libraries check one another."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

import jaxwgpu as jw
from jaxwgpu.runtime.host import spare_memory
from jaxwgpu.tools.bench import keops
from jaxwgpu.tools.bench.cases import Case
from jaxwgpu.tools.bench.measure import Figures
from jaxwgpu.tools.bench.operations import OPERATIONS
from jaxwgpu.tools.bench.programs import PROGRAMS

# A program's arguments larger than this are `put`.
PUT_BYTES = 2**16
_REFERENCES = ("xla-cuda", "xla-cpu")
_SAMPLED_ELEMENTS = 251
_TOLERANCE = 2e-3
# At full size, arguments take up to a gibibyte, and XLA CPU stores all pairs.
_FULL_INPUT_BYTES, _FULL_HOST_BYTES = 2**28, 2**34


@dataclass(frozen=True)
class ProgramCase(Case):
    is_full: bool = False

    @functools.cached_property
    def _program(self) -> tuple[Callable[..., Any], list[np.ndarray], Any]:
        """Made only in the processes that run it."""
        function, arguments = (PROGRAMS | OPERATIONS)[self.op](self.is_full)
        leaves, structure = jax.tree.flatten(arguments)
        return function, list(map(np.asarray, leaves)), structure

    def inputs(self) -> list[np.ndarray]:
        return self._program[1]

    @property
    def types(self) -> list[jax.ShapeDtypeStruct]:
        return [jax.ShapeDtypeStruct(x.shape, x.dtype) for x in self.inputs()]

    def in_jaxwgpu(self) -> Callable[..., Any]:
        return jw.fuse(self.in_jax())

    def in_jax(self) -> Callable[..., Any]:
        function, _, structure = self._program
        return lambda *leaves: tuple(jax.tree.leaves(function(*structure.unflatten(leaves))))

    def suits(self, peer: str) -> bool:
        if peer == "keops":
            return self.op in keops.FUNCTIONS
        if self.is_full and self.op in OPERATIONS:
            return peer == "xla-cuda" and self.op not in keops.FUNCTIONS  # It stores all pairs.
        return peer in _REFERENCES

    @property
    def measures(self) -> tuple[str, ...]:
        return ("program",)

    @property
    def facts(self) -> dict[str, Any]:
        return dict(name=self.name, op=self.op, is_full=self.is_full)

    def sample(self, results: Sequence[np.ndarray]) -> list[list[float]]:
        return sample_of(results)


def sample_of(results: Sequence[np.ndarray]) -> list[list[float]]:
    return [
        y.flat[np.linspace(0, y.size - 1, min(y.size, _SAMPLED_ELEMENTS), dtype=int)].tolist()
        for y in results
    ]


def is_full_size(nbytes: int) -> bool:
    return nbytes >= _FULL_INPUT_BYTES and spare_memory() >= _FULL_HOST_BYTES


def program_cases(nbytes: int) -> list[Case]:
    is_full = is_full_size(nbytes)
    kinds = {"programs": PROGRAMS, "operations": OPERATIONS}
    return [
        ProgramCase(f"{kind} {name}", name, (), is_full=is_full)
        for kind, names in kinds.items()
        for name in names
    ]


def cross_checked(found: dict[str, Figures]) -> dict[str, Figures]:
    """Each library's figures, with whom it `agrees_with` in place of its sample.

    To differ from every XLA that answered is to be wrong.
    """
    samples = {name: figures["sample"] for name, figures in found.items() if "sample" in figures}
    checked = dict(found)
    for name, sample in samples.items():
        references = [] if name in _REFERENCES else [j for j in samples if j in _REFERENCES]
        judges = references or [judge for judge in samples if judge != name]
        agreeing = [judge for judge in judges if agree(sample, samples[judge])]
        if references and not agreeing:
            checked[name] = {"error": "wrong answer"}
        else:
            checked[name] = found[name] | {"agrees_with": agreeing}
            del checked[name]["sample"]
    return checked


def agree(sample: list[list[float]], other: list[list[float]]) -> bool:
    """Scaled by the median, as the diagonal of a correlation would hide errors in the rest."""

    def is_close(a: list[float], b: list[float]) -> bool:
        finite = np.abs(b)[np.isfinite(b)]  # The largest of an empty group is not.
        if not finite.size or len(a) != len(b):
            return False
        return np.allclose(a, b, _TOLERANCE, _TOLERANCE * np.median(finite))

    return len(sample) == len(other) and all(map(is_close, sample, other))
