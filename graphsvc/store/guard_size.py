"""Refuses a query whose expressions could exhaust a Neo4j server.

Neo4j times and measures the clauses of a query, but not the inside of an expression: no timeout stops
`reduce(n = 0, i IN range(1, 10^12) | n + i)`, and a string that doubles forty times fills the heap.
So this bounds each expression from its text, in elements and characters.
"""

import math
import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from graphsvc.errors import QueryError
from graphsvc.store.guard import name_of, tokens_of

LARGEST = 2_000_000  # of one expression
LARGEST_TOGETHER = 20 * LARGEST  # of all variables
STORED = 300  # assumed of a node, a path or a property
# A collected list may be as large as the server allows. It can be used a few times, but not looped over.
COLLECTED = LARGEST // 16
REGEX_STEPS = 1e9

LOOPS = {"ANY", "ALL", "NONE", "SINGLE", "REDUCE"}
SCALARS = {"COUNT", "SUM", "AVG", "STDEV", "SIZE", "LENGTH", "ABS", "ROUND", "TOFLOAT", "TOINTEGER"}
GROWTH = {"SPLIT": 10, "NORMALIZE": 18}
# After `as`, these show that it is a variable.
OPERATORS = {"WHEN", "THEN", "ELSE", "END", "IS", "IN", "AND", "OR", "XOR", "CONTAINS", "STARTS", "ENDS"}
KEYWORDS = {*OPERATORS, "MATCH", "WHERE", "WITH", "UNWIND", "RETURN", "CASE", "NOT", "NULL", "DISTINCT"}
CLOSERS = {"(": ")", "[": "]", "{": "}"}
TOO_LARGE = (
    "An expression of this query may grow too large, and Neo4j could not stop it. "
    "To work through a collected or long list, UNWIND it."
)


@dataclass
class Part:
    """A token, or a bracket with all that it holds."""

    kind: str = ""
    text: str = ""
    inside: list[Part] = field(default_factory=list)

    @property
    def word(self) -> str:
        return name_of(self.text).upper() if self.kind == "name" else self.text

    def count(self, word: str) -> int:
        return (self.word == word) + sum(part.count(word) for part in self.inside)


def check(text: str, params: dict[str, Any]) -> None:
    """For a query that `guard.check` has passed."""
    opened = [Part()]
    for token in tokens_of(text):
        if len(opened) > 1 and token[0] == CLOSERS[opened[-1].text]:
            opened.pop()
            continue
        part = Part("name" if token["word"] or token[0][0] == "`" else str(token.lastgroup), token[0])
        opened[-1].inside.append(part)
        if part.text in CLOSERS:
            opened.append(part)
    estimate = _Estimate(params)
    estimate.size(opened[0].inside)
    if sum(estimate.variables.values()) > LARGEST_TOGETHER:
        raise QueryError(TOO_LARGE)


