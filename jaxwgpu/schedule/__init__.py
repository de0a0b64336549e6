"""How a computation runs: pure functions of it and of a record of the device's limits."""
