"""Random JAX programs. Each is a function of its seed, and so traces the same way every time.

Values stay near 1, and comparisons are with numbers that no identity produces. Rounding therefore
seldom changes a result by much.
"""

import math
import random

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import jaxwgpu as jw
from tests.support import in_xla, labels, noise

MAX_ELEMENTS = 60_000
SIZES = [1, 2, 3, 4, 5, 6, 8, 12, 33, 40, 64, 130]
DTYPES = ["float32"] * 6 + ["float16", "bfloat16", "int32", "int8", "uint16", "bool"]
UNARY = [jnp.tanh, jnp.sin, jnp.negative, jax.nn.sigmoid, jax.nn.softplus, jax.nn.gelu]
UNARY += [lax.stop_gradient, lambda x: jnp.exp(-(x**2)), lambda x: jnp.log1p(x * x)]
UNARY += [lambda x: jax.nn.relu(x - 0.137), lambda x: jnp.clip(x, -0.71, 0.83), lambda x: x * 0.5]
BINARY = [jnp.add, jnp.subtract, jnp.multiply, jnp.logaddexp, jw.add, lambda x, y: x / (1 + y * y)]
BINARY += [lambda x, y: x * (y > 0.137)]
BINARY += [lambda x, y: jnp.where(x > 0.137, x, y), lambda x, y: jnp.maximum(x, y + 0.137)]
BINARY += [
    lambda x, y: jnp.exp(-((x - y) ** 2)),
    lambda x, y: abs(lax.complex(x, y) * (1 + 2j) + 9),
]
REDUCING = [jnp.mean, jnp.mean, jnp.max, jnp.min, jnp.var, jax.nn.logsumexp, jnp.nanmean]
REDUCING += [jw.mean, jw.max, jw.var, jw.logsumexp]
REDUCING += [lambda x, *a, **k: jnp.sum(x, *a, **k) / math.sqrt(x.size)]
REDUCING += [lambda x, *a, **k: jnp.prod(1 + jnp.tanh(x) / x.size, *a, **k)]
INTEGRAL = [jnp.sum, jnp.prod, jnp.max, jnp.min, jnp.any, jnp.all, jw.sum, jnp.bitwise_xor.reduce]


