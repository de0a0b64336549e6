"""Direct calls: those of `fuse` or a named function outside any trace.

Such a call sees its arrays themselves. It hands their GPU copies straight to its regions, and its
results stay there. `dispatch.py` is the way in, `routing.py` says what runs where, and `stages.py`
runs that.
"""
