"""Cases of whole programs, and of single operations that only `fuse` offers.

Most have no answers in float64, so the libraries check one another.
"""

import itertools
import math
import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from jaxwgpu.tools.bench import keops
from jaxwgpu.tools.bench.case import Arrays, Case, Check, Function, Shape, in_float64
from jaxwgpu.tools.bench.programs import PROGRAMS, distances, noise

# A program's arguments larger than this are `put`.
_PUT_BYTES = 2**16
_SCALES = (-0.25, 0, 0.15, 0.3, 0.5, 1)
_FEW_CORES = 4

Program = tuple[Function, tuple[Any, ...]]

# Each turns numbers in [0, 1) into keys.
_SPREADS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "uniform": lambda u, count: u * count,
    "zipf": lambda u, count: (count + 1) ** u - 1,
    "lopsided": lambda u, count: np.maximum(u - 0.99, 0) * 100 * count,
}


def _segment_sum(count: int, spread: str, full: bool) -> Program:
    size = 2**26 if full else 5000
    keys = _SPREADS[spread](np.random.default_rng(0).random(size, np.float32), count)
    return partial(jax.ops.segment_sum, num_segments=count), (noise(size), keys.astype(np.int32))


def _on_noise(function: Function, count: int, small: Shape, large: Shape, full: bool) -> Program:
    """Returns the function with `count` random arguments, of the large shape or the small one."""
    return function, tuple(noise(*(large if full else small), seed=k) for k in range(count))


def _nearest(x: jax.Array, y: jax.Array) -> jax.Array:
    return jax.lax.top_k(-distances(x, y), 10)[1]


def _large_sinkhorn(full: bool) -> Program:
    cost, _ = PROGRAMS["sinkhorn"](full)
    return _on_noise(cost, 2, (100, 3), (32_768, 3), full)


def _sum_of_rows(spread: str, full: bool) -> Program:
    rows, count = (2**20, 2**17) if full else (500, 60)
    keys = _SPREADS[spread](np.random.default_rng(0).random(rows, np.float32), count)

    def norms(x: jax.Array, keys: jax.Array) -> jax.Array:
        return (jax.ops.segment_sum(x, keys, count) ** 2).sum(0)

    return norms, (noise(rows, 128), keys.astype(np.int32))


def _by_factors(x: jax.Array, means: jax.Array, factors: jax.Array) -> jax.Array:
    return -(jnp.einsum("nkd,kde->nke", x[:, None] - means, factors) ** 2).sum(-1) / 2


def _by_precisions(x: jax.Array, means: jax.Array, factors: jax.Array) -> jax.Array:
    apart = x[:, None] - means
    return -jnp.einsum("nkd,kde,nke->nk", apart, factors @ factors.mT, apart) / 2


def _by_covariances(x: jax.Array, means: jax.Array, factors: jax.Array) -> Any:
    density = partial(jax.scipy.stats.multivariate_normal.logpdf, x)
    return jax.vmap(density, out_axes=1)(means, factors @ factors.mT)


def _mixture(densities: Function, with_gradient: bool, full: bool, dimensions: int = 16) -> Program:
    """Returns the likelihood of a mixture of Gaussians, whose log densities are written so."""

    def likelihood(*arguments: jax.Array) -> jax.Array:
        return jax.nn.logsumexp(densities(*arguments), 1).mean()

    points, count = (2**18, 64) if full else (50, 3)
    factors = np.eye(dimensions, dtype="f4") + noise(count, dimensions, dimensions) / dimensions
    arguments = noise(points, dimensions), noise(count, dimensions, seed=1) / 2, factors
    return jax.value_and_grad(likelihood, (1, 2)) if with_gradient else likelihood, arguments


def _determinants(x: jax.Array) -> jax.Array:
    """Returns the log determinant of positive matrices, by their Cholesky factors."""
    positive = (x + x.mT) / x.shape[-1] + jnp.eye(x.shape[-1])
    return jnp.log(jnp.linalg.diagonal(jnp.linalg.cholesky(positive))).sum()


def _inverses(x: jax.Array) -> jax.Array:
    return (jnp.linalg.inv(x / x.shape[-1] + jnp.eye(x.shape[-1])) ** 2).mean()


