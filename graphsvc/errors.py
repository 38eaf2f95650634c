"""Errors that a user can act on. Front ends show their message and no traceback."""

import importlib
import sys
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
            f"This needs the `{extra}` extra ({error}). Install it with: {_install_command(extra)}"
        ) from error


def _install_command(extra: str) -> str:
    """Names this interpreter and the extra's own packages, so that it needs no checkout or active venv."""
    from importlib.metadata import requires
    from importlib.util import find_spec

    marked = (requirement.partition(";") for requirement in requires("graphsvc") or [])
    packages = " ".join(f'"{package}"' for package, _, marker in marked if f'"{extra}"' in marker)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{installer} {packages}"
