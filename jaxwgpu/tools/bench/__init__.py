"""The benchmark: jaxwgpu beside its peers and the hardware's limits, in one run.

A `Case` describes what to time, and `catalogue` lists them all. A `Trial` times one case on one
`Library`, in a `worker` process. `command` checks and saves the figures, and `report` shows them.
"""
