"""Running programs on a GPU. This is the only package that imports wgpu."""
