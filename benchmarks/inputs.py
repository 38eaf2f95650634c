"""The files that the features read. Each is made when it is first needed."""

import multiprocessing
import secrets
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property
from pathlib import Path

import polars as pl

from benchmarks import networks
from graphsvc.sample import PHRASES

FEW = 1_000


class Inputs:
    def __init__(self, folder: Path, size: int) -> None:
        self.folder, self.size = folder, size

    @cached_property
    def files(self) -> list[Path]:
        """Posts and edges. Another process writes them, and takes its memory with it."""
        done, draft = self.folder / "network", self.folder / "draft"
        if not done.exists():
            draft.mkdir(parents=True, exist_ok=True)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(networks.write, draft, self.size).result()
            draft.rename(done)
        return [done / "posts.csv", done / "edges.csv"]

    @property
    def posts(self) -> Path:
        return self.files[0]

    @property
    def edges(self) -> Path:
        return self.files[1]

    @cached_property
    def author(self) -> str:
        """The user with most posts."""
        return _commonest(self.posts, "user")

    @cached_property
    def hub(self) -> str:
        """The user with most followers."""
        return _commonest(self.edges, "target")

    @cached_property
    def labelled(self) -> Path:
        """The posts, each labelled with the emotion of its opening phrase."""
        emotions = {phrase: emotion for emotion, listed in PHRASES.items() for phrase in listed.split("|")}
        labels = pl.col("text").str.extract(f"^({'|'.join(emotions)})").replace_strict(emotions)
        return self._derived("labelled.csv", pl.scan_csv(self.posts).with_columns(labels=labels))

    @cached_property
    def few(self) -> Path:
        return self._derived("few.csv", pl.scan_csv(self.posts).head(FEW))

    @cached_property
    def items(self) -> Path:
        return self._derived("items.csv", pl.scan_csv(self.few).select(title="id", lyrics="text"))

    @cached_property
    def page(self) -> Path:
        paragraphs = "".join(f"<p>{text}</p>" for text in pl.read_csv(self.few)["text"][:30])
        path = self.folder / "page.html"
        path.write_text(f"<html><title>A page</title><body><article>{paragraphs}</article>", encoding="utf-8")
        return path

    def new_posts(self, count: int) -> pl.DataFrame:
        """Posts of the last day, with ids that no graph has."""
        last = pl.scan_csv(self.posts).tail(max(count, FEW)).collect().sample(count)
        return last.with_columns(id=pl.col("id") + f"-{secrets.token_hex(4)}")

    def _derived(self, name: str, rows: pl.LazyFrame) -> Path:
        rows.sink_csv(self.folder / name)
        return self.folder / name


def _commonest(file: Path, column: str) -> str:
    return str(pl.scan_csv(file).select(pl.col(column).mode().min()).collect().item())
