"""The files of a BERT-family or model2vec model, and their conversion to int8."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from treeshelf.providers import hub
from treeshelf.providers.hub import read_json

_SAFETENSORS = "model.safetensors"
_ONNX = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
_CONFIG_FILES = [
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
    "1_Pooling/config.json",
]

_GRAPH_VERSION = 2  # Raise it when the graphs change, so that cached ones are rebuilt.
_locating = threading.Lock()  # The static and the full embedder may want the same files at once.


@dataclass(frozen=True, slots=True)
class Architecture:
    """What a BERT-family architecture calls its weights."""

    layer: str = "encoder.layer.{}."
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    intermediate: str = "intermediate.dense"
    output: str = "output.dense"
    output_norm: str = "output.LayerNorm"
    head: tuple[str, str, str] = ("pooler.dense", "Tanh", "classifier")  # of a reranker
    first_position: int = 0


_BERT = Architecture()
_ROBERTA = replace(
    _BERT, head=("classifier.dense", "Tanh", "classifier.out_proj"), first_position=2
)

ARCHITECTURES = {
    "bert": _BERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "mpnet": replace(
        _ROBERTA,
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
    ),
    "distilbert": Architecture(
        layer="transformer.layer.{}.",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        intermediate="ffn.lin1",
        output="ffn.lin2",
        output_norm="output_layer_norm",
        head=("pre_classifier", "Relu", "classifier"),
    ),
}


def locate_encoder(name: str) -> Path:
    with _locating:
        return hub.locate_model(name, "the model setting", _is_complete, _choose_files)


def is_static(folder: Path) -> bool:
    """Whether it is a model2vec model, which is only a table of token vectors."""
    return bool(read_json(folder, "config.json").get("model_type") == "model2vec")


def find_weights(folder: Path) -> Path | None:
    return next(
        (folder / name for name in _weight_files(folder) if (folder / name).is_file()), None
    )


def load_int8_graph(folder: Path, weights: Path, *, classify: bool) -> Path:
    """Return the path of the model's int8 graph, which is built once and then cached."""
    if "quantized" in weights.name:
        return weights
    convert = partial(_convert, folder, weights, classify)
    return convert_once(weights, f"graph {_GRAPH_VERSION} {classify}", ".onnx", convert)


def convert_once(weights: Path, kind: str, suffix: str, write: Callable[[Path], None]) -> Path:
    """Return the path of a file that is made from the weights, and cached until they change."""
    stat = weights.stat()
    key = f"{kind} {weights.resolve()} {stat.st_size} {stat.st_mtime_ns}"
    target = hub.converted_path(key).with_suffix(suffix)
    if not target.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{secrets.token_hex(8)}.draft")
        try:
            write(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return target


def _convert(folder: Path, weights: Path, classify: bool, target: Path) -> None:
    if weights.suffix == ".onnx":
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(onnx.load(weights), target, per_channel=True, reduce_range=True)
    else:
        from treeshelf.providers.local.graph import build_graph

        model = build_graph(weights, hub.read_json(folder, "config.json"), classify=classify)
        target.write_bytes(model.SerializeToString())


def _weight_files(folder: Path) -> tuple[str, ...]:
    """List them, best first. Safetensors give the faster graph, if we know the architecture."""
    return (_SAFETENSORS, *_ONNX) if _can_build(folder) or is_static(folder) else _ONNX


def _can_build(folder: Path) -> bool:
    config = read_json(folder, "config.json")
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config.get("hidden_act", config.get("activation", "gelu")).startswith("gelu")
    )


def _is_complete(folder: Path) -> bool:
    has_tokenizer = (folder / "tokenizer.json").is_file() or (folder / "vocab.txt").is_file()
    return has_tokenizer and find_weights(folder) is not None


def _choose_files(folder: Path, available: set[str]) -> list[str]:
    """The weights are downloaded last, so a folder that has them is complete."""
    chosen = next((file for file in _weight_files(folder) if file in available), None)
    return [*_CONFIG_FILES, f"{chosen}_data", chosen] if chosen else _CONFIG_FILES