class _Estimate:
    def __init__(self, params: dict[str, Any]) -> None:
        self.params = params
        self.variables: dict[str, float] = {}
        self.loops = 0  # around the expression at hand

    def size(self, parts: list[Part]) -> float:
        """Of expressions divided by commas and `AS name`. Each is the sum of its parts."""
        finished = current = 0.0
        padded = [Part(), Part(), *parts, Part(), Part()]
        for place, part in enumerate(parts):
            earlier, before, _, after, later = padded[place : place + 5]
            if before.text == "." and part.kind == "name":
                continue
            if part.text.upper() == "AS" and after.kind == "name":
                self._define(after, current)
                if after.word not in OPERATORS:
                    finished, current = finished + current, 0
            elif part.text == ",":
                finished, current = finished + current, 0
            elif part.text == "~":
                is_stored = _is_property(padded[: place + 1], self.variables)
                self._check_regex(after, later, STORED if is_stored else current)
            elif before.text.upper() == "AS" and part.kind == "name" and part.word not in OPERATORS:
                continue
            elif part.text in CLOSERS:
                unwound = (earlier.word, before.word, after.word) == ("UNWIND", "RANGE", "AS")
                current += self.size(part.inside) if unwound else self._bracket(before.word, part)
            elif part.kind == "parameter" and (before.word, after.word) == ("UNWIND", "AS"):
                value = self._value(part)
                current += max(map(_weight, value if isinstance(value, list) else [value]), default=1)
            elif part.kind != "name" or after.text != "(" or name_of(part.text) in self.variables:
                current += self._token(part)
            if current > LARGEST:
                raise QueryError(TOO_LARGE)
        return max(finished + current, 1)

    def _define(self, name: Part, size: float) -> None:
        key = name_of(name.text)
        self.variables[key] = max(size, self.variables.get(key, 1))

    def _value(self, part: Part) -> Any:
        """Of a literal or a parameter."""
        if part.kind == "parameter":
            return self.params[part.text[1:]]
        return (
            part.text[1:-1] if part.kind == "quoted" else float(part.text) if part.kind == "number" else None
        )

    def _token(self, part: Part) -> float:
        if part.kind == "name":
            is_keyword = part.word in KEYWORDS
            return self.variables.get(name_of(part.text), 1 if is_keyword else STORED)
        return 0 if part.kind == "symbol" else _weight(self._value(part))

    def _bracket(self, function: str, bracket: Part) -> float:
        inside, is_call = bracket.inside, bracket.text == "("
        words = [part.word for part in inside]
        if is_call and function == "REDUCE":
            return self._reduce(inside)
        if words[1:2] == ["IN"] and (function in LOOPS if is_call else bracket.text == "["):
            return self._loop(inside)
        if is_call and function == "RANGE":
            return self._range(inside)
        if is_call and function == "REPLACE":
            return self._replace(inside)
        size = self.size(inside)
        if function == "COLLECT" or (bracket.text == "[" and {"(", "|"} <= set(words)):
            return size + COLLECTED
        if not is_call:
            return size
        if function.endswith("LIST") and size >= COLLECTED:  # toStringList and the like
            raise QueryError(TOO_LARGE)
        return 1 if function in SCALARS and not self.loops else size * GROWTH.get(function, 1)

    def _loop(self, parts: list[Part]) -> float:
        """`name IN list WHERE ... | ...`: the list's size times the body's."""
        end = next((i for i, part in enumerate(parts) if i > 2 and part.word in ("WHERE", "|")), len(parts))
        items, body = self.size(parts[2:end]), Part(inside=parts[end + 1 :])
        if items >= COLLECTED:
            raise QueryError(TOO_LARGE)
        outer = self.variables
        multiplies = any(map(body.count, ("IN", "REPLACE", "RANGE", "~")))
        self.variables = {**outer, name_of(parts[0].text): items if multiplies else 1}
        self.loops += 1
        size = items * self.size(body.inside)
        self.variables, self.loops = outer, self.loops - 1
        return size

    def _reduce(self, parts: list[Part]) -> float:
        """A total that is used once in each step, and is not looped over, grows no faster than a list."""
        start, *rest = _arguments(parts)
        step = Part(inside=[part for argument in rest for part in argument])
        if len(start) < 3 or len(step.inside) < 3:
            return self.size(parts)  # Neo4j will say what is wrong
        if (
            step.count(start[0].word) > 1
            or step.count("IN") > 1
            or any(map(step.count, ("REPLACE", "RANGE")))
        ):
            raise QueryError("A reduce() may use its total once in each step, and hold no other loop.")
        first = self.size(start[2:])
        self._define(start[0], first)
        return first + self._loop(step.inside)

    def _range(self, parts: list[Part]) -> float:
        total = 1.0
        for before, part in zip([Part(), *parts], parts, strict=False):
            if isinstance(value := self._value(part), int | float):
                total += abs(value)
            elif before.word in ("SIZE", "LENGTH") and part.text == "(":
                total += self.size(part.inside)
            elif part.word not in ("+", "-", ",", "SIZE", "LENGTH") or name_of(part.text) in self.variables:
                raise QueryError("Outside UNWIND, range() takes only numbers, parameters and size().")
        return total

    def _replace(self, parts: list[Part]) -> float:
        *others, new = _arguments(parts)
        is_given = len(new) == 1 and isinstance(self._value(new[0]), str)
        return sum(map(self.size, others)) * (self.size(new) + (1 if is_given else STORED))

    def _check_regex(self, given: Part, following: Part, length: float) -> None:
        """Matching may try every split of the text among the repeats, and every choice."""
        pattern = self._value(given)
        if not isinstance(pattern, str) or following.text in ("+", "|", "[", "."):
            raise QueryError("After =~ must come one string or parameter.")
        plain = re.sub(r"\(\?[a-zA-Z]*[:)]", lambda flags: "(" * flags[0].endswith(":"), pattern)
        repeats = len(re.findall(r"[*+]|\{[^}]*,", plain))
        choices = math.prod(group.count("|") + 1 for group in re.split("[()]", plain))
        steps = repeats * math.log(max(length, 2)) + plain.count("?") * math.log(2) + math.log(choices)
        if re.search(r"\)[*+{]|\\u|\(\?[a-zA-Z]*x", pattern) or steps > math.log(REGEX_STEPS):
            raise QueryError(
                "Neo4j could not stop this regular expression. "
                "Use at most three of * and +, and repeat no group. CONTAINS may do instead."
            )


def _is_property(parts: list[Part], variables: dict[str, float]) -> bool:
    """Whether the last expression is just a property of a node or relationship."""
    before, owner, dot, _ = [Part(), Part(), *parts][-4:]
    return (
        before.kind != "symbol"
        and dot.text == "."
        and owner.kind == "name"
        and name_of(owner.text) not in variables
    )


def _arguments(parts: list[Part]) -> list[list[Part]]:
    runs = groupby(parts, lambda part: part.text == ",")
    return [list(run) for is_comma, run in runs if not is_comma] or [[]]


def _weight(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + sum(map(_weight, value.values() if isinstance(value, dict) else value))
    return max(len(value), 1) if isinstance(value, str) else 1
