"""Run a body on sharded arrays, each device on its own shards. `shards.py` is the way in."""
