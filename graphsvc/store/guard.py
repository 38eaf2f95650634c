"""Admits a user's Cypher only if it is one statement that reads the graph.

A read-only connection is not enough: it can still read and write files, fetch URLs and call procedures.
"""

import re
from datetime import UTC, datetime
from typing import Any

from graphsvc.errors import QueryError

MAX_LENGTH = 100_000
MAX_NESTING = 40
MAX_TOKENS = 5_000

TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?\*/)
      | (?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`)
      | (?P<parameter>\$\w+)
      | (?P<word>[^\W\d]\w*)
      | (?P<number>\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)
      | (?P<space>[ \t\r\n]+)
      | (?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)
OPENERS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN"}
REFUSED = {"CALL", "LOAD", "USE", "CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE", "INSERT", "FOREACH"}
# Neo4j decodes these before it reads the query, so they could end a string unseen.
QUOTE_ESCAPE = re.compile(r"\\u+00(22|27|5c|60)", re.IGNORECASE)
# Functions in any other namespace come from plugins. Those can run Cypher, read files and fetch URLs.
NAMESPACES = {"date", "datetime", "localdatetime", "time", "localtime", "duration", "point", "vector"}


def check(text: str, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Returns the query without comments, and the parameters that it uses."""
    if len(text) > MAX_LENGTH:
        raise QueryError(f"The query is longer than {MAX_LENGTH:,} characters.")
    bare = TOKEN.sub(lambda token: " " if token["comment"] else token[0], text).strip().removesuffix(";")
    if QUOTE_ESCAPE.search(bare):
        raise QueryError("Write a quote or a backslash with a backslash before it, and not as \\u00XX.")
    tokens = tokens_of(bare)
    _check_size(tokens)
    _check_clauses(tokens)
    _check_functions(tokens)
    names = {token[0][1:] for token in tokens if token["parameter"]}
    if missing := sorted(names - params.keys()):
        raise QueryError(f"The query needs the parameter {', '.join(missing)}.")
    return bare, {name: in_utc(params[name]) for name in names}


def tokens_of(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token["space"]]


def name_of(token: str) -> str:
    return token.strip("`")


def in_utc(value: Any) -> Any:
    """Neo4j compares zones as well as instants, so a time must reach it as UTC. No zone means UTC."""
    if isinstance(value, datetime):
        try:
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        except OverflowError:
            raise QueryError(f"In UTC, {value} lies outside the years 1 to 9999.") from None
    return [in_utc(item) for item in value] if isinstance(value, list | tuple) else value


def _check_size(tokens: list[re.Match[str]]) -> None:
    if len(tokens) > MAX_TOKENS:
        raise QueryError(f"The query has more than {MAX_TOKENS:,} tokens. Pass long lists as parameters.")
    depth = 0
    for token in tokens:
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth > MAX_NESTING:
            raise QueryError(f"The query is nested more than {MAX_NESTING} deep.")


def _check_clauses(tokens: list[re.Match[str]]) -> None:
    words = [token[0].upper() for token in tokens]
    if not words:
        raise QueryError("The query is empty.")
    for before, token, word in zip(["", *words], tokens, words, strict=False):
        if word == ";":
            raise QueryError("A query is one statement.")
        if word in ("'", '"', "`"):
            raise QueryError(f"The query has an unclosed {word}.")
        if token["symbol"] and (word == "\\" or not word.isascii() or not word.isprintable()):
            raise QueryError(f"The query has the character {token[0]!a} outside a string.")
        if word in REFUSED and before != ".":
            raise QueryError(
                f"Queries only read the graph, so {word} is refused. As a name, write `{token[0]}`."
            )
    if words[0] not in OPENERS:
        raise QueryError(
            f"A query starts with MATCH, OPTIONAL MATCH, WITH, UNWIND or RETURN, not {tokens[0][0]}."
        )


def _check_functions(tokens: list[re.Match[str]]) -> None:
    name, joined = "", False  # the dotted name that ends at the previous token
    for token in tokens:
        text = token[0]
        if text[0] == "`" and "\\" in text:
            raise QueryError("A name in backticks cannot hold a backslash.")
        if text == "(" and "." in name and name.partition(".")[0].lower() not in NAMESPACES:
            raise QueryError(f"Queries use only built-in functions, so {name} is refused.")
        if token["word"] or text[0] == "`":
            name = (f"{name}." if joined and name else "") + name_of(text)
        elif text != "." or joined:
            name = ""
        joined = text == "."