_MIXTURES = {"factors": _by_factors, "precisions": _by_precisions, "covariances": _by_covariances}
_OF_ROWS: dict[str, Function] = {
    "cumsum": lambda x: jnp.cumsum(x, 1),
    "top_10": lambda x: jax.lax.top_k(x, 10),
    "median": lambda x: jnp.median(x, 1),
}
OPERATIONS: dict[str, Callable[[bool], Program]] = {
    **{
        f"segment_sum {count:,} {spread}": partial(_segment_sum, count, spread)
        for count, spread in itertools.product((1024, 2**20), _SPREADS)
    },
    **{
        f"{name} of rows of {n:,}": partial(_on_noise, _OF_ROWS[name], 1, (3, n), (2**28 // n, n))
        for name, n in itertools.product(_OF_ROWS, (1024, 16384))
    },
    **{f"sum of rows {spread}": partial(_sum_of_rows, spread) for spread in _SPREADS},
    **{
        f"mixture by {name}" + ", with gradient" * wanted: partial(_mixture, densities, wanted)
        for (name, densities), wanted in itertools.product(_MIXTURES.items(), (False, True))
    },
    **{
        f"cholesky of {count:,} x {n:,}": partial(
            _on_noise, _determinants, 1, (2, 70, 70), (count, n, n)
        )
        for count, n in [(65_536, 16), (256, 256), (1, 4096), (1, 16_384)]
    },
    "inverse of 16,384 x 32": partial(_on_noise, _inverses, 1, (2, 32, 32), (16_384, 32, 32)),
    "median of one array": partial(_on_noise, jnp.median, 1, (9000,), (2**26,)),
    "sort of one array": partial(_on_noise, jnp.sort, 1, (9000,), (2**26,)),
    "nearest 131,072 x 3": partial(_on_noise, _nearest, 2, (300, 3), (131_072, 3)),
    "nearest 32,768 x 64": partial(_on_noise, _nearest, 2, (300, 64), (32_768, 64)),
    "sinkhorn 32,768": _large_sinkhorn,
}


def _case(
    name: str, op: str, make: Callable[[], Program], check: Check | None = None, **fields: Any
) -> Case:
    """Returns the case of a program, which is made only in the processes that run it."""
    made = cache(make)

    def inputs() -> Arrays:
        return [np.asarray(x) for x in jax.tree.leaves(made()[1])]

    def function(*leaves: Any) -> Any:
        program, arguments = made()
        return tuple(jax.tree.leaves(program(*jax.tree.structure(arguments).unflatten(leaves))))

    return Case(name, op, function, inputs, check, put_over=_PUT_BYTES, **fields)


def program_cases(is_full: bool) -> Iterator[Case]:
    for op, make in (PROGRAMS | OPERATIONS).items():
        name = f"programs {op}" if op in PROGRAMS else f"operations {op}"
        peers = ["xla-cpu", "xla-cuda"]
        if is_full and op in OPERATIONS:
            peers = [] if op in keops.FUNCTIONS else ["xla-cuda"]  # XLA stores all pairs.
        yield _case(
            name,
            op,
            partial(make, is_full),
            measures=("resident",),
            peers=peers + ["keops"] * (op in keops.FUNCTIONS),
            # At their full size, programs run as they would for a user.
            options={"fallback": "warn"} if is_full and op in PROGRAMS else {},
            process=name,
        )


def offload_cases(is_full: bool) -> Iterator[Case]:
    """Yields each program from tiny to full size, on all the cores and on a few."""
    every = os.cpu_count() or 1
    can_keep_to_few = every > _FEW_CORES and hasattr(psutil.Process, "cpu_affinity")
    for cores in (every, _FEW_CORES) if can_keep_to_few else (every,):
        for op, make in PROGRAMS.items():
            process = f"offload {op} on {cores} cores"
            for scale in (scale for scale in _SCALES if is_full or scale <= 0):
                name = f"{process} at scale {scale}"
                yield _case(name, op, partial(make, scale), process=process, cores=cores)


def attention_case(length: int) -> Case:
    """Returns the program `attention_gradient`, on this many tokens.

    It is checked on rows of the gradient in q, and on the last key, which only one query sees.
    """
    rows = [(0, 1), (1, length // 3), (2, length // 2), (3, length - 1)]
    of_one_row = jax.grad(lambda q, k, v: ((jax.nn.softmax(k @ q / 8) @ v) ** 2).sum(), (0, 1, 2))

    def expected(case: Case) -> Arrays:
        q, k, v = case.inputs()
        found = [in_float64(of_one_row, q[h, r], k[h, : r + 1], v[h, : r + 1]) for h, r in rows]
        _, of_k, of_v = found[-1]
        return [*(of_q for of_q, _, _ in found), of_k[-1], of_v[-1]]

    def cut(results: Arrays) -> Arrays:
        _, of_q, of_k, of_v = results
        return [*(of_q[at] for at in rows), of_k[-1, -1], of_v[-1, -1]]

    name = f"large attention gradient (4 x {length:,} x 64)"
    scale = math.log(length / 300, 8192 / 300)  # It has 300 tokens at 0, and 8,192 at 1.
    make = partial(PROGRAMS["attention_gradient"], scale)
    return _case(name, "attention", make, Check(expected, cut))
