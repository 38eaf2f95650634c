"""Loads the store's statements from cypher/store/.

`// name: find` in nodes.cypher starts the statement `nodes.find`, and `// name: find (neo4j)` overrides it
for one dialect. `<label>` stands for an identifier from the schema; values are always parameters.
"""

import re
from functools import cache
from importlib.resources import files

HEADER = re.compile(r"^// name: (\w+)(?: \((\w+)\))?$", re.MULTILINE)
COMMENT = re.compile(r"^\s*//.*$", re.MULTILINE)


@cache
def _load(file: str) -> dict[tuple[str, str | None], str]:
    text = (files("graphsvc.cypher") / "store" / f"{file}.cypher").read_text(encoding="utf-8")
    parts = HEADER.split(text)[1:]
    sections = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return {(name, dialect): COMMENT.sub("", body).strip() for name, dialect, body in sections}


def statement(name: str, dialect: str, /, **identifiers: str) -> str:
    file, _, key = name.partition(".")
    found = _load(file)
    text = found.get((key, dialect)) or found[key, None]
    return re.sub(r"<(\w+)>", lambda match: identifiers[match[1]], text)
