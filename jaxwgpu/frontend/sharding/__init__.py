"""Run a body on sharded arrays, each device on its own shards. `lowering.py` is the way in."""
