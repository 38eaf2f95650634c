"""A lean BERT/RoBERTa encoder and its training loop, made for one CPU core with bfloat16."""

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F

from training.corpora import CORPORA, OUTPUTS

Ids = list[list[int]]


class Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], prefix: str, heads: int, epsilon: float):
        super().__init__()

        def linear(*names: str) -> nn.Linear:
            state = {p: torch.cat([weights[f"{prefix}{n}.{p}"] for n in names]) for p in ("weight", "bias")}
            module = nn.Linear(*reversed(state["weight"].shape), device="meta")
            module.load_state_dict(state, assign=True)
            return module

        self.heads = heads
        self.qkv = linear(*(f"attention.self.{part}" for part in ("query", "key", "value")))
        self.mix = linear("attention.output.dense")
        self.up = linear("intermediate.dense")
        self.down = linear("output.dense")
        self.norm1 = _norm(weights, f"{prefix}attention.output.LayerNorm", epsilon)
        self.norm2 = _norm(weights, f"{prefix}output.LayerNorm", epsilon)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        q, k, v = self.qkv(x).view(*x.shape[:2], 3, self.heads, -1).permute(2, 0, 3, 1, 4).float()
        with torch.autocast("cpu", enabled=False):
            attended = F.scaled_dot_product_attention(q, k, v, mask[:, None, None, :])
        x = self.norm1(x + self.mix(attended.transpose(1, 2).reshape(x.shape)))
        return self.norm2(x + self.down(F.gelu(self.up(x))))


def _norm(weights: dict[str, Tensor], name: str, epsilon: float) -> nn.LayerNorm:
    module = nn.LayerNorm(len(weights[f"{name}.bias"]), epsilon)
    module.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return module


class Encoder(nn.Module):
    """A pretrained encoder with frozen embeddings, mean pooling, and a logit for each of OUTPUTS."""

    def __init__(self, name: str):
        super().__init__()
        config = json.loads(Path(hf_hub_download(name, "config.json")).read_text(encoding="utf-8"))
        stored = load_file(hf_hub_download(name, "model.safetensors"))
        weights = {key.removeprefix("roberta."): value for key, value in stored.items()}
        first = 2 if config["model_type"] == "roberta" else 0
        self.words = weights["embeddings.word_embeddings.weight"]
        self.places = weights["embeddings.position_embeddings.weight"][first:]
        self.places += weights["embeddings.token_type_embeddings.weight"][0]
        epsilon = config["layer_norm_eps"]
        self.norm = _norm(weights, "embeddings.LayerNorm", epsilon)
        self.layers = nn.ModuleList(
            Layer(weights, f"encoder.layer.{i}.", config["num_attention_heads"], epsilon)
            for i in range(config["num_hidden_layers"])
        )
        self.head = nn.Linear(config["hidden_size"], len(OUTPUTS))
        self.head.bias.data[:-1] = -1.8

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.norm(self.words[ids] + self.places[: ids.shape[1]])
        with torch.autocast("cpu", torch.bfloat16):
            for layer in self.layers:
                x = layer(x, mask)
        return self.head((x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def pretrained_tokenizer(name: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer


def encode(tokenizer: Tokenizer, texts: Iterable[str], longest: int) -> Ids:
    """At most `longest` tokens of each text, between the marks for its start and its end."""
    found = (list(encoding.ids) for encoding in tokenizer.compile().encode_batch(list(texts)))
    return [[*ids[:-1][: longest + 1], ids[-1]] for ids in found]


def _padded(ids: Ids, rows: np.ndarray) -> tuple[Tensor, Tensor]:
    padded = np.full((len(rows), max(len(ids[row]) for row in rows)), -1)
    for line, row in zip(padded, rows, strict=True):
        line[: len(ids[row])] = ids[row]
    return torch.from_numpy(padded.clip(0)), torch.from_numpy(padded >= 0)


def _batches(ids: Ids, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Rows of like length go together, which saves padding."""
    lengths = np.array([len(row) for row in ids])
    order = np.lexsort((rng.random(len(ids)), lengths))
    for start in rng.permutation(np.arange(0, len(ids), size)):
        yield order[start : start + size]


def fit(
    model: nn.Module,
    ids: Ids,
    frame: pl.DataFrame,
    rate: float,
    size: int = 32,
    final: float = 0.0,
) -> None:
    """One pass over a table from `corpora.table`. The rate warms up, then falls to `final` of itself."""
    targets = frame.select(OUTPUTS).cast(pl.Float32).to_torch()
    weights = (~targets.isnan()).float()
    weights[:, -1] *= 6 * frame["polarity_weight"].cast(pl.Float32).to_torch()
    targets = targets.nan_to_num()
    corpus = frame["corpus"].cast(pl.Int64).to_torch()
    # Raters differ in how readily they give each label. These offsets take that up, and are then dropped.
    offsets = nn.Parameter(torch.zeros(len(CORPORA), len(OUTPUTS)))
    has_offset = (torch.arange(len(CORPORA)) >= CORPORA.index("brighter_eng"))[:, None]
    trained = [p for p in model.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(
        [{"params": trained, "lr": rate}, {"params": [offsets], "lr": 3e-3}], betas=(0.9, 0.98), fused=True
    )
    steps = -(-len(ids) // size)
    warm = min(60, steps // 10 + 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm, 1 - (1 - final) * step / steps)
    )
    model.train()
    started, average = time.process_time(), 0.0
    for step, rows in enumerate(_batches(ids, size, np.random.default_rng(len(ids))), 1):
        logits = model(*_padded(ids, rows)) + (offsets * has_offset)[corpus[rows]]
        emotions = F.binary_cross_entropy_with_logits(logits[:, :-1], targets[rows, :-1], reduction="none")
        polarity = (logits[:, -1:].tanh() - targets[rows, -1:]) ** 2
        loss = (torch.cat([emotions, polarity], 1) * weights[rows]).sum() / size
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(trained, 5.0, foreach=True)
        optimiser.step()
        schedule.step()
        average += (loss.item() - average) / min(step, 100)
        if step in (20, steps) or step % (steps // 10 + 1) == 0:
            print(f"{step}/{steps} loss {average:.3f}, {time.process_time() - started:.0f} CPU s", flush=True)


@torch.no_grad()
def predict(model: nn.Module, ids: Ids) -> np.ndarray:
    """Emotion probabilities and polarity, (n, 7)."""
    model.eval()
    logits = torch.empty(len(ids), len(OUTPUTS))
    # The outer context keeps the bfloat16 copies of the weights from one batch to the next.
    with torch.autocast("cpu", enabled=False):
        for rows in _batches(ids, 48, np.random.default_rng(0)):
            logits[rows] = model(*_padded(ids, rows))
    return torch.cat([logits[:, :-1].sigmoid(), logits[:, -1:].tanh()], 1).numpy()
