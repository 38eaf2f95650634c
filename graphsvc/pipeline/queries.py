"""Named queries: the files in cypher/queries/, which run unchanged on both stores.

A file opens with comment lines: what it returns, then a line per parameter, `// $name: kind = default`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from graphsvc.errors import InputError, NotFoundError
from graphsvc.store import Reader
from graphsvc.store.session import Answer
from graphsvc.vocabulary import EMOTIONS

PARAMETER = re.compile(r"// \$(\w+): (\w+)(?: = (.*))?")


def _emotion(value: Any) -> str:
    return EMOTIONS[EMOTIONS.index(str(value).lower())]


def _count(value: Any) -> int:
    number = int(str(value))
    if not 0 <= number < 2**31:
        raise ValueError(value)
    return number


def _time(value: Any) -> datetime:
    return datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)


# A kind's conversion, and its description in an error.
KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "text": (str, "text"),
    "user": (str, "a user's id or handle"),
    "emotion": (_emotion, f"one of {', '.join(EMOTIONS)}"),
    "count": (_count, "a whole number of 0 or more"),
    "number": (float, "a number"),
    "time": (_time, "a time such as 2024-03-01 or 2024-03-01T12:00Z"),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    default: str | None  # None: it must be given


@dataclass(frozen=True)
class NamedQuery:
    name: str
    description: str
    parameters: list[Parameter]
    cypher: str

    def bind(self, reader: Reader, given: dict[str, Any]) -> dict[str, Any]:
        names = [parameter.name for parameter in self.parameters]
        if unknown := sorted(given.keys() - names):
            raise InputError(
                f"{self.name} has no parameter {unknown[0]!r}. It takes: {', '.join(names) or 'none'}."
            )
        values = {}
        for parameter in self.parameters:
            convert, meaning = KINDS[parameter.kind]
            value = parameter.default if given.get(parameter.name) is None else given[parameter.name]
            if value is None:
                raise InputError(f"{self.name} needs the parameter {parameter.name}: {meaning}.")
            try:
                value = convert(value)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"The parameter {parameter.name} must be {meaning}, not {value!r}."
                ) from error
            values[parameter.name] = reader.find_user(value) if parameter.kind == "user" else value
        return values


@cache
def named_queries() -> dict[str, NamedQuery]:
    found = (
        file for file in (files("graphsvc.cypher") / "queries").iterdir() if file.name.endswith(".cypher")
    )
    queries = (_parse(file.name.removesuffix(".cypher"), file.read_text(encoding="utf-8")) for file in found)
    return {query.name: query for query in sorted(queries, key=lambda query: query.name)}


def _parse(name: str, cypher: str) -> NamedQuery:
    description = re.split(r"\n(?:// \$|(?!//))", cypher, maxsplit=1)[0].replace("// ", "").replace("\n", " ")
    parameters = [Parameter(*found.groups()) for found in PARAMETER.finditer(cypher)]
    return NamedQuery(name, description, parameters, cypher)


def run_named(
    reader: Reader,
    name: str,
    given: dict[str, Any],
    max_rows: int | None = None,
    timeout: float | None = None,
) -> Answer:
    query = named_queries().get(name.replace("-", "_"))
    if query is None:
        raise NotFoundError(f"There is no named query {name!r}. There are: {', '.join(named_queries())}.")
    return reader.query(query.cypher, query.bind(reader, given), max_rows, timeout)
