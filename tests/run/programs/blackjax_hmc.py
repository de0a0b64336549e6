"""Bayesian logistic regression in BlackJAX, by many chains of Hamiltonian Monte Carlo."""

import sys

import blackjax
import jax
import jax.numpy as jnp
import numpy as np

rows, features, chains, draws = (100_000, 64, 128, 200) if "--full" in sys.argv else (40, 3, 2, 4)
rng = np.random.default_rng(0)
x = rng.standard_normal((rows, features), np.float32)
y = (x.mean(1) + rng.logistic(size=rows) > 0).astype(np.float32)


def log_density(weights):
    logits = x @ weights
    return (y * logits - jax.nn.softplus(logits)).sum() - (weights**2).sum() / 2


hmc = blackjax.hmc(log_density, 0.3 / rows**0.5, jnp.ones(features), num_integration_steps=10)
step = jax.jit(jax.vmap(hmc.step))
states, samples = jax.vmap(hmc.init)(jnp.zeros((chains, features))), []
for keys in jax.random.split(jax.random.key(0), (draws, chains)):
    states, _ = step(keys, states)
    samples.append(states.position)
print(np.mean(samples[draws // 2 :]))
