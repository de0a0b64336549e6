"""The terms of a convolution, and the result that their sums make.

Along one dimension, result `o` takes tap `k` of the filter to position `o * stride + k * dilation`
of the input. If the input is dilated, as in the gradient of a strided convolution, most taps fall
between its elements. Which ones do not depends only on the result's *phase*, `o % period`. So each
phase is an ordinary convolution with a few of the taps, and no zero is multiplied:

    x    a . b . c . d        phase 0 takes taps 0 and 2: (a b), (b c), (c d)
    w    0 1 2                phase 1 takes tap 1:        (b), (c)
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jaxwgpu.ir.nodes import Affine, Axis, ceil_div
from jaxwgpu.ir.tensors import (
    Tensor,
    along,
    concatenate,
    constant,
    padded,
    windows_of,
)
from jaxwgpu.ir.windows import Window

# Each combination of runs of phases is a kernel. Past this many, the zeros are multiplied.
MAX_KERNELS = 64


class Layout(NamedTuple):
    """The dimensions of each array, as in JAX's `ConvDimensionNumbers`, and its groups."""

    x: Sequence[int]
    """Its batch, its features, and then the spatial ones."""
    w: Sequence[int]
    """The result's features, the input's, and the spatial ones."""
    result: Sequence[int]
    feature_groups: int
    batch_groups: int


class _Phases(NamedTuple):
    """Neighbouring phases that read the same elements of the input, with different taps."""

    phases: int
    taps: int
    first_element: int
    first_tap: int
    tap_step: int = 0
    """From one phase's first tap to the next's."""


class _Dimension(NamedTuple):
    """A spatial dimension. Result `o` is phase `(o + shift) % period` of a longer array."""

    window: Window
    shift: int
    runs: Sequence[_Phases]

    @property
    def period(self) -> int:
        return self.window.base_dilation // math.gcd(self.window.stride, self.window.base_dilation)

    @property
    def places(self) -> int:
        """The results in each phase."""
        return ceil_div(self.window.places + self.shift, self.period)

    @property
    def tap_spacing(self) -> int:
        """From one tap that a phase takes to the next."""
        _, _, _, _, dilation, base_dilation = self.window
        return base_dilation // math.gcd(dilation, base_dilation)


def convolve(
    x: Tensor,
    w: Tensor,
    layout: Layout,
    windows: Sequence[Window],
    total: Callable[[Tensor, range], Tensor],
) -> Tensor:
    """The convolution of arrays that have all their elements. `total` sums over some dimensions."""
    dims = list(map(_in_phases, windows))
    if math.prod(len(dim.runs) for dim in dims) > MAX_KERNELS:
        for dim, window in zip(layout.x[2:], windows, strict=True):
            length = (x.shape[dim] - 1) * window.base_dilation + 1
            x = padded(x, dim, length, 0, gaps=window.base_dilation - 1)
        dims = [_in_phases(window._replace(base_dilation=1)) for window in windows]
    # The sums lie as the result does, with each of its dimensions as two.
    phase_dims = [2 * dim + 1 for dim in layout.result[2:]]

    def joined(chosen: Sequence[_Phases]) -> Tensor:
        if len(chosen) == len(dims):
            return _sums(x, w, layout, dims, chosen, total)
        runs, dim = dims[len(chosen)].runs, phase_dims[len(chosen)]
        return concatenate([joined([*chosen, run]) for run in runs], dim)

    sums = joined([])
    result = sums.reshape(tuple(map(int.__mul__, sums.shape[::2], sums.shape[1::2])))
    for position, dim in zip(layout.result[2:], dims, strict=True):
        result = along(result, position, dim.window.places, dim.shift)
    return result


def _in_phases(window: Window) -> _Dimension:
    """The dimension with the shift that leaves it the fewest runs of phases."""
    size, stride, _, low, dilation, base_dilation = window
    unshifted = _Dimension(window, 0, ())
    spacing, period = unshifted.tap_spacing, unshifted.period

    def phase(result: int) -> _Phases:
        start = result * stride - low
        on_element = (
            k for k in range(min(spacing, size)) if (start + k * dilation) % base_dilation == 0
        )
        if (tap := next(on_element, None)) is None:
            return _Phases(1, 0, 0, 0)
        return _Phases(
            1, ceil_div(size - tap, spacing), (start + tap * dilation) // base_dilation, tap
        )

    def shifted(shift: int) -> _Dimension:
        runs: list[_Phases] = []
        for new in (phase(k - shift) for k in range(period)):
            last = runs[-1] if runs else None
            if last and (last.taps, last.first_element) == (new.taps, new.first_element):
                step, rest = divmod(new.first_tap - last.first_tap, last.phases)
                if not rest and (last.phases == 1 or step == last.tap_step):
                    runs[-1] = last._replace(phases=last.phases + 1, tap_step=step)
                    continue
            runs.append(new)
        return _Dimension(window, shift, runs)

    # The second puts first the phase whose first tap is the last that can be.
    shifts = (0, (spacing - 1 - low) % period)
    return min(map(shifted, shifts), key=lambda dim: len(dim.runs))


def _sums(
    x: Tensor,
    w: Tensor,
    layout: Layout,
    dims: Sequence[_Dimension],
    runs: Sequence[_Phases],
    total: Callable[[Tensor, range], Tensor],
) -> Tensor:
    """The results of one run of phases along each spatial dimension."""
    axes: list[Axis] = []

    def new_axis(size: int) -> Affine:
        axes.append(Axis(str(len(axes)), size))
        return Affine.of(axes[-1])

    groups = layout.feature_groups * layout.batch_groups
    images, features = x.shape[layout.x[0]] // layout.batch_groups, w.shape[layout.w[0]] // groups
    sizes = [(1, images), (groups, features)]
    sizes += [(dim.places, run.phases) for dim, run in zip(dims, runs, strict=True)]
    in_order = {k: [*map(new_axis, sizes[k])] for k in _by_place(layout.result)}
    (_, image), (group, feature), *spatial = (in_order[k] for k in range(len(sizes)))
    shape = tuple(axis.size for axis in axes)
    if not all(run.taps for run in runs):
        return constant(0, x.dtype).broadcast_to(shape)

    depth = w.shape[layout.w[1]]
    channel = new_axis(depth)
    in_x = [image + group * (images * (layout.batch_groups > 1))]
    in_x += [channel + group * (depth * (layout.feature_groups > 1))]
    in_w = [group * features + feature, channel]
    for dim, run, (place, phase) in zip(dims, runs, spatial, strict=True):
        tap, (_, stride, _, _, dilation, base_dilation) = new_axis(run.taps), dim.window
        steps = place * (stride * dim.period // base_dilation)
        in_x.append(steps + tap * (dilation * dim.tap_spacing // base_dilation) + run.first_element)
        in_w.append(tap * dim.tap_spacing + phase * run.tap_step + run.first_tap)
    patches = windows_of(x, axes, [in_x[k] for k in _by_place(layout.x)], fill=0, is_array=True)
    taps = windows_of(w, axes, [in_w[k] for k in _by_place(layout.w)], fill=0, is_array=True)
    return total(patches * taps, range(len(shape), len(axes))).reshape(shape)


def _by_place(dims: Sequence[int]) -> list[int]:
    """For each of an array's dimensions, its position in `dims`."""
    return sorted(range(len(dims)), key=dims.__getitem__)
