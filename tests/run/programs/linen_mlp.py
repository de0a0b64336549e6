"""A classifier in Flax Linen, with a `TrainState`."""

import sys

import flax.linen as nn
import jax
import numpy as np
import optax
from flax.training.train_state import TrainState

width, batch, steps = (2048, 4096, 500) if "--full" in sys.argv else (8, 16, 3)


class Network(nn.Module):
    @nn.compact
    def __call__(self, x):
        for _ in range(3):
            x = nn.gelu(nn.Dense(width)(x))
        return nn.Dense(10)(x)


@jax.jit
def train_step(state, x, labels):
    def loss(params):
        logits = state.apply_fn(params, x)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    value, gradients = jax.value_and_grad(loss)(state.params)
    return state.apply_gradients(grads=gradients), value


x = np.random.default_rng(0).standard_normal((batch, 32), np.float32)
params = jax.jit(Network().init)(jax.random.key(0), x)
state = TrainState.create(apply_fn=Network().apply, params=params, tx=optax.sgd(0.05))
for _ in range(steps):
    state, loss = train_step(state, x, x[:, :10].argmax(1))
print(loss)
