"""A recurrent network in Equinox."""

import sys

import equinox as eqx
import jax
import jax.numpy as jnp
import optax

width, batch, length, steps = (512, 1024, 64, 30) if "--full" in sys.argv else (4, 4, 3, 3)


class Network(eqx.Module):
    cell: eqx.nn.GRUCell
    head: eqx.nn.MLP

    def __call__(self, xs):
        last, _ = jax.lax.scan(lambda h, x: (self.cell(x, h), None), jnp.zeros(width), xs)
        return self.head(last)


@eqx.filter_jit
def train_step(model, state, xs):
    def loss(model):
        return ((jax.vmap(model)(xs) - xs.mean(1)) ** 2).mean()

    value, gradients = eqx.filter_value_and_grad(loss)(model)
    updates, state = optimiser.update(gradients, state)
    return eqx.apply_updates(model, updates), state, value


keys, optimiser = jax.random.split(jax.random.key(0), 3), optax.sgd(0.1)
model = Network(eqx.nn.GRUCell(2, width, key=keys[0]), eqx.nn.MLP(width, 2, 8, 1, key=keys[1]))
state = optimiser.init(eqx.filter(model, eqx.is_array))
xs = jax.random.normal(keys[2], (batch, length, 2))
for _ in range(steps):
    model, state, loss = train_step(model, state, xs)
print(loss)
