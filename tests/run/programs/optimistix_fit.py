"""Fit many decay curves at once with Optimistix, by Levenberg and Marquardt's method."""

import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import optimistix as optx

curves, samples, rounds = (20_000, 200, 6) if "--full" in sys.argv else (3, 12, 1)
times = jnp.linspace(0, 4, samples)


def decay(parameters):
    height, rate, floor = parameters
    return height * jnp.exp(-rate * times) + floor


@eqx.filter_jit
@jax.vmap
def fit(measured):
    solver = optx.LevenbergMarquardt(rtol=1e-4, atol=1e-4)
    found = optx.least_squares(
        lambda p, y: decay(p) - y, solver, jnp.ones(3), measured, max_steps=32, throw=False
    )
    return found.value


for key in jax.random.split(jax.random.key(0), rounds):
    first, second = jax.random.split(key)
    truth = jax.random.uniform(first, (curves, 3), minval=1, maxval=2)
    fitted = fit(jax.vmap(decay)(truth) + 0.01 * jax.random.normal(second, (curves, samples)))
print(*fitted.mean(0))
