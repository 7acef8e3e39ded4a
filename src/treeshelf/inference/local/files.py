"""Finding a model's files: in a folder, in the download cache, or on Hugging Face."""

import json
import sys
from pathlib import Path
from typing import Any

from treeshelf.core.errors import ModelError
from treeshelf.inference.local.architectures import ARCHITECTURES

_SAFETENSORS = "model.safetensors"
_ONNX = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
_DESCRIPTIONS = [
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
    "1_Pooling/config.json",
]


def locate(name: str) -> Path:
    """The model's folder. The network is used only if the model was never downloaded."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if folder.is_absolute() or name.startswith("."):
        raise ModelError(f"The model folder {name} does not exist. Check the model setting.")
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        return _download(name)
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the OS's
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise ModelError(
            f"The model {name} could not be downloaded ({cause}). Check its name and the "
            "connection to huggingface.co, or set the model to a folder that holds it."
        ) from error


def read_json(folder: Path, name: str) -> Any:
    """An empty object if the model has no such file."""
    file = folder / name
    return json.loads(file.read_bytes()) if file.is_file() else {}


def weights(folder: Path) -> Path | None:
    """Safetensors make the faster graph, where the architecture is one that we can build."""
    names = (_SAFETENSORS, *_ONNX) if _can_build(folder) else _ONNX
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _can_build(folder: Path) -> bool:
    config = read_json(folder, "config.json")
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config.get("hidden_act", config.get("activation", "gelu")).startswith("gelu")
    )


def _is_complete(folder: Path) -> bool:
    has_tokenizer = (folder / "tokenizer.json").is_file() or (folder / "vocab.txt").is_file()
    return has_tokenizer and weights(folder) is not None


def _download(name: str) -> Path:
    """The weights come last, so a folder that has them is complete."""
    from huggingface_hub import HfApi, hf_hub_download

    offered = set(HfApi().list_repo_files(name))
    print(f"Downloading the model {name}. This happens once.", file=sys.stderr)
    folder = Path(hf_hub_download(name, "config.json")).parent
    for file in offered.intersection(_DESCRIPTIONS):
        hf_hub_download(name, file)
    choices = (_SAFETENSORS, *_ONNX) if _can_build(folder) else _ONNX
    if chosen := next((file for file in choices if file in offered), None):
        for file in (f"{chosen}_data", chosen):
            if file in offered:
                hf_hub_download(name, file)
    return folder
