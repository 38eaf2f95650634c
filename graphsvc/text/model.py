"""The interface of every text model, and the folder that one is saved in."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.vocabulary import EMOTIONS

CARD = "model.json"
WEIGHTS = "weights.npz"
FORMAT = 1
# Part of every model's id. Raise it when a change to the code changes scores, so that posts are scored anew.
REVISION = 1
POLARITY = len(EMOTIONS)  # its column in what `predict` returns


@dataclass(frozen=True)
class Card:
    """What model.json holds."""

    kind: str
    languages: list[str] = field(default_factory=lambda: ["en"])  # empty for any language
    # Label -> the probability from which it is given: the six emotions in order, then any other labels.
    thresholds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(EMOTIONS, 0.5))
    # The polarities that divide the five intensities.
    cuts: list[float] = field(default_factory=lambda: [-0.5, -0.1, 0.1, 0.5])
    uses: list[str] = field(default_factory=list)  # shipped models that this one builds on
    settings: dict[str, Any] = field(default_factory=dict)  # whatever else the kind needs
    format: int = FORMAT

    def write(self, folder: Path) -> None:
        (folder / CARD).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        stored = json.loads((folder / CARD).read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise InputError(f"The model in {folder} was saved by a newer graphsvc. Upgrade to use it.")
        card = cls(**stored)
        if tuple(card.thresholds)[:POLARITY] != EMOTIONS or len(card.cuts) != 4:
            raise ValueError("it needs a threshold for each emotion, and four cuts")
        return card


@dataclass(frozen=True)
class Options:
    """The choices of `graphsvc train`. A kind ignores those that mean nothing to it."""

    languages: tuple[str, ...] = ("en",)  # of the training posts, commonest first
    stem: bool = False
    stop_words: bool = False
    seed: int = 0
    threads: int | None = None
    settings: dict[str, str] = field(default_factory=dict)  # from --set KEY=VALUE

    def number[Number: (int, float)](self, name: str, default: Number, most: float = 1_000) -> Number:
        """A setting that must be a positive number."""
        try:
            value = type(default)(self.settings.get(name, default))
        except ValueError:
            value = type(default)(0)
        if not 0 < value <= most:
            kind = "whole number" if isinstance(default, int) else "number"
            raise InputError(f"--set {name} takes a {kind} above 0 and up to {most:,}.")
        return value


class TextModel:
    """A card and named arrays. A kind supplies `predict`, and `train` if users can fit it."""

    settings: ClassVar[tuple[str, ...]] = ()  # the keys that `train` takes from --set

    def __init__(self, card: Card, arrays: dict[str, np.ndarray]):
        self.card = card
        self.arrays = arrays

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        """A row per cleaned text: six probabilities, the polarity, then a probability per other label."""
        raise NotImplementedError

    @classmethod
    def prepare(cls, posts: pl.DataFrame, options: Options) -> pl.DataFrame:
        """Add costly columns once, before the posts are split and `train` is called on the parts."""
        return posts

    @classmethod
    def train(cls, posts: pl.DataFrame, options: Options) -> Self:
        """`posts` has cleaned `text`, `labels` as lists, and the file's other known columns as strings."""
        raise NotImplementedError

    @property
    def thresholds(self) -> tuple[float, ...]:
        return tuple(self.card.thresholds[emotion] for emotion in EMOTIONS)

    @property
    def languages(self) -> tuple[str, ...]:
        """ISO 639 codes. Empty if the model takes any language."""
        return tuple(self.card.languages)

    @cached_property
    def id(self) -> str:
        """Changes whenever the scores would."""
        from graphsvc.text.loading import load_model

        uses = [load_model(name).id for name in self.card.uses]
        digest = hashlib.sha256(json.dumps([REVISION, asdict(self.card), uses]).encode())
        for part in self.contents():
            digest.update(part)
        return f"{self.card.kind}-{digest.hexdigest()[:12]}"

    def contents(self) -> Iterator[bytes]:
        """Everything besides the card that decides the scores."""
        for name in sorted(self.arrays):
            yield self.arrays[name].tobytes()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / WEIGHTS, allow_pickle=False, **self.arrays)
        self.card.write(folder)

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        with np.load(folder / WEIGHTS, allow_pickle=False) as stored:
            return cls(card, dict(stored))
