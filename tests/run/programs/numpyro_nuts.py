"""Linear regression in NumPyro, by the No-U-Turn sampler."""

import sys

import jax
import numpy as np
import numpyro
from numpyro.distributions import Normal
from numpyro.infer import MCMC, NUTS

rows, features, draws = (1_000_000, 100, 100) if "--full" in sys.argv else (50, 2, 2)


def model(x, y):
    weights = numpyro.sample("weights", Normal().expand([features]).to_event())
    numpyro.sample("y", Normal(x @ weights), obs=y)


x = np.random.default_rng(0).standard_normal((rows, features), np.float32)
mcmc = MCMC(NUTS(model, max_tree_depth=5), num_warmup=draws, num_samples=draws)
mcmc.run(jax.random.key(0), x, x.sum(1))
print(*mcmc.get_samples()["weights"].mean(0)[:2])
