"""Cores and accelerators. No GPU is at hand, so a provider that computes on the CPU plays one."""

import os
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.parser import parse_model
from support.serving import eventually

from treeshelf import Config, ModelError, Settings, config
from treeshelf.providers import accelerators
from treeshelf.providers.base import TitledText
from treeshelf.providers.local.models import LocalEmbedder
from treeshelf.services.diagnostics import CHECKS, check_models

# It is in the usual wheels, and leaves every operator of our graphs to the CPU.
STAND_IN = "Azure"
PASSAGES = [TitledText("Locks", "The gates are made of oak. " * count) for count in (1, 2, 3)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_every_core_is_used_up_to_a_containers_quota(monkeypatch, tmp_path, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(config, "_CGROUP", tmp_path)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert config.cores() == expected


def test_a_long_import_moves_to_the_device_and_back_when_it_fails(monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(accelerators, "_RUNS_BEFORE_TRIAL", len(PASSAGES))
    embedder = LocalEmbedder(Settings().embedding_model, STAND_IN.lower())
    query, on_cpu = embedder.embed_query("oak"), np.vstack(embedder.embed_passages(PASSAGES))

    eventually(lambda: "and is used" in caplog.text)
    moved = np.vstack(embedder.embed_passages(PASSAGES))

    distances = np.linalg.norm(moved - on_cpu, axis=1) / np.linalg.norm(on_cpu, axis=1)
    assert all(0 < distance < 0.15 for distance in distances)
    assert np.array_equal(embedder.embed_query("oak"), query)

    def run_out_of_memory(*_):
        raise MemoryError("no room")

    monkeypatch.setattr(embedder._encoder.session._device, "run", run_out_of_memory)
    assert np.array_equal(np.vstack(embedder.embed_passages(PASSAGES)), on_cpu)
    assert "(no room). The CPU takes over" in caplog.text


def test_a_device_that_is_slow_or_does_not_start_is_passed_over(monkeypatch):
    listed = ["CUDAExecutionProvider", "CoreMLExecutionProvider", "CPUExecutionProvider"]
    real_trial = accelerators._run_trial
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    monkeypatch.setattr(
        accelerators, "_run_trial", lambda *trial: real_trial(*trial) if "CUDA" in trial else 1.1
    )
    cuda, core_ml = LocalEmbedder(Settings().embedding_model, "auto").try_accelerators().split("; ")
    assert cuda.startswith("CUDA could not")
    assert core_ml == "CoreML runs at 1.10 times the speed of the CPU, so it is not used"


@pytest.mark.parametrize("factor", [1.05, np.nan])
def test_a_device_with_other_results_fails_its_trial(monkeypatch, tmp_path, factor):
    graph = tmp_path / "identity.onnx"
    header = '<ir_version: 9, opset_import: ["": 17]>'
    onnx.save(parse_model(f"{header} g (float[N] x) => (float[N] y) {{ y = Identity(x) }}"), graph)
    device = SimpleNamespace(run=lambda _, inputs: [inputs["x"] * factor])
    monkeypatch.setattr(accelerators, "_load", lambda *_: device)
    with pytest.raises(ModelError, match="CUDA gives other results than the CPU"):
        accelerators._measure_speedup(graph, "CUDA", [{"x": np.ones(3, np.float32)}] * 2)


@pytest.mark.parametrize(
    ("accelerator", "status", "detail"),
    [("cpu", "off", "Not in use"), ("abacus", "failed", "no provider 'abacus' here, only")],
)
def test_doctor_reports_the_accelerator(monkeypatch, accelerator, status, detail):
    for name in CHECKS.keys() - {"Accelerator"}:
        monkeypatch.delitem(CHECKS, name)
    (result,) = check_models(Settings(), Config(accelerator=accelerator))
    assert (result.status, detail in result.detail) == (status, True)
