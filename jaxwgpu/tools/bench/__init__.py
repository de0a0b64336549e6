"""The benchmark: jaxwgpu beside its peers and the hardware's limits, in one run."""
