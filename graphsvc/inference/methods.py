"""The names of the methods and their settings. Imports nothing heavy, so that `--help` can use it."""

from graphsvc.inference.collective_names import CLASSIFIERS, INFERENCES

__all__ = ["FACTORS", "FACTOR_GRAPH", "INFERENCES", "METHODS"]

FACTOR_GRAPH = "factor-graph"
METHODS = (FACTOR_GRAPH, *CLASSIFIERS)

# The parts of the factor graph that can be switched off.
FACTORS = ("text", "posts", "label", "social", "temporal", "user", "interval")
