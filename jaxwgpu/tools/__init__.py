"""The command line: `python -m jaxwgpu doctor` and `python -m jaxwgpu bench`."""
