"""Trained networks as ONNX graphs, written node by node so that they use ONNX Runtime's fused kernels."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from training.convolution import SPAN, Convolution
from training.network import Encoder

FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "SkipLayerNormalization", "FastGelu"}


class Graph:
    """Arguments are the names of earlier results, or constants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *arguments: Any, outputs: int = 1, **attributes: Any) -> Any:
        inputs = [self._name(argument) for argument in arguments]
        names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        domain = "com.microsoft" if operator in FUSED else ""
        self.nodes.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names if outputs > 1 else names[0]

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def lookup(self, table: Tensor) -> str:
        """The rows for `ids`, stored as int8 with a scale each."""
        scales = table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
        rows = self("Gather", (table / scales).round().to(torch.int8), "ids")
        return self("Mul", self("Cast", rows, to=TensorProto.FLOAT), self("Gather", scales, "ids"))

    def dense(self, x: str, layer: nn.Linear) -> str:
        return self("Add", self("MatMul", x, layer.weight.T), layer.bias)

    def quantised(self, x: str, layer: nn.Linear) -> str:
        """Seven bits a weight, since eight overflow on x86 processors that lack VNNI."""
        scales = layer.weight.abs().amax(1) / 63
        weights = (layer.weight.T / scales).round().to(torch.int8)
        return self("DynamicQuantizeMatMul", x, weights, scales, "", layer.bias)

    def save(self, path: Path, logits: str, *more: str) -> None:
        emotions, polarity = self("Split", logits, [6, 1], axis=1, outputs=2)
        scores = self("Concat", self("Sigmoid", emotions), self("Tanh", polarity), *more, axis=1)
        graph = helper.make_graph(
            self.nodes,
            "emotions",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])],
            [helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["texts", "scores"])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def encoder(model: Encoder, path: Path, longest: int) -> None:
    g = Graph()
    places = g("Slice", model.places[:longest], [0], g("Shape", "ids", start=1))
    x = g("Add", g.lookup(model.words), places)
    x = g("LayerNormalization", x, model.norm.weight, model.norm.bias, epsilon=model.norm.eps)

    def add_norm(x: str, y: str, norm: nn.LayerNorm) -> str:
        return g("SkipLayerNormalization", x, y, norm.weight, norm.bias, epsilon=norm.eps)

    for layer in model.layers:
        parts = g("Split", g.quantised(x, layer.qkv), axis=2, outputs=3)
        x = add_norm(
            x, g.quantised(g("MultiHeadAttention", *parts, num_heads=layer.heads), layer.mix), layer.norm1
        )
        x = add_norm(x, g.quantised(g("FastGelu", g.quantised(x, layer.up)), layer.down), layer.norm2)
    pooled = g("ReduceMean", x, axes=[1], keepdims=0)
    g.save(path, g.dense(pooled, model.head), pooled)


def convolution(model: Convolution, path: Path) -> None:
    g = Graph()
    x = g.lookup(model.vectors(torch.arange(len(model.meanings))))
    padded = g("Pad", x, [0, SPAN - 1, 0, 0, 0, 0])
    shifted = [g("Slice", padded, [i], [i - SPAN + 1], [1]) for i in range(SPAN - 1)]
    found = g("Relu", g.dense(g("Concat", *shifted, x, axis=2), model.convolve))
    root = g("Sqrt", g("Cast", g("Shape", "ids", start=1), to=TensorProto.FLOAT))
    sums = [g("Div", g("ReduceSum", part, [1], keepdims=0), root) for part in (found, x)]
    pooled = g("Concat", g("ReduceMax", found, axes=[1], keepdims=0), *sums, axis=1)
    g.save(path, g.dense(g("Relu", g.dense(pooled, model.hidden)), model.head))
