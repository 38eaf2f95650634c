"""The comparisons of the three text papers, and the topic sampler's speed beside tomotopy's LDA.

    python -m benchmarks.text_papers [--data ../shared/data] [PART]...

It needs the `papers` extra, spaCy's en_core_web_sm and, for `polarity`, vaderSentiment.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import best_cpu_seconds
from graphsvc.analysis.text_comparison import compare, with_truth
from graphsvc.analysis.text_methods import METHODS, from_polarity
from graphsvc.cli.output import print_table
from graphsvc.pipeline.evaluate_text import evaluate_text
from graphsvc.pipeline.train import read_labelled
from graphsvc.text.corpus import Corpus
from graphsvc.text.ensemble import Ensemble
from graphsvc.text.gibbs import sample_topics
from graphsvc.text.model import Options
from graphsvc.text.tokens import clean, words

RATED = ("semeval2018_voc", "vader_tweets")
TWEETS = ("tweeteval_sentiment", "vader_tweets")


def files(data: Path, *names: str) -> list[Path]:
    return [next(data.glob(f"{name}.csv*")) for name in names]


def show(title: str, tables: Iterable[tuple[str, pl.DataFrame]]) -> None:
    for name, table in tables:
        print(f"\n{title}, {name}")
        print_table(table)


def intensity(data: Path) -> None:
    """FeD, SVM and sLDA over ten folds of train and dev."""
    for name in RATED:
        show(name, evaluate_text(files(data, f"{name}/train", f"{name}/dev"), target="intensity").items())


def shipped(data: Path) -> None:
    """The shipped models on the test splits: intensity, beside methods fitted to train and dev; polarity."""
    for name in RATED:
        train, test = files(data, f"{name}/train", f"{name}/dev"), files(data, f"{name}/test")
        scores = evaluate_text(train, ["svm", "default", "fast", "fed", "slda"], test=test)["scores"]
        ratios = (pl.col("accuracy", "strict") / pl.col("accuracy").first()).name.suffix(" / svm")
        show(name, [("test", scores.with_columns(ratios))])
    for name in TWEETS:
        train, test = files(data, f"{name}/dev"), files(data, f"{name}/test")
        show(name, evaluate_text(train, ["default", "fast"], target="polarity", test=test).items())


def polarity(data: Path) -> None:
    """The ensemble paper's two tables."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    def vader(train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
        analyzer = SentimentIntensityAnalyzer()
        compound = np.array([analyzer.polarity_scores(text)["compound"] for text in test["text"]])
        return from_polarity("polarity", compound, [-0.5, -0.05, 0.05, 0.5])

    def parsed(*names: str) -> pl.DataFrame:
        return Ensemble.prepare(with_truth(read_labelled(files(data, *names)), "polarity"), Options())

    train = parsed("isear/train", "affective_text/dev", *(f"{name}/train" for name in TWEETS))
    for name in TWEETS:
        methods = {**METHODS["polarity"], "vader": vader}
        show(name, compare(train, "polarity", methods, Options(), parsed(f"{name}/test")).items())


def emotion(data: Path) -> None:
    """Whether the likeliest emotion is the one with most votes. Affective Text has only 250 posts to fit."""
    for name, train in (("isear", "train"), ("affective_text", "dev")):
        tables = evaluate_text(files(data, f"{name}/{train}"), test=files(data, f"{name}/test"))
        show(f"{name} test", tables.items())
    show(
        "affective_text folds",
        evaluate_text(files(data, "affective_text/dev", "affective_text/test")).items(),
    )


def sampler(data: Path, topics: int = 20, sweeps: int = 50) -> None:
    """Millions of tokens per CPU second on congress, the best of three runs. Ours includes its set-up."""
    import tomotopy

    lists = words(clean(pl.read_csv(files(data, "congress/posts")[0])["text"]), stop="en")
    corpus = Corpus.of(lists)
    votes = np.random.default_rng(0).dirichlet(np.ones(7), len(corpus))
    peer = tomotopy.LDAModel(k=topics, seed=0)
    peer.optim_interval = 0
    for document in filter(None, lists.to_list()):
        peer.add_doc(document)
    runs = {
        "tomotopy LDA": lambda: peer.train(sweeps, workers=1),
        "emotion-topic": lambda: sample_topics(corpus, votes, topics, sweeps=sweeps),
    }
    rates = {name: len(corpus.tokens) * sweeps / best_cpu_seconds(run) / 1e6 for name, run in runs.items()}
    table = pl.DataFrame({"sampler": list(rates), "rate": list(rates.values())})
    show(
        "congress",
        [(f"{len(corpus.tokens):,} tokens", table.with_columns(ratio=table["rate"] / table["rate"][0]))],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (intensity, shipped, polarity, emotion, sampler)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.data)
