"""Errors that a user can act on. Front ends show their message and no traceback."""

import importlib
from types import ModuleType


class GraphsvcError(Exception):
    """Base of every error that graphsvc raises on purpose."""


class InputError(GraphsvcError, ValueError):
    """A file, array or setting cannot be used as given."""


class NotFoundError(InputError):
    """The user, query or other thing that was named does not exist."""


class QueryError(GraphsvcError):
    """A Cypher query was refused or failed."""


class StoreError(GraphsvcError):
    """The store cannot be reached, opened or written."""


class BusyError(StoreError):
    """Another job is writing to this graph."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GraphsvcError(
            f'{module} is not installed. In the graphsvc checkout, run: pip install ".[{extra}]"'
        ) from error
