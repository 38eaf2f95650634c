"""Step 3: distil the default model into the fast one, and write it into the package.

python -m training.fast WORK [DATA]
"""

import json
import random
from pathlib import Path

import polars as pl
import torch
from tokenizers import Tokenizer

from graphsvc.text.loading import WEIGHTS_FOLDER
from graphsvc.text.model import Card
from graphsvc.text.networks import GRAPH, Network
from graphsvc.text.tokens import words
from training import corpora, default, export, network
from training.convolution import Convolution

EPOCHS = 10


def vocabulary(texts: pl.Series, tokenizer: Tokenizer) -> list[str]:
    """The words of the training texts, and every whole word that the encoder knows."""
    seen = words(texts).explode().drop_nulls().value_counts().filter(pl.col("count") >= 2)[:, 0]
    pieces = pl.Series(sorted(json.loads(tokenizer.to_str())["model"]["vocab"]))
    whole = pieces.filter(words(pieces).list.first().eq_missing(pieces) & ~pieces.str.contains(r"\d"))
    return ["[unknown]", *sorted({*seen, *whole})]


def remixed(texts: list[str], known: list[str], count: int) -> pl.Series:
    """New texts for the encoder to label: pieces of two posts spliced together, often around a rare word."""
    draw = random.Random(0)

    def piece() -> list[str]:
        parts = draw.choice(texts).split()
        start = draw.randrange(len(parts) // 2 + 1)
        return parts[start : start + draw.randint(2, 9)]

    spliced = [" ".join([*piece(), *draw.sample(known, draw.randint(0, 2)), *piece()]) for _ in range(count)]
    return pl.Series(spliced)


def lessons(work: Path, data: Path) -> tuple[list[str], torch.Tensor, pl.DataFrame, list[str]]:
    """The vocabulary, what the encoder makes of each word, the labelled texts, and the plain tweets."""
    encoder, tokenizer = default.student()
    encoder.load_state_dict(torch.load(work / "default.pt"))
    corpus, plain = default.blended(work, data)
    known = vocabulary(default.epoch(corpus, plain, 0)["text"], tokenizer)
    alone = default.encode(tokenizer, pl.Series(known))
    spelled = torch.stack([encoder.words[ids[1:-1] or ids].mean(0) for ids in alone])
    meanings = torch.cat([spelled, torch.from_numpy(network.predict(encoder, alone))], 1)
    meanings = (meanings - meanings.mean(0)) / meanings.std(0)
    meanings[:, -len(corpora.OUTPUTS) :] *= 3
    meanings[0] = 0
    new = remixed(corpus["text"].to_list(), known[1:], 40_000)
    tweets = corpora.table(own=corpora.crowdflower(data)).join(corpus, "text", "anti")
    new = pl.concat([new, tweets["text"]]).to_frame("text").with_columns(corpus=0, polarity_weight=1.0)
    new = new.hstack(
        pl.DataFrame(network.predict(encoder, default.encode(tokenizer, new["text"])), corpora.OUTPUTS)
    )
    return known, meanings, pl.concat([corpus, new], how="diagonal_relaxed"), plain


def encode(known: list[str], texts: pl.Series) -> network.Ids:
    ids = pl.element().cast(pl.Enum(known), strict=False).to_physical().fill_null(0)
    return [row or [0] for row in words(texts).list.head(Network.window).list.eval(ids).to_list()]


def write(model: Convolution, known: list[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export.convolution(model, folder / GRAPH)
    (folder / "words.txt").write_text("\n".join(known) + "\n", encoding="utf-8", newline="\n")
    Card("convolution").write(folder)


if __name__ == "__main__":
    work, data = corpora.folders(__doc__)
    torch.manual_seed(0)
    known, meanings, posts, plain = lessons(work, data)
    table = pl.concat([default.epoch(posts, plain, seed) for seed in range(EPOCHS)])
    model = Convolution(meanings)
    network.fit(model, encode(known, table["text"]), table, 2e-3, size=256)
    write(model, known, WEIGHTS_FOLDER / "fast")
