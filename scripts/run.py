"""Set up graphsvc in .venv if need be, then run a graphsvc command, or the tests.

python3 scripts/run.py demo
python3 scripts/run.py test [pytest arguments]
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
NEEDS = f"graphsvc needs Python {VERSION}, with its venv module, on the PATH."
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def interpreter() -> list[str]:
    """The command for Python VERSION, which need not be the one that runs this script."""
    if sys.version.startswith(f"{VERSION}."):
        return [sys.executable]
    command = ["py", f"-{VERSION}"] if os.name == "nt" else [f"python{VERSION}"]
    if not shutil.which(command[0]):
        sys.exit(NEEDS)
    return command


def install(extras: str) -> None:
    """Does nothing if the same requirements were installed before."""
    requirements = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = VENV / f"installed-{hashlib.sha256(requirements + extras.encode()).hexdigest()[:12]}"
    if done.exists():
        return
    print(f"Installing graphsvc into {VENV} ...", file=sys.stderr, flush=True)
    if subprocess.run([*interpreter(), "-m", "venv", VENV], cwd=ROOT).returncode:
        sys.exit(NEEDS)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "-e", f".{extras}"]
    if subprocess.run(pip, cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit("The install failed: see pip's message above.")
    done.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.run([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT).returncode
    install("")
    return subprocess.run([PYTHON, "-m", "graphsvc", *arguments]).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
