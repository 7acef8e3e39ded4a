"""ONNX Runtime sessions, and the int8 weights that make them fast."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

FUSED_DOMAIN = "com.microsoft"  # holds the runtime's fused operators
_CPU = "CPUExecutionProvider"
_MAX_WEIGHT = 63  # With all eight bits, sums overflow on processors that have only AVX2.

# The environment variable comes too late for a program that loaded the runtime before Treeshelf.
onnxruntime.disable_telemetry_events()


def create_session(
    model: Path | bytes, provider: str = _CPU, settings: dict[str, str] | None = None
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Several texts or pages run in parallel instead.
    options.enable_mem_pattern = False  # It would keep a plan for every size of input.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model, options, [provider], [settings or {}], enable_fallback=False
    )


def quantise(weight: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return a matrix in int8 and the scale of each column, for `DynamicQuantizeMatMul`."""
    scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _MAX_WEIGHT
    return np.round(weight / scale).astype(np.int8), scale


def to_float(graph: Path) -> bytes:
    """Return the graph with float products in place of the int8 ones, which only the CPU has."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(graph)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type != "DynamicQuantizeMatMul" or len(node.input) < 5 or node.input[3]:
            nodes.append(node)
            continue
        source, weight, scale, _, bias = node.input
        values = numpy_helper.to_array(constants[weight]) * numpy_helper.to_array(constants[scale])
        constants[weight].CopyFrom(numpy_helper.from_array(values, weight))
        nodes.append(helper.make_node("MatMul", [source, weight], [product := f"{weight}.product"]))
        nodes.append(helper.make_node("Add", [product, bias], node.output))
    inputs, outputs = model.graph.input, model.graph.output
    model.graph.CopyFrom(helper.make_graph(nodes, "float", inputs, outputs, [*constants.values()]))
    return bytes(model.SerializeToString())
