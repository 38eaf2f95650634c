"""Posts per CPU second on one thread, tokenising included, beside RoBERTa-base and TF-IDF.

    python -m benchmarks.text_speed [--data ../shared/data] [--peer PYTHON]

PYTHON has torch and transformers. The posts are distinct tweets of the congress set.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import best_cpu_seconds

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")

# In float32, in batches of like length: as fast as it is commonly run.
ROBERTA = """
import json, sys, time, torch, transformers
texts = sorted(json.load(sys.stdin), key=len)
tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
model = transformers.AutoModelForSequenceClassification.from_pretrained("FacebookAI/roberta-base").eval()
with torch.inference_mode():
    model(**tokenizer(texts[:2], padding=True, return_tensors="pt"))
    start = time.process_time()
    for i in range(0, len(texts), 16):
        model(**tokenizer(texts[i : i + 16], padding=True, return_tensors="pt"))
print(len(texts) / (time.process_time() - start))
"""


def rate(work: Callable, texts: object, count: int) -> float:
    return count / best_cpu_seconds(lambda: work(texts))


def main(data: Path, peer: str | None) -> None:
    import polars as pl
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    from graphsvc.pipeline.train import read_labelled
    from graphsvc.text import classify, targets
    from graphsvc.vocabulary import EMOTIONS

    posts = pl.read_csv(next((data / "congress").glob("posts.csv*")), infer_schema=False)
    texts = posts["text"].drop_nulls().unique(maintain_order=True).shuffle(seed=0)

    def ours(model: str, count: int) -> tuple[float, float]:
        tagged = rate(
            lambda part: classify(part, model, pl.repeat("en", count, eager=True)), texts[:count], count
        )
        detected = rate(lambda part: classify(part, model), texts[:count], count)
        print(f"{model}: {tagged:,.0f} with language tags, {detected:,.0f} with detection")
        return tagged, detected

    def compare(name: str, theirs: float, rates: tuple[float, float]) -> None:
        print(f"  {name}: {theirs:,.1f}; ratios {rates[0] / theirs:.1f} and {rates[1] / theirs:.1f}")

    fast = ours("fast", len(texts))
    labelled = read_labelled((data / "goemotions").glob("train.csv*"))
    for name, ngrams in (("words", (1, 1)), ("words and pairs", (1, 2))):
        tfidf = make_pipeline(
            TfidfVectorizer(ngram_range=ngrams, min_df=2), OneVsRestClassifier(LogisticRegression())
        )
        tfidf.fit(labelled["text"].to_list(), targets.indicators(labelled, list(EMOTIONS)))
        compare(f"TF-IDF on {name}", rate(tfidf.predict_proba, texts.to_list(), len(texts)), fast)

    default = ours("default", 1000)
    if peer:
        sample = json.dumps(texts[:320].to_list())
        done = subprocess.run([peer, "-c", ROBERTA], input=sample, capture_output=True, text=True, check=True)
        compare("RoBERTa-base", float(done.stdout), default)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peer")
    sys.exit(main(**vars(parser.parse_args())))
