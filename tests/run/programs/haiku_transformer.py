"""A transformer in Haiku that learns to count."""

import sys

import haiku as hk
import jax
import jax.numpy as jnp
import numpy as np
import optax

full = "--full" in sys.argv
width, layers, batch, length, steps = (256, 4, 64, 256, 150) if full else (8, 1, 2, 4, 3)


@hk.without_apply_rng
@hk.transform
def network(tokens):
    x = hk.Embed(100, width)(tokens) + hk.Embed(length, width)(jnp.arange(length))
    mask = np.tri(length, dtype=bool)[None, None]
    for _ in range(layers):
        h = hk.LayerNorm(-1, True, True)(x)
        attention = hk.MultiHeadAttention(4, width // 4, w_init=hk.initializers.VarianceScaling())
        x = x + attention(h, h, h, mask)
        x = x + hk.nets.MLP([4 * width, width], activation=jax.nn.gelu)(
            hk.LayerNorm(-1, True, True)(x)
        )
    return hk.Linear(100)(x)


@jax.jit
def update(params, state, tokens):
    def loss(params):
        logits = network.apply(params, tokens[:, :-1])
        return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()

    value, gradients = jax.value_and_grad(loss)(params)
    updates, state = optimiser.update(gradients, state)
    return optax.apply_updates(params, updates), state, value


rng, optimiser = np.random.default_rng(0), optax.sgd(0.01)
params = network.init(jax.random.key(0), np.zeros((1, length), int))
state = optimiser.init(params)
for _ in range(steps):
    tokens = (rng.integers(100, size=(batch, 1)) + np.arange(length + 1)) % 100
    params, state, loss = update(params, state, tokens)
print(loss)
