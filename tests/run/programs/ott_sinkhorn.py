"""Move one cloud of points on to another, along the gradient of OTT's transport cost."""

import sys

import jax
import jax.numpy as jnp
from ott.geometry.pointcloud import PointCloud
from ott.solvers import linear

points, steps = (8192, 40) if "--full" in sys.argv else (12, 2)


@jax.jit
@jax.value_and_grad
def cost_and_gradient(x, y):
    return linear.solve(PointCloud(x, y, epsilon=0.5), max_iterations=100).reg_ot_cost


x, y = jax.random.normal(jax.random.key(0), (2, points, 3))
y = y * jnp.array([2.0, 1.0, 0.5]) + 1
for _ in range(steps):
    cost, gradient = cost_and_gradient(x, y)
    x = x - 0.05 * points * gradient
print(cost)