class Program(random.Random):
    """A pool of values. Each step draws its operands from the pool, and adds its result."""

    def __init__(self, seed, pool, depth=0):
        super().__init__(seed)
        self.pool, self.depth = list(pool), depth

    def run(self, count):
        steps = [self.unary] * 2 + [self.binary] * 6 + [self.reduce] * 4 + [self.move] * 4
        steps += [self.normalise, self.integral, self.index, self.join, self.unsupported]
        steps += [self.take, self.scatter, self.order, self.running] * 2 + [self.draw]
        steps += [self.pairs] * 2 + [self.product] * 3 + [self.convolve] * 2
        steps += [self.transform, self.solve]
        for _ in range(count):
            is_nested = self.depth < 2 and self.random() < 0.07
            self.pool.append((self.control if is_nested else self.choice(steps))())
        return self.pool[-1]

    def any(self):
        return self.pool[-1] if self.random() < 0.5 else self.choice(self.pool)

    def real(self):
        x = jnp.atleast_1d(self.any())
        return (
            x.astype("float32")
            if jnp.issubdtype(x.dtype, jnp.floating)
            else x % 5 * np.float32(0.5)
        )

    def axes(self, x):
        return tuple(self.sample(range(x.ndim), min(x.ndim, self.choice([1, 1, 1, 2, 2, 9]))))

    def unary(self):
        return self.choice(UNARY)(self.real())

    def binary(self):
        x = self.real()
        return self.choice(BINARY)(*self.sample(self.aligned(x, self.real()), 2))

    def aligned(self, x, y):
        """Axes of `y` lie along those of `x` that have their size, or else cross them all."""
        places, rank = [], x.ndim
        for size in y.shape:
            free = [k for k in range(x.ndim) if x.shape[k] in (1, size) and k not in places]
            is_shared = free and self.random() < 0.75
            places.append(self.choice(free) if is_shared else rank)
            rank += not is_shared
        x, y = (z.reshape(z.shape + (1,) * (rank - z.ndim)) for z in (x, y))
        y = jnp.moveaxis(y, range(len(places)), places)
        if rank > 5 or math.prod(np.broadcast_shapes(x.shape, y.shape)) > MAX_ELEMENTS:
            return [x.squeeze(), y.mean()]
        return [x, y]

    def point_sets(self):
        """Two, with the same features."""
        x = self.real()[..., :MAX_ELEMENTS]
        features = x.shape[-1]
        y = self.choice(
            [z for z in (*self.pool, x) if z.shape[-1:] == (features,) and z.dtype == x.dtype]
        )
        most = math.isqrt(MAX_ELEMENTS // features)
        x, y = (z.reshape(-1, features)[:most] for z in (x, y))
        if len(y) < 32:
            y = y.mean(0) + noise((min(most, 45), features))
        return x, y

    def pairs(self):
        x, y = self.point_sets()
        self.pool.append(x[:, None] - y)
        return self.choice(REDUCING)(self.choice(BINARY)(x[:, None], y[None]), -1)

    def product(self):
        x, y = map(jnp.asarray, self.point_sets())
        scale, apart = 1 / math.sqrt(x.shape[1]), x[:, None] - y
        metric = noise((x.shape[1], min(x.shape[1], 5))) * scale

        def over_any_axes():
            a, b = self.aligned(self.real(), self.real())
            shape = np.broadcast_shapes(a.shape, b.shape)
            summed = self.axes(np.broadcast_to(0, shape))
            labels = [[k for k, n in enumerate(z.shape) if n > 1] for z in (a, b)]
            kept = [k for k, n in enumerate(shape) if n > 1 and k not in summed]
            total = jnp.einsum(a.squeeze(), labels[0], b.squeeze(), labels[1], kept)
            return total / math.prod(shape[k] for k in summed)

        products = [
            lambda: x @ y.T * scale,
            lambda: x.T @ jnp.sin(x) / len(x),
            lambda: self.choice([x @ y[0], y[0] @ x.T, x[0] @ y[0]]) * scale,
            lambda: jax.vmap(jnp.dot)(x, jnp.cos(x)) * scale,
            lambda: jnp.cos(apart).mT @ apart[..., :3] / len(y),
            lambda: jnp.exp(-jnp.einsum("ijk,kl,ml,ijm->ij", apart, metric, metric, apart) / 5),
            lambda: jnp.exp(-(apart**2).mean(-1)) @ y / len(y),
            lambda: jax.nn.softmax(x @ y.T * scale) @ y,
            *[over_any_axes] * 3,
        ]
        return self.choice(products)()

    def reduce(self):
        x = self.real()
        return self.choice(REDUCING)(x, self.axes(x), keepdims=self.random() < 0.3)

    def normalise(self):
        x = self.real()
        function = self.choice([jax.nn.softmax, jax.nn.log_softmax, jw.softmax, jw.log_softmax])
        return function(x, self.axes(x))

    def integral(self):
        x = jnp.atleast_1d(self.any())
        if jnp.issubdtype(x.dtype, jnp.floating):
            x = (jnp.tanh(x.astype("float32")) * 2 + 2.137).astype(self.choice(["int8", "uint32"]))
        x = self.choice([x, x * x + x, x > 1, ~x])
        return self.choice(INTEGRAL)(x, self.randrange(x.ndim))

    def index(self):
        x = self.real()
        axis = self.randrange(x.ndim)
        untied = x + jnp.sin(lax.broadcasted_iota("float32", x.shape, axis))
        return self.choice([jnp.argmax, jnp.argmin, jw.argmax])(untied, axis)

    def keys(self, shape, count):
        """Some are out of range."""
        return labels(shape, -2, count + 1, self.randrange(99)) + (self.real().mean() > 0.137)

    def take(self):
        x = self.real()
        axis = self.randrange(x.ndim)
        size, mode = x.shape[axis], self.choice(["clip", "wrap"])
        few = (*x.shape[:axis], min(size, 3), *x.shape[axis + 1 :])
        takes = [
            lambda: jnp.take(x, self.keys(size + 1, size), axis, mode=mode),
            lambda: jnp.take_along_axis(x, self.keys(few, size), axis, "fill", 0.5),
            lambda: lax.dynamic_slice_in_dim(x, self.keys((), size), (size + 1) // 2, axis),
            lambda: jnp.diagonal(jnp.atleast_2d(x)),
            lambda: jnp.interp(x, np.linspace(-2.137, 2, 6), noise(6)),
        ]
        return self.choice(takes)()

    def scatter(self):
        x, count = self.real(), self.choice([2, 7, 50])
        start, keys = noise((count, *x.shape[1:])), self.keys(len(x), count)
        scatters = [
            lambda: jax.ops.segment_sum(x, keys, count) / math.sqrt(len(x)),
            lambda: getattr(jnp.asarray(start).at[keys], self.choice(["min", "max", "set"]))(x),
            lambda: lax.dynamic_update_index_in_dim(x, x.mean(0), keys[0], 0),
            lambda: jnp.histogram(x, 4, (-1.137, 2.3), x)[0] / x.size,
        ]
        return self.choice(scatters[2 * (start.size > MAX_ELEMENTS) :])()

    def move(self):
        x = jnp.atleast_1d(self.any())
        axis = self.randrange(x.ndim)
        size, start = x.shape[axis], self.randrange(x.shape[axis])
        factor = self.choice([k for k in range(1, 13) if x.size % k == 0])
        edges = (self.randint(-start, 3), self.randint(0, 3), self.choice([0, 0, 0, 1]))
        padding = [edges if k == axis else (0, 0, 0) for k in range(x.ndim)]
        moves = [
            lambda: x.transpose(self.sample(range(x.ndim), x.ndim)),
            lambda: x.reshape(self.choice([(factor, -1), (-1, factor), -1, x.shape[::-1]])),
            lambda: x.reshape(*x.shape[:axis], -1),
            lambda: lax.slice_in_dim(x, start // 2, size, self.choice([1, 1, 2, 3]), axis),
            lambda: lax.index_in_dim(x, start, axis, keepdims=False),
            lambda: lax.pad(x, jnp.ones((), x.dtype), padding),
            lambda: jnp.flip(x, axis),
            lambda: jnp.roll(x, start, axis),
            lambda: self.choice([jnp.tile(x, 2), jnp.repeat(x, 2, axis), lax.broadcast(x, [3])]),
            lambda: jnp.tril(jnp.atleast_2d(x)),
        ]
        return self.choice(moves[: 5 if x.size * 4 > MAX_ELEMENTS or x.ndim > 4 else None])()

    def join(self):
        x, y = jnp.broadcast_arrays(*self.aligned(self.real(), self.real()))
        if x.size * 3 > MAX_ELEMENTS or not 0 < x.ndim < 5:
            return x - y
        return self.choice([jnp.stack, jnp.concatenate])([x, y, x * y], self.randrange(x.ndim))

    def unsupported(self):
        return in_xla(self.real())

    def convolve(self):
        x, taps, groups = self.real(), self.choice([1, 2, 3, 5]), self.choice([1, 1, None])
        images = x.reshape(-1, *(1, *x.shape)[-2:])
        groups, features = groups or x.shape[-1], min(x.shape[-1], self.choice([1, 4, 33]))
        w = noise((taps, x.shape[-1] // groups, max(groups, features)))
        w = w * jnp.cos(self.real().mean()) / math.sqrt(taps * w.shape[1])
        stride, spacing = self.choice([(1, 1), (1, 1), (2, 1), (1, 2), (3, 2)])
        spacing = 1 if x.size * 4 > MAX_ELEMENTS else spacing
        padding, layout = [(taps // 2, taps // 2)], ("NWC", "WIO", "NWC")
        return lax.conv_general_dilated(
            images, w, [stride], padding, [spacing], None, layout, groups
        )

    def transform(self):
        x = self.real()
        axis = self.randrange(x.ndim)
        length, spectrum = x.shape[axis], jnp.fft.rfft(x, axis=axis, norm="ortho")
        forms = [
            lambda: abs(spectrum + 9),
            lambda: jnp.fft.irfft(spectrum * (0.6 + 0.8j), length, axis, "ortho"),
            lambda: jnp.fft.ifftn(x, axes=self.axes(x)[:3], norm="ortho").real,
        ]
        return self.choice(forms)()

    def solve(self):
        x, y = self.point_sets()
        matrix = jnp.tanh(x).T @ jnp.tanh(x) / x.size + jnp.eye(x.shape[1])
        factor, small = jnp.linalg.cholesky(matrix), matrix[:9, :9][::-1]
        forms = [
            lambda: factor,
            lambda: jax.scipy.linalg.cho_solve((factor, True), y.T),
            lambda: jnp.linalg.solve(small, y.T[:9]) * jnp.linalg.slogdet(small)[1],
        ]
        return self.choice(forms)()

    def untied(self):
        """With an axis along which rounding is unlikely to change the order."""
        x = self.real()
        axis = self.randrange(x.ndim)
        return x + np.expand_dims(noise(x.shape[axis]), tuple(range(1, x.ndim - axis))), axis

    def order(self):
        x, axis = self.untied()
        k = min(x.shape[axis], self.choice([1, 3, 40]))
        orders = [
            lambda: jnp.sort(x, axis),
            lambda: lax.slice_in_dim(jnp.argsort(x, axis), 0, k, 1, axis),
            lambda: self.choice(lax.top_k(x, k, axis=axis)),
            lambda: jnp.quantile(x, self.choice([0.5, np.float32([0.1, 0.8])]), axis),
        ]
        return self.choice(orders)()

    def running(self):
        x, axis = self.untied()
        length, reverse = x.shape[axis], self.random() < 0.5
        size, stride = min(length, self.choice([2, 5, 30])), self.choice([1, 1, 2])
        window = [[own if dim == axis else 1 for dim in range(x.ndim)] for own in (size, stride)]
        padding = self.choice(["SAME", "VALID"])
        forms = [
            lambda: lax.cumsum(x, axis, reverse) / length,
            lambda: lax.reduce_window(x, 0.0, lax.add, *window, padding) / size,
            lambda: lax.reduce_window(x, -np.inf, lax.max, *window, padding),
            lambda: self.choice([lax.cummax, lax.cumlogsumexp])(x, axis, reverse),
        ]
        return self.choice(forms[: 3 + (length < 9)])()  # JAX traces their gradients slowly.

    def draw(self):
        x = self.real()
        key = jax.random.fold_in(jax.random.key(self.randrange(9)), x.mean() > 0.137)
        draws = [
            lambda: x + jax.random.uniform(key, x.shape[-1:]),
            lambda: x * jax.random.normal(key, x.shape),
            lambda: jnp.where(jax.random.bernoulli(key, 0.7, x.shape), x, 0),
            lambda: jax.random.choice(key, x, (3,)),
        ]
        return self.choice(draws)()

    def control(self):
        x, seed, count = self.real(), self.random(), self.randint(1, 3)

        def body(carry, *more, seed=seed):
            inner = Program(seed, [*self.pool, *more, carry], self.depth + 1)
            inner.run(count)
            change = inner.real()
            return jnp.tanh(carry + (change if change.shape == carry.shape else change.mean()))

        def step(carry, item):
            return body(carry, item), carry.mean(0)

        def looped():
            start = lax.stop_gradient(x)
            self.pool, kept = list(map(lax.stop_gradient, self.pool)), self.pool
            _, end = lax.while_loop(
                lambda c: c[0] < 2, lambda c: (c[0] + 1, body(c[1])), (0, start)
            )
            self.pool = kept
            return end

        forms = [
            lambda: self.choice(lax.scan(step, x, noise((2, 3)), reverse=self.random() < 0.5)),
            lambda: lax.cond(x.mean() > 0.137, body, lambda x: body(x, seed=seed + 1), x),
            looped,
            lambda: jax.vmap(body, x.ndim - 1)(x) if x.shape[-1] < 7 else body(x),
            lambda: self.choice([jax.checkpoint, jax.jit, jw.fuse])(body)(x),
        ]
        return self.choice(forms)()


def random_program(seed):
    """A function that gives a list of arrays, and its arguments."""
    rng = random.Random(seed)
    sizes = rng.sample(SIZES, 3)
    shapes = [rng.sample(sizes, rng.choice([1, 2, 2])) for _ in range(rng.randint(1, 4))]
    dtypes = ["float32", *rng.choices(DTYPES, k=len(shapes) - 1)]
    arguments = [noise(shapes[k], dtypes[k], seed + k) for k in range(len(shapes))]
    count = rng.randint(3, 12)

    def function(*arguments):
        program = Program(seed, arguments)
        results = [program.run(count), program.reduce(), program.choice(program.pool)]
        # Single elements take no kernel to reduce, so one reduction is sure to be longer.
        return [*results, jnp.append(arguments[0], 1).mean()]

    return function, arguments
