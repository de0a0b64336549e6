"""A neural differential equation in diffrax, trained through an adaptive solver."""

import sys

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import optax

width, batch, steps = (512, 8192, 15) if "--full" in sys.argv else (4, 4, 2)


def solve(field, start):
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, y, args: jax.vmap(field)(y)),
        diffrax.Tsit5(),
        t0=0,
        t1=1,
        dt0=0.1,
        y0=start,
        stepsize_controller=diffrax.PIDController(rtol=1e-3, atol=1e-5),
        max_steps=64,
    )
    return solution.ys[-1]


@eqx.filter_jit
def train_step(field, state, start, end):
    loss, gradients = eqx.filter_value_and_grad(lambda f: ((solve(f, start) - end) ** 2).mean())(
        field
    )
    updates, state = optimiser.update(gradients, state)
    return eqx.apply_updates(field, updates), state, loss


keys, optimiser = jax.random.split(jax.random.key(0)), optax.sgd(0.05)
field = eqx.nn.MLP(2, 2, width, 3, activation=jnp.tanh, key=keys[0])
state = optimiser.init(eqx.filter(field, eqx.is_array))
start = jax.random.normal(keys[1], (batch, 2))
end = start @ jnp.array([[0.0, 1.0], [-1.0, 0.0]])
for _ in range(steps):
    field, state, loss = train_step(field, state, start, end)
print(loss)
