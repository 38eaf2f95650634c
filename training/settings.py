"""Step 4: the list of common English words, and each model's thresholds and cuts, chosen on dev splits.

python -m training.settings WORK [DATA]
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from graphsvc.text import language, load_model, targets
from graphsvc.text.loading import SHIPPED, WEIGHTS_FOLDER
from graphsvc.text.model import POLARITY, TextModel
from graphsvc.text.scoring import predict
from graphsvc.text.tokens import clean
from graphsvc.vocabulary import EMOTIONS
from training import corpora

# Dev split -> its weight. Tweets are what the models are mostly given.
EMOTION_SETS = {"semeval2018_ec": 3, "goemotions": 1, "isear": 1}
# Dev split -> its column of ratings, the largest that is still neutral, and an SVM's four-class accuracy.
RATED_SETS = {"semeval2018_voc": ("valence", 0.0, 0.62), "vader_tweets": ("score", 0.2, 0.68)}
NEUTRAL_BAND = 0.1


def common_english(data: Path) -> list[str]:
    posts = corpora.table(goemotions=corpora.goemotions(data), crowdflower_emotion=corpora.crowdflower(data))
    english = posts["text"].filter(language.detect(posts["text"]) == "en")
    found = language.plain_words(english).list.unique().explode().drop_nulls()
    found = found.filter(~found.is_in(["con", "de", "el", "en", "la"]))  # far commoner in Spanish
    return found.value_counts().filter(pl.col("count") >= 5)["text"].sort().to_list()


def thresholds(model: TextModel, data: Path) -> dict[str, float]:
    """For each emotion, the one with the best F1 over the sets, smoothed over its neighbours."""
    grid = np.arange(10, 72, 2) / 100
    total = np.zeros((len(grid), POLARITY))
    for name, weight in EMOTION_SETS.items():
        posts = corpora.read(data, name, "dev").with_columns(pl.col("labels").str.split(";"))
        truth = targets.indicators(posts, list(EMOTIONS))
        given = predict(clean(posts["text"]), model)[:, :POLARITY] >= grid[:, None, None]
        total += weight * 2 * (given * truth).sum(1) / (given.sum(1) + truth.sum(0) + 1e-9)
    best = grid[1:-1][(total[:-2] + total[1:-1] + total[2:]).argmax(0)]
    return dict(zip(EMOTIONS, best.tolist(), strict=True))


def cuts(model: TextModel, data: Path) -> list[float]:
    """The sets disagree on what is strong, so the outer cuts serve the one that is worse against an SVM."""
    sets = []
    for name, (column, neutral, svm) in RATED_SETS.items():
        posts = corpora.read(data, name, "dev")
        rating = posts[column].cast(pl.Float64).to_numpy()
        truth = 2 + np.sign(rating) * (1 + (np.abs(rating) >= 2))
        polar = np.abs(rating) > neutral
        sets.append((truth[polar], predict(clean(posts["text"].filter(polar)), model)[:, POLARITY], svm))
    outer = np.arange(36, 72, 2) / 100  # any lower, and nearly every negative post would be strong
    low, high = max(
        product(-outer, outer),
        key=lambda ends: min(
            np.mean(np.digitize(p, [ends[0], 0, 0, ends[1]]) == y) / svm for y, p, svm in sets
        ),
    )
    return [float(low), -NEUTRAL_BAND, NEUTRAL_BAND, float(high)]


if __name__ == "__main__":
    _, data = corpora.folders(__doc__)
    (WEIGHTS_FOLDER / "english.txt").write_text(
        "\n".join(common_english(data)) + "\n", encoding="utf-8", newline="\n"
    )
    for name in SHIPPED:
        model = load_model(name)
        card = replace(model.card, thresholds=thresholds(model, data), cuts=cuts(model, data))
        card.write(WEIGHTS_FOLDER / name)
        print(name, card)
