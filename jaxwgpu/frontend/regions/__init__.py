"""Find the parts of a user's jaxpr that can run on the GPU. `find.py` is the way in."""
