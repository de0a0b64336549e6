"""Logistic regression in NumPyro, by stochastic variational inference."""

import sys

import jax
import numpy as np
import numpyro
from numpyro.distributions import Bernoulli, Normal
from numpyro.infer import SVI, Trace_ELBO
from numpyro.infer.autoguide import AutoNormal

rows, features, steps = (1_000_000, 100, 500) if "--full" in sys.argv else (50, 3, 5)


def model(x, y):
    weights = numpyro.sample("weights", Normal().expand([features]).to_event())
    numpyro.sample("y", Bernoulli(logits=x @ weights), obs=y)


x = np.random.default_rng(0).standard_normal((rows, features), np.float32)
svi = SVI(model, AutoNormal(model), numpyro.optim.Adam(0.01), Trace_ELBO())
result = svi.run(jax.random.key(0), steps, x, x[:, 0] > 0)
print(result.losses[-1], result.params["weights_auto_loc"][0])
