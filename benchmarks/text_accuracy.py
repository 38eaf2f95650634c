"""Accuracy of the shipped text models, of `graphsvc train`, and of the language gate.

python -m benchmarks.text_accuracy [--data ../shared/data] [--split dev]
"""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_curve

from graphsvc.cli.output import print_table
from graphsvc.pipeline.train import read_labelled
from graphsvc.text import TextModel, classify, load_model, targets
from graphsvc.text.scoring import predict
from graphsvc.text.training import assess, train
from graphsvc.vocabulary import EMOTIONS

ENGLISH = ("goemotions", "semeval2018_ec", "isear", "brighter_eng", "semeval2018_voc", "vader_tweets")
FOREIGN = ("turkish_tweets", "brighter_deu", "brighter_esp")


class Remembering(TextModel):
    """Scores each set once, however many measures are taken."""

    def __init__(self, name: str):
        model = load_model(name)
        super().__init__(model.card, {})
        self._predict = cache(lambda texts, threads: model.predict(pl.Series(texts), threads))

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        return self._predict(tuple(texts), threads)


def posts(data: Path, name: str, split: str) -> pl.DataFrame:
    return read_labelled((data / name).glob(f"{split}.csv*"))


def measures(model: TextModel, table: pl.DataFrame) -> dict[str, float | None]:
    scores, polarity_r = assess(model, table)
    macro = scores.filter(label="macro").select("auc", "f1").to_dicts()
    return macro[0] if macro else {"polarity_r": polarity_r}


def with_dev_thresholds(model: TextModel, dev: pl.DataFrame, test: pl.DataFrame) -> float:
    """Macro F1 when each emotion's threshold is the best one on the set's own dev split."""
    truth, test_truth = (targets.indicators(table, list(EMOTIONS)) for table in (dev, test))
    scores, test_scores = (predict(table["text"], model) for table in (dev, test))
    f1 = []
    for i in range(len(EMOTIONS)):
        precision, recall, cuts = precision_recall_curve(truth[:, i], scores[:, i])
        given = test_scores[:, i] >= cuts[np.argmax(precision * recall / (precision + recall + 1e-12))]
        f1.append(2 * (given * test_truth[:, i]).sum() / (given.sum() + test_truth[:, i].sum()))
    return float(np.mean(f1))


def calibration_error(model: TextModel, table: pl.DataFrame) -> float:
    """The gap between probability and frequency, over ten bins and the emotions that the set has."""
    truth = targets.indicators(table, list(EMOTIONS))
    scores = predict(table["text"], model)
    gaps = [
        np.abs(np.bincount((scores[:, i] * 10).astype(int), scores[:, i] - truth[:, i])).sum() / len(table)
        for i in np.flatnonzero(truth.any(0))
    ]
    return float(np.mean(gaps))


def shipped(data: Path, split: str) -> pl.DataFrame:
    rows = []
    for name in ENGLISH:
        table = posts(data, name, split)
        for label in ("default", "fast"):
            model = Remembering(label)
            row = {"set": name, "model": label, **measures(model, table)}
            if "f1" in row:
                row["calibration_error"] = calibration_error(model, table)
            if name == "goemotions":
                row["f1_own_thresholds"] = with_dev_thresholds(model, posts(data, name, "dev"), table)
            rows.append(row)
    return pl.DataFrame(rows)


def trained(data: Path, split: str) -> pl.DataFrame:
    rows = []
    for name in (*FOREIGN, "semeval2018_ec"):
        start, test = time.process_time(), posts(data, name, split)
        result = train(posts(data, name, "train"), test=test)
        macro = result.scores.select("auc", "f1").row(-1, named=True)
        rows.append({"set": name, "posts": result.posts, **macro, "cpu_seconds": time.process_time() - start})
    return pl.DataFrame(rows)


def language_errors(data: Path, split: str) -> pl.DataFrame:
    """English posts that are skipped, and foreign ones that are scored. Each set counts as one language."""
    tables = {name: posts(data, name, split) for name in (*ENGLISH, "tweeteval_sentiment", *FOREIGN)}
    tables["tass"] = pl.read_csv(next((data / "tass").glob("posts.csv*")), infer_schema=False).filter(
        split=split
    )
    rows = []
    for name, table in tables.items():
        foreign = name in (*FOREIGN, "tass")
        skipped = classify(table["text"], "fast")["skipped"].eq_missing("language")
        wrong = (~skipped if foreign else skipped).cast(pl.Float64)
        short = wrong.filter(table["text"].str.count_matches(r"\S+") <= 4)
        percent = {"wrong_percent": (wrong * 100).mean(), "short_wrong_percent": (short * 100).mean()}
        rows.append(
            {"set": name, "english": not foreign, "posts": len(wrong), "short": len(short), **percent}
        )
    return pl.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    for part in (shipped, trained, language_errors):
        print_table(part(arguments.data, arguments.split))
        print(flush=True)
