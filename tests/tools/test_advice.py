"""Each piece of advice is followed, and must then save what it promised, and not be given again."""

import jax
import jax.numpy as jnp
import pytest

import jaxwgpu as jw
from tests.support import DESKTOP, Machine, counted, in_xla, noise, pretend

pytestmark = pytest.mark.once

PUT, FUSE, XLA = "`put` the arguments", "`fuse` the function", "XLA will probably be faster"


def squares(x):
    return (x * x).sum(1)


def advised(advice, function, x):
    """Whether it is given, and what a call then does."""
    return advice in str(jw.explain(function)(x)), counted(function, x)[1]


def test_put_spares_the_upload(monkeypatch):
    pretend(monkeypatch, DESKTOP, upload=1e8)
    x = noise((300, 300))
    (before, slow), (after, quick) = (advised(PUT, jw.var, own) for own in (x, jw.put(x)))
    assert before and not after
    assert (slow.bytes_uploaded, quick.bytes_uploaded) == (x.nbytes, 0)


def test_put_is_not_advised_for_what_xla_makes(monkeypatch):
    pretend(monkeypatch, DESKTOP, upload=1e8)
    assert PUT not in str(jw.explain(lambda x: jw.var(in_xla(x)))(noise((300, 300))))


def test_put_brings_a_region_to_the_gpu(monkeypatch):
    pretend(monkeypatch, Machine("discrete", 1, 2**34), upload=1e6)
    x, function = noise((8192, 1024)), jw.fuse(squares)
    (before, slow), (after, quick) = (advised(PUT, function, own) for own in (x, jw.put(x)))
    assert before and not after
    assert (slow.callbacks, quick.callbacks) == (0, 1)


@pytest.mark.parametrize(
    "chain", [lambda x: jw.sum(jw.softmax(x), 0), lambda x: jw.max(jnp.exp(jw.add(x, x)).T, 0)]
)
def test_fuse_joins_named_functions(chain):
    x = jw.put(noise((160, 255)))
    (before, slow), (after, quick) = (advised(FUSE, wrap(chain), x) for wrap in (jax.jit, jw.fuse))
    assert before and not after
    assert (slow.callbacks, quick.callbacks) == (2, 1)
    assert slow.bytes_uploaded >= x.nbytes and quick.bytes_uploaded == 0


def test_the_profile_of_one_chain_advises_fuse():
    def chain(x):
        return jw.sum(jw.softmax(x), 0)

    x = jw.put(noise((160, 255)))
    slow, quick = (" ".join(str(counted(wrap(chain), x)[1]).split()) for wrap in (jax.jit, jw.fuse))
    assert FUSE in slow and FUSE not in quick


def test_fuse_is_not_advised_across_what_has_no_kernel_or_twice():
    def split(x):
        y = jax.nn.softmax(x)
        return (y * in_xla(y.sum(0))).max()

    x = jw.put(noise((160, 255)))
    assert not advised(FUSE, jax.jit(lambda x: jw.sum(in_xla(jw.softmax(x)))), x)[0]
    is_given, profile = advised(FUSE, jw.fuse(split), x)
    assert profile.callbacks == 2 and not is_given and FUSE not in " ".join(str(profile).split())


@pytest.mark.parametrize(
    ("function", "insist", "remedy"),
    [
        (lambda x: jw.sum(x * x, 1), {}, "`jax.numpy`"),
        (squares, {"offload": "always"}, 'offload="auto"'),
        (squares, {"fallback": "error"}, 'fallback="warn"'),
    ],
)
def test_xla_is_then_chosen(monkeypatch, function, insist, remedy):
    pretend(monkeypatch, DESKTOP)
    x = noise((10, 10))
    with jw.options(**insist):
        text = str(jw.explain(jw.fuse(function))(x))
    assert XLA in text and remedy in text
    is_given, profile = advised(XLA, jw.fuse(squares), x)
    assert not is_given and profile.callbacks == 0
