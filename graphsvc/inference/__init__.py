"""Arrays to marginals: the factor graph and collective classification.

Names are imported on first use, so that loading `methods` does not load NumPy or numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphsvc.inference.collective import classify_nodes
    from graphsvc.inference.propagation import belief_propagation
    from graphsvc.inference.states import infer_states

__all__ = ["belief_propagation", "classify_nodes", "infer_states"]

_MODULES = {"belief_propagation": "propagation", "classify_nodes": "collective", "infer_states": "states"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
