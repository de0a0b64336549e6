"""The description of one thing to time, and how its answer is checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np

Shape = tuple[int, ...]
Arrays = Sequence[np.ndarray]
Function = Callable[..., Any]
Sample = list[list[float]]
"""A few elements of each result."""
Figures = dict[str, Any]
"""What one library measured on one case, or else its `error` or why it was `skipped`."""

_SAMPLED_ELEMENTS = 251
_SAMPLED_ALONG_AN_AXIS = 5
_REFERENCES = ("xla-cuda", "xla-cpu")
_PROGRAM_TOLERANCE = 2e-3


class Check(NamedTuple):
    """How to tell a right answer: `cut` of the results must be close to what is `expected`."""

    expected: Callable[["Case"], Arrays]
    cut: Callable[[Arrays], Arrays] = list


@dataclass(frozen=True, eq=False)
class Case:
    """A function and its inputs, with whom to compare it and what to measure."""

    name: str
    op: str
    """Names the function, for the peers that do not run JAX code."""
    function: Function
    """In plain JAX, from arrays to arrays. An application has its maker here."""
    inputs: Callable[[], Arrays]
    check: Check | None
    """None if the answer is not known, so that the libraries must check one another."""
    tolerance: float = 1e-3
    """Loose enough for any library's arithmetic. A wrong answer is off by far more."""
    agree: Callable[[Sample, Sample], bool] | None = None
    """Compares two libraries' samples, if not as a program's are."""
    measures: tuple[str, ...] = ("kernel", "resident", "host")
    """Each names a method of `Trial`, such as `kernel_seconds`."""
    peers: Sequence[str] = ()
    """Keys of `libraries.LIBRARIES`."""
    ours: Function | None = None
    """What jaxwgpu runs, if that is not `fuse` of the function."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For `jw.configure`."""
    put_over: float = 0
    """Inputs of more than this many bytes are `put`."""
    process: str = ""
    """jaxwgpu times cases in one process if they have the same text here."""
    cores: int = 0
    """How many CPU cores that process may use, if not all."""
    shapes: tuple[Shape, ...] = ()
    """Of the inputs, if these are known without making them."""
    dtype: str = "float32"
    axis: int | Shape | None = None
    gradient: int = 0
    """In how many of the first inputs, if any. The last input is then the cotangent."""
    nbytes: int | None = None
    """What a kernel must read and write, where memory is the limit."""
    flops: int | None = None

    def facts(self) -> dict[str, Any]:
        """Returns what is saved beside its figures."""
        names = ("name", "op", "shapes", "dtype", "nbytes", "flops", "cores")
        return {name: getattr(self, name) for name in names}

    def sample(self, results: Arrays) -> Sample:
        return _sample(self.check.cut(results) if self.check else results)

    def expected_sample(self) -> Sample | None:
        return _sample(self.check.expected(self)) if self.check else None

    def is_right(self, sample: Sample, expected: Sample) -> bool:
        return all(
            np.all(np.abs(np.subtract(found, wanted)) <= self.tolerance * np.abs(wanted).max())
            for found, wanted in zip(sample, expected, strict=True)
        )


def with_gradient(function: Function, count: int) -> Function:
    """Returns its `vjp` in the first `count` inputs, or the function itself if there are none."""

    def pulled_back(*inputs: Any) -> Any:
        fixed, cotangent = inputs[count:-1], inputs[-1]
        return jax.vjp(lambda *moving: function(*moving, *fixed), *inputs[:count])[1](cotangent)

    return pulled_back if count else function


def in_float64(function: Function, *inputs: np.ndarray) -> Arrays:
    """Returns the function's results, as XLA computes them in float64."""
    with jax.enable_x64(True):
        results = jax.jit(lambda *xs: function(*(x.astype(np.float64) for x in xs)))(*inputs)
        return [np.asarray(y) for y in jax.tree.leaves(results)]


def check_slices(
    input_axes: Sequence[Shape], result_axes: Shape = (), view: Function = np.ravel
) -> Check:
    """Returns a check that runs the case's function in float64, on a few slices of its inputs.

    The slices hold all of the given axes, of each input and of the results. Along every other axis
    the work must be independent, and only a few positions are kept, the first and last among them.
    What is compared is the `view` of each result.
    """

    def sliced(x: np.ndarray, whole_axes: Shape) -> np.ndarray:
        for axis, length in enumerate(x.shape):
            if axis not in whole_axes and length > _SAMPLED_ALONG_AN_AXIS:
                x = x.take(_spread(length, _SAMPLED_ALONG_AN_AXIS), axis)
        return x

    def expected(case: Case) -> Arrays:
        return list(map(view, in_float64(case.function, *map(sliced, case.inputs(), input_axes))))

    return Check(expected, lambda results: [view(sliced(y, result_axes)) for y in results])


def _spread(size: int, count: int) -> np.ndarray:
    return np.linspace(0, size - 1, min(size, count), dtype=int)


def _sample(arrays: Arrays) -> Sample:
    taken = (y.flat[_spread(y.size, _SAMPLED_ELEMENTS)] for y in arrays)
    return [y.view(np.real(y).dtype).astype(np.float64).tolist() for y in taken]


def judged(case: Case, found: dict[str, Figures], expected: Sample | None) -> dict[str, Figures]:
    """Returns each library's figures without its sample, or an error if the sample is wrong.

    With no expected answer, to differ from every XLA that answered is to be wrong, and the figures
    say which libraries each `agrees_with`.
    """
    samples = {name: figures["sample"] for name, figures in found.items() if "sample" in figures}
    checked, agrees = dict(found), case.agree or agree
    for name, sample in samples.items():
        figures = {key: value for key, value in found[name].items() if key != "sample"}
        if expected:
            is_right = case.is_right(sample, expected)
        else:
            references = [] if name in _REFERENCES else [j for j in samples if j in _REFERENCES]
            judges = references or [judge for judge in samples if judge != name]
            figures["agrees_with"] = [judge for judge in judges if agrees(sample, samples[judge])]
            is_right = figures["agrees_with"] or not references
        checked[name] = figures if is_right else {"error": "wrong answer"}
    return checked


def agree(sample: Sample, other: Sample) -> bool:
    """Returns whether two libraries gave a program the same answer."""

    def is_close(a: list[float], b: list[float]) -> bool:
        finite = np.abs(b)[np.isfinite(b)]  # The largest of an empty group is not.
        if not finite.size or len(a) != len(b):
            return False
        # Scaled by the median, as the diagonal of a correlation would hide errors in the rest.
        return np.allclose(a, b, _PROGRAM_TOLERANCE, _PROGRAM_TOLERANCE * np.median(finite))

    return len(sample) == len(other) and all(map(is_close, sample, other))
