"""A convolutional network in Flax NNX, which is changed in place."""

import sys

import numpy as np
import optax
from flax import nnx

width, batch, side, steps = (128, 256, 32, 200) if "--full" in sys.argv else (3, 4, 4, 3)


class Network(nnx.Module):
    def __init__(self, rngs):
        self.first = nnx.Conv(3, width, (3, 3), rngs=rngs)
        self.norm = nnx.BatchNorm(width, rngs=rngs)
        self.second = nnx.Conv(width, width, (3, 3), rngs=rngs)
        self.dropout = nnx.Dropout(0.1, rngs=rngs)
        self.head = nnx.Linear(width, 3, rngs=rngs)

    def __call__(self, x):
        x = nnx.gelu(self.second(nnx.gelu(self.norm(self.first(x)))))
        return self.head(self.dropout(x.mean((1, 2))))


@nnx.jit
def train_step(model, optimiser, images, labels):
    def loss(model):
        return optax.softmax_cross_entropy_with_integer_labels(model(images), labels).mean()

    value, gradients = nnx.value_and_grad(loss)(model)
    optimiser.update(model, gradients)
    return value


model = Network(nnx.Rngs(0))
optimiser = nnx.Optimizer(model, optax.sgd(0.05, 0.9), wrt=nnx.Param)
images = np.random.default_rng(0).standard_normal((batch, side, side, 3), np.float32)
for _ in range(steps):
    loss = train_step(model, optimiser, images, images.mean((1, 2)).argmax(1))
print(loss)
