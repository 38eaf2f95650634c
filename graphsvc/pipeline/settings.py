"""The settings of an inference run. One that is left out keeps its value from the last finished run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from graphsvc.errors import InputError
from graphsvc.inference.collective_names import NEXT
from graphsvc.inference.methods import FACTOR_GRAPH, FACTORS, INFERENCES, METHODS
from graphsvc.pipeline.intervals import Clock
from graphsvc.vocabulary import EDGE_TYPES


@dataclass(frozen=True)
class Settings:
    interval: str = "1d"
    time_zone: str = "UTC"
    text_model: str = "default"
    method: str = FACTOR_GRAPH
    # For the collective classifiers.
    inference: str = "relaxation"
    type_weights: dict[str, float] | None = None
    # For the factor graph.
    without: Sequence[str] = ()
    per_user: bool = False

    @property
    def clock(self) -> Clock:
        return Clock.parse(self.interval, self.time_zone)

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(factor for factor in FACTORS if factor not in self.without)

    def changed(self, **given: Any) -> Settings:
        """These settings with the `given` ones that are not None, checked and in their standard spelling."""
        _choose("setting", list(given), [field.name for field in fields(self)])
        new = replace(self, **{name: value for name, value in given.items() if value is not None})
        without = [new.without] if isinstance(new.without, str) else new.without
        _choose("--method", [new.method], METHODS)
        _choose("--inference", [new.inference], INFERENCES)
        _choose("--without", without, (*FACTORS, "none"))
        if given.get("inference") and new.method == FACTOR_GRAPH and new.inference != self.inference:
            raise InputError("--inference is for the collective classifiers. Choose one with --method.")
        return replace(
            new,
            interval=new.clock.length,
            text_model=_model_name(str(new.text_model)),
            without=tuple(factor for factor in FACTORS if factor in without),
            type_weights=_weights(new.type_weights or {}),
        )


def _choose(what: str, values: Sequence[str], allowed: Sequence[str]) -> None:
    for value in values:
        if value not in allowed:
            raise InputError(f"{what} {value!r} is not one of: {', '.join(allowed)}.")


def _model_name(name: str) -> str:
    """A folder must still be found by a later run that starts elsewhere."""
    return str(Path(name).resolve()) if name not in ("default", "fast") and Path(name).is_dir() else name


def _weights(given: dict[str, Any]) -> dict[str, float] | None:
    _choose("--type-weight", list(given), (*EDGE_TYPES, NEXT))
    try:
        weights = {kind: float(weight) for kind, weight in given.items()}
    except (TypeError, ValueError) as error:
        raise InputError(f"--type-weight takes a number: {error}") from error
    if not all(0 <= weight < float("inf") for weight in weights.values()):
        raise InputError("--type-weight takes a number of 0 or more.")
    return weights or None
