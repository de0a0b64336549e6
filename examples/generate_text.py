"""Continue a sentence with DistilGPT2 under `jw.fuse`, and again under `jax.jit`.

    pip install ".[examples]"
    python examples/generate_text.py "The history of computing begins" --tokens 40

The first run downloads Hugging Face's weights, 350 MB under the Apache 2.0 licence.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import jaxwgpu as jw

MODEL, LAYERS, HEADS, WIDTH, POSITIONS = "distilbert/distilgpt2", 6, 12, 768, 1024
Cache = list[tuple[jax.Array, jax.Array]]


def step(cache: Cache, weights: Any, token: Any, at: Any, key: Any) -> tuple[Cache, jax.Array]:
    """Add one token to the cache of keys and values, and draw the next from the likeliest 40."""

    def dense(name: str, x: jax.Array) -> jax.Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(name: str, x: jax.Array) -> jax.Array:
        return jax.nn.standardize(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x, updated = weights["wte.weight"][token] + weights["wpe.weight"][at], []
    for layer, (keys, values) in enumerate(cache):
        name = f"h.{layer}"
        q, k, v = dense(f"{name}.attn.c_attn", norm(f"{name}.ln_1", x)).reshape(3, HEADS, -1)
        keys, values = keys.at[:, at].set(k), values.at[:, at].set(v)
        scores = jnp.einsum("hd,htd->ht", q, keys) / np.sqrt(WIDTH / HEADS)
        shares = jax.nn.softmax(jnp.where(jnp.arange(keys.shape[1]) <= at, scores, -jnp.inf))
        x += dense(f"{name}.attn.c_proj", jnp.einsum("ht,htd->hd", shares, values).ravel())
        hidden = jax.nn.gelu(dense(f"{name}.mlp.c_fc", norm(f"{name}.ln_2", x)))
        x += dense(f"{name}.mlp.c_proj", hidden)
        updated.append((keys, values))
    logits, likely = jax.lax.top_k(weights["wte.weight"] @ norm("ln_f", x), 40)
    return updated, likely[jax.random.categorical(jax.random.fold_in(key, at), logits / 0.7)]


def generate(
    compiler: Callable[..., Any], weights: Any, prompt: list[int], count: int
) -> tuple[list[int], float]:
    """The prompt with `count` more tokens, and the median seconds that a token took."""
    compiled, key = compiler(step, donate_argnums=0), jax.random.key(0)
    shape = HEADS, len(prompt) + count, WIDTH // HEADS
    cache = [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(LAYERS)]
    tokens, times = list(prompt), []
    for at in range(len(prompt) + count - 1):
        started = time.perf_counter()
        cache, drawn = compiled(cache, weights, tokens[at], at, key)
        if at + 1 >= len(prompt):
            tokens.append(int(drawn))
            times.append(time.perf_counter() - started)
    return tokens, float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description="Continue a sentence with DistilGPT2.")
    parser.add_argument("prompt", nargs="?", default="The history of computing begins")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add")
    asked = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt = list(map(int, tokenizer.encode(asked.prompt).ids))
    if not (prompt and 0 < asked.tokens <= POSITIONS - len(prompt)):
        parser.error(f"give a prompt and at least one token to add, of up to {POSITIONS} in all")

    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {name.removeprefix("transformer."): array for name, array in stored.items()}
    for name, compiler, put in ("jw.fuse", jw.fuse, jw.put), ("jax.jit", jax.jit, jax.device_put):
        tokens, seconds = generate(compiler, put(weights), prompt, asked.tokens)
        print(f"{name}, {seconds * 1e3:.1f} ms a token: {tokenizer.decode(tokens)!r}")


if __name__ == "__main__":
    main()
