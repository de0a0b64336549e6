"""The cost model: whether a region runs on the GPU, or stays in XLA. `choice.py` is the way in.

It times nothing and stores nothing, so a machine always makes the same choice.
"""
