"""Find the parts of a user's jaxpr that can run on the GPU. `passes.py` is the way in."""
