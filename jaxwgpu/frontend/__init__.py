"""The JAX side: public functions, primitives and their rules. No lower package imports jax."""
