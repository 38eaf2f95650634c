"""Step 2: distil the teacher into MiniLM, and write it into the package as the default model.

python -m training.default WORK [DATA]
"""

import json
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import torch
from tokenizers import Regex, Tokenizer, pre_tokenizers

from graphsvc.text.loading import WEIGHTS_FOLDER
from graphsvc.text.model import Card
from graphsvc.text.networks import GRAPH, Network
from graphsvc.text.tokens import EMOJI
from training import corpora, export, network, own

NAME = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 2


def student() -> tuple[network.Encoder, Tokenizer]:
    """MiniLM with a token for each emoji, which starts as the mean of the words of its name."""
    model = network.Encoder(NAME)
    original = network.pretrained_tokenizer(NAME)
    spec = json.loads(original.to_str())
    vocabulary = spec["model"]["vocab"]
    signs = [chr(code) for code in (*range(0x2600, 0x27C0), *range(0x1F300, 0x1FB00))]
    emoji = [sign for sign in signs if unicodedata.name(sign, "") and sign not in vocabulary]
    emoji = pl.Series(emoji).filter(pl.Series(emoji).str.contains(EMOJI)).to_list()
    names = encode(original, map(unicodedata.name, emoji))
    vectors = torch.stack([model.words[ids[1:-1]].mean(0) for ids in names])
    # Faces share the word "face". What tells them apart is made to count for more.
    vectors = (
        torch.nn.functional.normalize(vectors - 0.7 * vectors.mean(0)) * model.words[2000:].norm(dim=1).mean()
    )
    model.words = torch.cat([model.words, vectors])
    vocabulary.update({sign: len(vocabulary) + i for i, sign in enumerate(emoji)})
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    apart = pre_tokenizers.Split(Regex("[\u2600-\u27bf\U0001f000-\U0001faff]"), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([tokenizer.pre_tokenizer, apart])
    return model, tokenizer


def encode(tokenizer: Tokenizer, texts: Iterable[str]) -> network.Ids:
    return network.encode(tokenizer, texts, Network.window)


def blended(work: Path, data: Path) -> tuple[pl.DataFrame, list[str]]:
    """The corpora with their targets, and the tweets in which nobody finds an emotion."""
    taught = pl.read_parquet(work / "taught.parquet")
    tweet = pl.col("corpus") == corpora.CORPORA.index("crowdflower_emotion")
    # The teacher's share of a target. CrowdFlower's labels are noisy.
    share = pl.when(tweet).then(0.85).otherwise(0.5)
    teacher = {name: pl.col(f"teacher_{name}") for name in corpora.OUTPUTS}
    taught = taught.with_columns(
        **{name: (share * its + (1 - share) * pl.col(name)).fill_null(its) for name, its in teacher.items()},
        polarity_weight=1.0,
    ).drop(teacher.values())
    plain = taught.filter(
        tweet, pl.max_horizontal(corpora.OUTPUTS[:-1]) < 0.25, pl.col("polarity").abs() < 0.15
    )
    rated = corpora.table(goemotions=corpora.goemotions(data), vader_tweets=corpora.vader(data))
    return pl.concat([rated, taught], how="diagonal_relaxed"), plain["text"].to_list()


def epoch(posts: pl.DataFrame, plain: list[str], seed: int) -> pl.DataFrame:
    written = corpora.table(own=own.Composer(plain, seed).table(repeats=4, variations=7000))
    return pl.concat([posts, written], how="diagonal_relaxed")


def write(model: network.Encoder, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export.encoder(model, folder / GRAPH, Network.window + 2)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    Card("encoder", uses=["fast"], settings={"fast_share": 0.25}).write(folder)


if __name__ == "__main__":
    work, data = corpora.folders(__doc__)
    torch.manual_seed(0)
    model, tokenizer = student()
    corpus, plain = blended(work, data)
    table = pl.concat([epoch(corpus, plain, seed) for seed in range(EPOCHS)])
    network.fit(model, encode(tokenizer, table["text"]), table, 2e-4, size=48)
    torch.save(model.state_dict(), work / "default.pt")
    write(model, tokenizer, WEIGHTS_FOLDER / "default")
