"""An int8 ONNX graph from a model's safetensors. It takes texts of one length, with no padding."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from treeshelf.providers.local.files import ARCHITECTURES
from treeshelf.providers.runtime import FUSED_DOMAIN, quantise

_MAX_POSITIONS = 512
_RELATIVE_BIAS = "encoder.relative_attention_bias.weight"


def build_graph(weights: Path, config: dict[str, Any], *, classify: bool) -> ModelProto:
    """Build a graph that gives each token's last hidden state or, to `classify`, the logits."""
    return _GraphBuilder(weights, config).model(classify)


class _GraphBuilder:
    """Each method adds nodes to the graph, and returns the name of their output."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        tensors = load_file(weights)
        words = "embeddings.word_embeddings.weight"
        prefix = next(name for name in tensors if name.endswith(words)).removesuffix(words)
        self.tensors = {_normalise_name(name, prefix): tensor for name, tensor in tensors.items()}
        self.names = ARCHITECTURES[config["model_type"]]
        self.layers = config.get("num_hidden_layers") or config["n_layers"]
        self.heads = config.get("num_attention_heads") or config["n_heads"]
        self.epsilon = config.get("layer_norm_eps", 1e-12)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self, classify: bool) -> ModelProto:
        length = self.op("Shape", "input_ids", start=1)
        states, bias = self.embeddings(length), self.relative_bias(length)
        for layer in range(self.layers):
            # A classifier reads the first token alone, so its last layer skips the others.
            first_only = classify and layer == self.layers - 1
            states = self.layer(self.names.layer.format(layer), states, bias, first_only)
        if classify:
            pooler, activation, classifier = self.names.head
            states = self.float_dense(
                self.op(activation, self.float_dense(states, pooler)), classifier
            )
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        output = helper.make_tensor_value_info(states, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "encoder", inputs, [output], self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def embeddings(self, length: str) -> str:
        table = self.tensors["embeddings.word_embeddings.weight"].astype(np.float16)
        words = self.op("Cast", self.op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        if (types := "embeddings.token_type_embeddings.weight") in self.tensors:
            words = self.op("Add", words, self.op("Gather", self.floats(types), "token_type_ids"))
        positions = self.floats("embeddings.position_embeddings.weight")
        used = self.take_first(positions[None, self.names.first_position :], length, axis=1)
        return self.add_and_norm(words, used, "embeddings.LayerNorm")

    def relative_bias(self, length: str) -> str:
        """MPNet's attention bias by distance: exact up to 8 tokens, logarithmic up to 128."""
        if _RELATIVE_BIAS not in self.tensors:
            return ""
        offsets = np.arange(_MAX_POSITIONS)[None] - np.arange(_MAX_POSITIONS)[:, None]
        distance = np.abs(offsets)
        far = 8 + (np.log2(np.maximum(distance, 8) / 8) * 2).astype(np.int32)
        buckets = 16 * (offsets > 0) + np.where(distance < 8, distance, np.minimum(far, 15))
        used = self.take_first(self.take_first(buckets.astype(np.int32), length, 0), length, 1)
        return self.op("Gather", self.floats(_RELATIVE_BIAS).T[None].copy(), used, axis=2)

    def layer(self, prefix: str, states: str, bias: str, first_only: bool) -> str:
        names = self.names
        key, value = (
            self.int8_dense(states, prefix + names.key),
            self.int8_dense(states, prefix + names.value),
        )
        if first_only:
            states = self.take_first(states, np.array([1]), axis=1)
            bias = bias and self.take_first(bias, np.array([1]), axis=2)
        inputs = (self.int8_dense(states, prefix + names.query), key, value, "", "", bias)
        attended = self.op("MultiHeadAttention", *inputs, domain=FUSED_DOMAIN, num_heads=self.heads)
        attended = self.int8_dense(attended, prefix + names.attention_output)
        states = self.add_and_norm(attended, states, prefix + names.attention_norm)
        hidden = self.op(
            "FastGelu", self.int8_dense(states, prefix + names.intermediate), domain=FUSED_DOMAIN
        )
        return self.add_and_norm(
            self.int8_dense(hidden, prefix + names.output), states, prefix + names.output_norm
        )

    def int8_dense(self, states: str, name: str) -> str:
        weight, scale = quantise(self.floats(f"{name}.weight").T)
        inputs = (states, weight, scale, "", self.floats(f"{name}.bias"))
        return self.op("DynamicQuantizeMatMul", *inputs, domain=FUSED_DOMAIN)

    def float_dense(self, states: str, name: str) -> str:
        product = self.op("MatMul", states, self.floats(f"{name}.weight").T)
        return self.op("Add", product, self.floats(f"{name}.bias"))

    def add_and_norm(self, states: str, residual: str, name: str) -> str:
        scale, shift = self.floats(f"{name}.weight"), self.floats(f"{name}.bias")
        summed = self.op("Add", states, residual)
        return self.op("LayerNormalization", summed, scale, shift, epsilon=self.epsilon)

    def take_first(self, values: str | NDArray[Any], count: str | NDArray[Any], axis: int) -> str:
        return self.op("Slice", values, np.array([0]), count, np.array([axis]))

    def floats(self, name: str) -> NDArray[np.float32]:
        return self.tensors[name].astype(np.float32)

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name


def _normalise_name(name: str, prefix: str) -> str:
    """Remove the task's prefix, and replace the names that the oldest checkpoints use."""
    return name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias")
