"""Moves a busy network to a GPU or Core ML, if a trial shows it to be right and quicker there.

A provider that ONNX Runtime lists may still fail to load, crash, hang or round badly. So the trial
has a process of its own, and the CPU goes on with the work meanwhile.
"""

import faulthandler
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from treeshelf.config import cores
from treeshelf.errors import ModelError
from treeshelf.providers import runtime
from treeshelf.providers.base import Floats

Inputs = dict[str, NDArray[Any]]

log = logging.getLogger(__name__)

_SUFFIX = "ExecutionProvider"
_AUTOMATIC = ("CUDA", "MIGraphX", "Dml", "CoreML")
_OPTIONS = {"CoreML": {"ModelFormat": "MLProgram"}}  # The older format lacks most operators.
_RUNS_BEFORE_TRIAL = 500  # A search or a small import would end before a device had started.
_TRIAL_INPUTS = 16
_TRIAL_SECONDS = 120
_MAX_ERROR = 0.02  # relative; it allows for a device that computes in 16 bits
_MIN_SPEEDUP = 1.2
_MARK = "Trial: "


def _choose_providers(setting: str) -> list[str]:
    """Return the short names of the providers to try, for a value of `accelerator`."""
    installed = [name.removesuffix(_SUFFIX) for name in onnxruntime.get_available_providers()]
    wanted = setting.lower().removesuffix(_SUFFIX.lower())
    if wanted == "auto":
        return [name for name in _AUTOMATIC if name in installed]
    named = [name for name in installed if name.lower() == wanted]
    if not named:
        raise ModelError(
            f"ONNX Runtime has no provider {setting!r} here, only {', '.join(installed)}. "
            "Install a build that has it, or set `accelerator` to auto."
        )
    return [name for name in named if name != "CPU"]


class AcceleratedSession:
    """An int8 network that starts on the CPU. Any number of threads may run it."""

    def __init__(self, graph: Path, accelerator: str) -> None:
        self._graph, self._accelerator = graph, accelerator
        self._cpu = runtime.create_session(graph)
        self.input_names: list[str] = [each.name for each in self._cpu.get_inputs()]
        self._device: onnxruntime.InferenceSession | None = None
        self._device_lock = threading.Lock()  # DirectML allows one run at a time.
        self._recent: deque[Inputs] = deque(maxlen=_TRIAL_INPUTS)
        self._runs = count(1)

    def run(self, inputs: Inputs, *, bulk: bool) -> Floats:
        """Return the first output. Only `bulk` work moves, so a query never waits for a device."""
        if bulk and (device := self._device):
            try:
                with self._device_lock:
                    return _run(device, inputs)
            except Exception as error:  # Each provider has its own, as for a lack of memory.
                log.warning("The accelerator failed (%s). The CPU takes over.", error)
                self._device = None
        elif bulk:
            self._recent.append(inputs)
            if next(self._runs) == _RUNS_BEFORE_TRIAL:
                threading.Thread(target=self._accelerate_and_log, daemon=True).start()
        return _run(self._cpu, inputs)

    def accelerate(self) -> str:
        """Try each provider on the latest bulk inputs, keep the first that passes, and report.

        One that the user named need not be quicker, and raises `ModelError` if it fails.
        """
        is_named, findings = self._accelerator.lower() != "auto", []
        for provider in _choose_providers(self._accelerator):
            try:
                speedup = _run_trial(self._graph, provider, list(self._recent.copy()))
                finding = f"{provider} runs at {speedup:.2f} times the speed of the CPU"
                if is_named or speedup >= _MIN_SPEEDUP:
                    self._device = _load(runtime.to_float(self._graph), provider)
                    return f"{finding}, and is used"
            except ModelError as error:
                if is_named:
                    raise ModelError(f"{error}. Fix it, or set `accelerator` to auto.") from error
                finding = str(error)
            findings.append(f"{finding}, so it is not used")
        return "; ".join(findings)

    def _accelerate_and_log(self) -> None:
        try:
            if findings := self.accelerate():
                log.info("%s.", findings)
        except ModelError as error:
            log.warning("%s The CPU is used meanwhile.", error)


def _run(session: onnxruntime.InferenceSession, inputs: Inputs) -> Floats:
    output: Floats = session.run(None, inputs)[0]
    return output


def _load(graph: bytes, provider: str) -> onnxruntime.InferenceSession:
    try:
        if provider == "CUDA":
            onnxruntime.preload_dlls()  # It finds the libraries that pip installed.
        session = runtime.create_session(graph, provider + _SUFFIX, _OPTIONS.get(provider))
    except Exception as error:  # Each provider has its own.
        raise ModelError(f"{provider} could not load the model ({error})") from error
    if provider + _SUFFIX not in session.get_providers():
        raise ModelError(f"{provider} could not start without its device, driver or libraries")
    return session


def _run_trial(graph: Path, provider: str, samples: list[Inputs]) -> float:
    """Return the provider's speed as a multiple of that of all the cores."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((graph, provider, samples)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if done.returncode:
        raise ModelError(f"{provider} crashed or hung in its trial")
    # Drivers print too, before and after.
    outcome = done.stdout.rpartition(_MARK.encode())[2].splitlines()[0].decode(errors="replace")
    if outcome.startswith(provider):
        raise ModelError(outcome)
    return float(outcome)


def _measure_speedup(graph: Path, provider: str, samples: list[Inputs]) -> float:
    """The samples differ in length, so a provider that compiles for each length pays for it."""
    floats = runtime.to_float(graph)
    device, reference = _load(floats, provider), runtime.create_session(floats)
    seconds = _time_runs(device, samples, time.perf_counter)
    for inputs in samples:
        expected = _run(reference, inputs)
        difference = np.linalg.norm(_run(device, inputs) - expected)
        if not difference <= _MAX_ERROR * np.linalg.norm(expected):  # It may be NaN.
            raise ModelError(f"{provider} gives other results than the CPU")
    # The clock would count the time for which other work holds the cores.
    return _time_runs(runtime.create_session(graph), samples, time.thread_time) / cores() / seconds


def _time_runs(
    session: onnxruntime.InferenceSession, samples: list[Inputs], clock: Callable[[], float]
) -> float:
    _run(session, samples[0])  # The first run also sets the session up.
    started = clock()
    for inputs in samples[1:]:
        _run(session, inputs)
    return clock() - started


if __name__ == "__main__":
    faulthandler.dump_traceback_later(_TRIAL_SECONDS, exit=True)  # The parent may be gone by then.
    try:
        result = str(_measure_speedup(*pickle.load(sys.stdin.buffer)))
    except ModelError as failure:
        result = " ".join(str(failure).split())
    print(_MARK + result, flush=True)
