"""Neural models on ONNX Runtime. Long texts are scored in windows."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, Card, TextModel
from graphsvc.text.tokens import words

GRAPH = "model.onnx"


class Network(TextModel):
    """A graph from token ids to scores, and the file that gives the ids."""

    vocabulary_file: str
    window = 96  # tokens

    def __init__(self, card: Card, graph: Path, vocabulary: Path):
        super().__init__(card, {})
        self.graph = graph
        self.vocabulary = vocabulary
        self._sessions: dict[int, Any] = {}

    @classmethod
    def load(cls, folder: Path, card: Card) -> Self:
        return cls(card, *((folder / name).resolve(strict=True) for name in (GRAPH, cls.vocabulary_file)))

    def contents(self) -> Iterator[bytes]:
        weights = self.graph.with_name(f"{self.graph.name}_data")  # a large graph keeps them beside it
        for path in filter(Path.exists, (self.vocabulary, self.graph, weights)):
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    yield block

    @property
    def session(self) -> Any:
        """Made on first use in each process, since a session must not cross a fork."""
        if os.getpid() not in self._sessions:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # cores are better spent on separate texts
            options.log_severity_level = 4
            try:
                session = onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
            except Exception as error:  # ONNX Runtime's errors share no narrower base
                raise InputError(f"{self.graph} is not a usable ONNX model: {error}") from error
            self._sessions = {os.getpid(): session}
        return self._sessions[os.getpid()]

    def tokenise(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """All ids end to end, and how many each text has."""
        raise NotImplementedError

    def jobs(
        self, ids: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[list[np.ndarray], Callable]:
        """Groups of windows, and the function that scores a group."""
        raise NotImplementedError

    def outputs(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        """The graph's whole output. Over a text's windows, emotions take the maximum, the rest the mean."""
        ids, lengths = self.tokenise(texts)
        counts = np.maximum(-(-lengths // self.window), 1)
        first = np.cumsum(counts) - counts
        owner = np.repeat(np.arange(len(texts)), counts)
        place = np.arange(len(owner)) - first[owner]
        starts = (np.cumsum(lengths) - lengths)[owner] + lengths[owner] * place // counts[owner]
        groups, run = self.jobs(ids, starts, np.diff(starts, append=len(ids)))
        with ThreadPoolExecutor(threads) as pool:
            results = np.concatenate(list(pool.map(run, groups)))
        scores = np.empty_like(results)
        scores[np.concatenate(groups)] = results
        whole = scores[first]
        for text in np.flatnonzero(counts > 1):
            windows = scores[first[text] : first[text] + counts[text]]
            whole[text] = [*windows[:, :POLARITY].max(0), *windows[:, POLARITY:].mean(0)]
        return whole

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        return self.outputs(texts, threads)[:, : POLARITY + 1]


class Encoder(Network):
    """A transformer. The shipped one gives its sentence embedding after the seven scores."""

    vocabulary_file = "tokenizer.json"

    def outputs(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        """The fast model errs differently and costs next to nothing, so the default model mixes it in."""
        whole = super().outputs(texts, threads)
        if share := self.card.settings.get("fast_share"):
            scores = whole[:, : POLARITY + 1]
            scores += share * (load_model("fast").predict(texts, threads) - scores)
        return whole

    @cached_property
    def tokenizer(self) -> Any:
        import tokenizers

        tokenizers.set_max_threads(1)  # its thread pool would not survive a fork
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(self.vocabulary))
            tokenizer.padding = tokenizer.truncation = None
            return tokenizer.compile()
        except ValueError as error:
            raise InputError(f"{self.vocabulary} is not a usable tokenizer: {error}") from error

    def tokenise(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        # A "[SEP]" that someone typed is text.
        found = self.tokenizer.encode_batch(
            texts.to_list(), add_special_tokens=False, encode_special_tokens=True
        )
        lists = [np.asarray(encoding.ids, np.int64) for encoding in found]
        return np.concatenate(lists), np.array([len(ids) for ids in lists])

    def jobs(
        self, ids: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[list[np.ndarray], Callable]:
        session = self.session
        framed, bare = (list(self.tokenizer.encode("a", add_special_tokens=add).ids) for add in (True, False))
        at = framed.index(bare[0])
        before, after = np.array(framed[:at], np.int64), np.array(framed[at + len(bare) :], np.int64)

        def run(group: np.ndarray) -> np.ndarray:
            # One window a call: activations are quantised call by call, so company would change a score.
            windows = (np.concatenate([before, ids[starts[i] : starts[i] + sizes[i]], after]) for i in group)
            return np.concatenate([self.run(session, window[None]) for window in windows])

        return np.array_split(np.arange(len(starts)), -(-len(starts) // 16)), run

    def run(self, session: Any, ids: np.ndarray) -> np.ndarray:
        scores: np.ndarray = session.run(None, {"ids": ids})[0]
        return scores


class Convolution(Network):
    """A small convolutional network over whole words. It computes in floats, so it can take batches."""

    vocabulary_file = "words.txt"
    window = 40  # it sums over words, and overshoots on texts longer than those that it learned from

    @cached_property
    def known(self) -> pl.Enum:
        """Id 0 stands for every other word."""
        return pl.Enum(self.vocabulary.read_text(encoding="utf-8").splitlines())

    def tokenise(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        lists = words(texts)
        ids = lists.explode(empty_as_null=False).cast(self.known, strict=False).to_physical().fill_null(0)
        return ids.cast(pl.Int64).to_numpy(), lists.list.len().cast(pl.Int64).to_numpy()

    def jobs(
        self, ids: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[list[np.ndarray], Callable]:
        session = self.session
        order = np.argsort(sizes, kind="stable")
        alike = np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1)

        def run(group: np.ndarray) -> np.ndarray:
            size = sizes[group[0]]
            batch = (
                ids[starts[group, None] + np.arange(size)] if size else np.zeros((len(group), 1), np.int64)
            )
            scores: np.ndarray = session.run(None, {"ids": batch})[0]
            return scores

        # Windows of one length need no padding, and 128 of them stay in the cache.
        return [rows[i : i + 128] for rows in alike for i in range(0, len(rows), 128)], run
