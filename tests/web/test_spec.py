"""Schemathesis sends valid and invalid requests by the OpenAPI document, and holds the replies to it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.web.serving import TOKEN

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Real values, so that replies with content are checked too.
CONFIG = """
[parameters]
"path.user" = "user0003"
"path.name" = "top_users"
"query.wait" = 0
"""


def test_no_request_gets_a_server_error_or_a_reply_off_the_document(served, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG, encoding="utf-8")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"]
    options = [
        "--header",
        f"Authorization: Bearer {TOKEN}",
        "--checks",
        CHECKS,
        "--phases",
        "examples,fuzzing",
    ]
    options += [
        "--max-examples",
        "6",
        "--seed",
        "1",
        "--request-timeout",
        "120",
        "--suppress-health-check",
        "all",
    ]
    environment = {**os.environ, "NO_PROXY": "127.0.0.1", "PYTHONUTF8": "1"}
    done = subprocess.run(
        [*command, *options], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, served.get("/openapi.json")["paths"].values()))
    assert re.search(rf"Tested: {operations}\b", done.stdout), done.stdout


def test_the_manual_names_every_route(served):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    for path, methods in served.get("/openapi.json")["paths"].items():
        for method in methods:
            assert f"`{method.upper()} {path}`" in manual
