"""How each of JAX's primitives becomes tensors. `translate` applies these rules to a jaxpr."""
