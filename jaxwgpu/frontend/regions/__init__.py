"""Find the parts of a user's jaxpr that can run on the GPU. `steps.py` is the way in."""
