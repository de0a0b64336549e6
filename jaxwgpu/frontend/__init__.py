"""The JAX side: primitives, and their way from a jaxpr to a callback. Nothing below imports jax."""
