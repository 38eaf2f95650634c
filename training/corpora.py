"""The shippable corpora as one table of targets. A null target is unknown, and is masked in the loss."""

import argparse
from pathlib import Path

import polars as pl

from graphsvc.text.tokens import clean
from graphsvc.vocabulary import EMOTIONS

OUTPUTS = (*EMOTIONS, "polarity")
CORPORA = ("own", "goemotions", "brighter_eng", "crowdflower_emotion", "vader_tweets")

# Source label -> (polarity, how far it implies each emotion). This is stricter than GoEmotions' own mapping:
# approval is hardly joy, and curiosity hardly surprise. Contempt counts towards disgust.
MEANINGS: dict[str, tuple[float, dict[str, float]]] = {
    "admiration": (0.6, {"joy": 0.85}),
    "amusement": (0.45, {"joy": 0.95}),
    "anger": (-0.7, {"anger": 1, "disgust": 0.4}),
    "annoyance": (-0.5, {"anger": 0.9, "disgust": 0.3}),
    "approval": (0.25, {"joy": 0.5}),
    "caring": (0.25, {"joy": 0.55}),
    "confusion": (-0.1, {"surprise": 0.5}),
    "curiosity": (0, {"surprise": 0.45}),
    "desire": (0.15, {"joy": 0.5}),
    "disappointment": (-0.55, {"sadness": 0.95, "anger": 0.15, "disgust": 0.1}),
    "disapproval": (-0.35, {"anger": 0.6, "disgust": 0.2}),
    "disgust": (-0.7, {"disgust": 1, "anger": 0.3}),
    "embarrassment": (-0.4, {"sadness": 0.65, "disgust": 0.15}),
    "excitement": (0.7, {"joy": 1, "surprise": 0.1}),
    "fear": (-0.55, {"fear": 1}),
    "gratitude": (0.55, {"joy": 0.9}),
    "grief": (-0.7, {"sadness": 1}),
    "joy": (0.75, {"joy": 1}),
    "love": (0.7, {"joy": 1}),
    "nervousness": (-0.45, {"fear": 1}),
    "optimism": (0.35, {"joy": 0.75}),
    "pride": (0.65, {"joy": 1}),
    "realization": (0, {"surprise": 0.5}),
    "relief": (0.45, {"joy": 0.9}),
    "remorse": (-0.35, {"sadness": 0.85}),
    "sadness": (-0.65, {"sadness": 1}),
    "surprise": (0.05, {"surprise": 1}),
    "neutral": (0, {}),
    # CrowdFlower's own labels. Its raters chose "worry" for almost any trouble.
    "boredom": (-0.3, {"sadness": 0.3}),
    "empty": (-0.15, {"sadness": 0.25}),
    "enthusiasm": (0.4, {"joy": 0.7}),
    "fun": (0.55, {"joy": 0.9}),
    "happiness": (0.65, {"joy": 1}),
    "hate": (-0.7, {"anger": 0.9, "disgust": 0.55, "sadness": 0.25}),
    "worry": (-0.4, {"fear": 0.3, "sadness": 0.5}),
}


def folders(description: str) -> tuple[Path, Path]:
    """A script's arguments."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path, help="a folder for what one step hands to the next")
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments.work, arguments.data


def read(data: Path, name: str, split: str) -> pl.DataFrame:
    return pl.read_csv(next((data / name).glob(f"{split}.csv*")), infer_schema=False).drop_nulls("text")


def _from_labels(frame: pl.DataFrame) -> pl.DataFrame:
    label = pl.col("orig_labels").str.split(";")

    def mapped(values: dict[str, float]) -> pl.Expr:
        return label.list.eval(pl.element().replace_strict(values, return_dtype=pl.Float64))

    return frame.select(
        "text",
        *(
            mapped({k: float(m.get(e, 0)) for k, (_, m) in MEANINGS.items()}).list.max().alias(e)
            for e in EMOTIONS
        ),
        polarity=mapped({k: float(p) for k, (p, _) in MEANINGS.items()}).list.mean(),
        # Polarity that is only implied by a label counts for less than a rating.
        polarity_weight=0.25,
    )


def goemotions(data: Path, split: str = "train") -> pl.DataFrame:
    frame = read(data, "goemotions", split)
    return _from_labels(frame.with_columns(pl.col("text").str.replace_all(r"\[(NAME|RELIGION)\]", "@user")))


def crowdflower(data: Path) -> pl.DataFrame:
    return _from_labels(read(data, "crowdflower_emotion", "posts").filter(pl.col("split") == "train"))


def brighter(data: Path, split: str = "train") -> pl.DataFrame:
    """Its lowest intensity, 1 of 3, is given very freely, above all for fear."""
    levels = {"0": 0.0, "1": 0.55, "2": 0.95, "3": 1.0}
    rated = [emotion for emotion in EMOTIONS if emotion != "disgust"]
    return read(data, "brighter_eng", split).select(
        "text", pl.col(rated).replace_strict(levels), polarity_weight=0.0
    )


def vader(data: Path, split: str = "train") -> pl.DataFrame:
    polarity = (pl.col("score").cast(pl.Float64) / 3.3).clip(-1, 1)
    return read(data, "vader_tweets", split).select("text", polarity=polarity, polarity_weight=1.0)


def table(**parts: pl.DataFrame) -> pl.DataFrame:
    """Cleaned text, the index of its corpus in CORPORA, and the targets."""
    frames = [frame.with_columns(corpus=CORPORA.index(name)) for name, frame in parts.items()]
    frame = pl.concat(frames, how="diagonal_relaxed")
    return frame.with_columns(clean(frame["text"]))
