"""Real data sets, which are not part of the repository."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("GRAPHSVC_SHARED", Path(__file__).parents[2] / "shared"))


def shared(relative):
    """The path of a development data set; skips the test where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs the development data set {relative}, which is not distributed")
    return path
