"""Step 1: fine-tune RoBERTa-base as a teacher, and have it label the shippable texts.

python -m training.teacher WORK [DATA]
"""

import re
import unicodedata
from pathlib import Path

import polars as pl
import torch

from training import corpora, network, own

NAME = "FacebookAI/roberta-base"
LONGEST = 62  # tokens
EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]")


def encode(texts: pl.Series) -> network.Ids:
    """The teacher reads an emoji as its name."""
    named = (EMOJI.sub(lambda found: f" ({unicodedata.name(found[0], '').lower()}) ", text) for text in texts)
    spaced = (" " + " ".join(text.split()) for text in named)
    return network.encode(network.pretrained_tokenizer(NAME), spaced, LONGEST)


def learn(model: network.Encoder, work: Path, data: Path) -> None:
    """First the public corpora, then the written posts with some of the former mixed in."""
    model.norm.requires_grad_(False)
    model.layers[:3].requires_grad_(False)
    reddit = corpora.goemotions(data).sample(fraction=1, shuffle=True, seed=0)
    rare = pl.max_horizontal("anger", "disgust", "fear", "sadness", "surprise") > 0.8
    tweets, brighter, vader = corpora.crowdflower(data), corpora.brighter(data), corpora.vader(data)
    first = corpora.table(
        goemotions=pl.concat([reddit[:22_000], reddit[22_000:].filter(rare)]),
        brighter_eng=brighter,
        vader_tweets=vader,
        crowdflower_emotion=tweets.sample(5000, seed=0),
    )
    network.fit(model, encode(first["text"]), first, 5e-5, final=0.3)

    neutral = corpora.table(crowdflower_emotion=tweets.filter(polarity=0)[:3000])["text"]
    plain = neutral.filter(network.predict(model, encode(neutral))[:, :-1].max(1) < 0.3)
    second = corpora.table(
        own=own.Composer(plain.to_list(), seed=0).table(repeats=4, variations=3000),
        goemotions=reddit[-3000:],
        brighter_eng=brighter.sample(1000, seed=0),
        vader_tweets=vader.sample(1000, seed=0),
    )
    network.fit(model, encode(second["text"]), second, 3e-5)
    torch.save(model.state_dict(), work / "teacher.pt")


def label(model: network.Encoder, work: Path, data: Path) -> None:
    """Beside the raters' targets go the teacher's, as `teacher_anger` and so on."""
    tweets = corpora.crowdflower(data).sample(15_000, seed=1)
    posts = corpora.table(brighter_eng=corpora.brighter(data), crowdflower_emotion=tweets)
    names = [f"teacher_{name}" for name in corpora.OUTPUTS]
    posts.hstack(pl.DataFrame(network.predict(model, encode(posts["text"])), names)).write_parquet(
        work / "taught.parquet"
    )


if __name__ == "__main__":
    folders = corpora.folders(__doc__)
    torch.manual_seed(0)
    teacher = network.Encoder(NAME)
    learn(teacher, *folders)
    label(teacher, *folders)
