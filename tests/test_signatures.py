import inspect

import graphsvc
from graphsvc.graph import Graph


def test_notebooks_can_read_the_public_signatures():
    assert "db" in inspect.signature(graphsvc.open).parameters
    for _, method in inspect.getmembers(Graph, inspect.isfunction):
        assert "self" in inspect.signature(method).parameters
