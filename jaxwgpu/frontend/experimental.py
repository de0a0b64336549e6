"""Rules for `jet` and `sparsify`, which know only JAX's primitives, and so run ours in XLA."""

import sys
from typing import Any

from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from jaxwgpu.frontend.fused import fused_p
from jaxwgpu.frontend.whole import whole_p


def add_rules() -> None:
    """Give our primitives rules in whichever of the two has been imported, which is slow to do."""
    if (jet := sys.modules.get("jax.experimental.jet")) and whole_p not in jet.jet_rules:
        jet.jet_rules.update(dict.fromkeys((whole_p, fused_p), _taylor_series))
    sparse = sys.modules.get("jax.experimental.sparse.transform")
    if sparse and whole_p not in sparse.sparse_rules_bcoo:
        for rules in (sparse.sparse_rules_bcoo, sparse.sparse_rules_bcsr):
            rules.update(dict.fromkeys((whole_p, fused_p), _on_sparse_values))


def _as_written(body: ClosedJaxpr, original: Any = None, **_: Any) -> ClosedJaxpr:
    return original.body if original else body


def _taylor_series(primals: Any, series: Any, **params: Any) -> Any:
    jet = sys.modules["jax.experimental.jet"]
    function = jaxpr_as_fun(_as_written(**params))
    return jet.jet(function, primals, series, factorial_scaled=False)


def _on_sparse_values(environment: Any, *values: Any, **params: Any) -> Any:
    sparse, body = sys.modules["jax.experimental.sparse.transform"], _as_written(**params)
    return sparse.eval_sparse(body.jaxpr, body.consts, values, environment)
