"""The fast model's network."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.corpora import OUTPUTS

SPAN = 4  # a word and the three before it, enough for "don't feel very happy"


class Convolution(nn.Module):
    """Word vectors, one convolution, pooling and a hidden layer.

    While it trains, a word's vector is a projection of its fixed `meanings` plus a part of its own, so that
    rare words start from what the encoder knows of them.
    """

    def __init__(self, meanings: Tensor, width: int = 32, filters: int = 64):
        super().__init__()
        self.meanings = meanings
        self.project = nn.Sequential(nn.Linear(meanings.shape[1], 128), nn.GELU(), nn.Linear(128, width))
        self.own = nn.Embedding(len(meanings), width)
        nn.init.zeros_(self.own.weight)
        self.convolve = nn.Linear(SPAN * width, filters)
        self.hidden = nn.Linear(2 * filters + width, 96)
        self.head = nn.Linear(96, len(OUTPUTS))
        self.head.bias.data[:-1] = -1.8

    def vectors(self, ids: Tensor) -> Tensor:
        return self.project(self.meanings[ids]) + self.own(ids)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            ids = ids * (torch.rand(ids.shape) > 0.03)  # teaches it the unknown word
        distinct, inverse = ids.unique(return_inverse=True)
        x = F.embedding(inverse, self.vectors(distinct)) * mask[..., None]
        padded = F.pad(x, (0, 0, SPAN - 1, 0))
        spans = torch.cat([padded[:, i : i + ids.shape[1]] for i in range(SPAN)], 2)
        found = self.convolve(spans).relu() * mask[..., None]
        scale = mask.sum(1, keepdim=True).float().rsqrt()
        pooled = torch.cat([found.max(1).values, found.sum(1) * scale, x.sum(1) * scale], 1)
        return self.head(self.hidden(pooled).relu())
