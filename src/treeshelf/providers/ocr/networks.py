"""RapidOCR's two networks: one finds lines, and one reads them. `hatch_build.py` installs them.

They are run directly, because RapidOCR's own pipeline gives no control over the page's angle, its
columns, or the width at which a line is read, and that width decides the time.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, helper, numpy_helper

from treeshelf.errors import ModelError
from treeshelf.imaging import GreyImage, Shapes, dilate, resize, smallest_rectangle
from treeshelf.providers import runtime
from treeshelf.providers.ocr.gutters import find_runs
from treeshelf.providers.ocr.legibility import MIN_LEGIBILITY, Letter, check_letters
from treeshelf.providers.ocr.page import LineBox, RecognisedWord

# These three are RapidOCR's own settings for this detector.
_MIN_PIXEL_SCORE = 0.3
_MIN_BOX_SCORE = 0.5
_UNCLIP_RATIO = 1.6
_DETECTOR_STEP = 32  # pixels; the detector's input is a multiple of it
_LINE_HEIGHT = 48  # pixels, fixed by the recogniser
_STEP = 8  # pixels along the line for each of its outputs
STEPS_PER_HEIGHT = _LINE_HEIGHT / _STEP
_WIDE_GAP = 0.5  # line heights
_LETTER_REACH = 0.6  # of the usual step between letters, to each side
_MIN_LINE_WIDTH = 64
_MAX_LINE_WIDTH = 6_000

_SAME_DIRECTION_DEGREES = 4
_MAX_SKEW_DEGREES = 20
_NEGLIGIBLE_DRIFT = 0.2  # in line heights, from one end of the longest line to the other
_SAMPLE_LINES = 5
_SAMPLE_LENGTH = 8  # in line heights: a few words
_CLEAR_LEAD = 8  # With this lead, in confident characters, no more lines are sampled.

_MIN_CHANNELS = 192  # Narrower layers gain less than the change of layout costs.
_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]
_GELU_STEPS = ["Div", "Erf", "Add", "Mul", "Mul"]


class Recognition(NamedTuple):
    text: str
    confidence: float  # the mean of its characters'
    min_confidence: float  # that of its least certain letter or figure
    checked_text: str  # with a mark in place of each word that was not truly read
    legibility: float  # the share of the ink that sure letters account for
    words: tuple[RecognisedWord, ...]


def find_lines(grey: GreyImage, long_side: int) -> list[LineBox]:
    """Find the boxes around the text, with the page scaled to `long_side` pixels.

    Each has an angle from -90 to 90 degrees, so its text may be upside down.
    """
    scale = long_side / max(grey.shape)
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    small = resize(grey, width, height)
    padding = ((0, -height % _DETECTOR_STEP), (0, -width % _DETECTOR_STEP))
    scores = _run("det", np.pad(small, padding, constant_values=np.median(small)))[0, 0]
    cores = Shapes(dilate(scores > _MIN_PIXEL_SCORE, 2, 2))
    boxes = []
    for outline, score in zip(cores.outlines(), cores.means(scores), strict=True):
        x, y, length, thickness, angle = smallest_rectangle(outline)
        if length < thickness:
            length, thickness, angle = thickness, length, angle + 90
        if thickness < 2 or score < _MIN_BOX_SCORE:
            continue
        # The network marks a line's core, which is grown back to the line.
        growth = _UNCLIP_RATIO * length * thickness / (length + thickness)
        sizes = (x, y, length + growth, thickness + growth)
        x, y, length, thickness = (size / scale for size in sizes)
        boxes.append(LineBox(x, y, length, thickness, (angle + 90) % 180 - 90))
    return boxes


def read_line(line: GreyImage, width_scale: float = 1) -> Recognition:
    """Read one line. `width_scale` narrows it first, which saves time in proportion."""
    width = round(width_scale * _LINE_HEIGHT * line.shape[1] / line.shape[0])
    width = min(max(width, 8), _MAX_LINE_WIDTH)
    scaled = resize(line, width, _LINE_HEIGHT)
    padding = ((0, 0), (0, max(_MIN_LINE_WIDTH - width, _STEP + -width % _STEP)))
    scores = _run("rec", np.pad(scaled, padding, constant_values=128))[0]
    best = scores.argmax(axis=1)
    # This is CTC decoding: repeats are merged, and class 0 is no character.
    steps = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    letters = [_alphabet()[index] for index in best[steps]]
    confidences = scores[steps, best[steps]]
    min_confidence = min(
        (c for c, letter in zip(confidences, letters, strict=True) if letter.isalnum()), default=1
    )
    # The network misses spaces that are much wider than usual, as after a heading's number.
    for gap in _find_wide_gaps(scaled, _WIDE_GAP * _LINE_HEIGHT * width_scale):
        after = int(np.searchsorted(steps, gap / _STEP - 0.5))
        if 0 < after < len(letters) and (letters[after - 1][-1] + letters[after]).isascii():
            letters[after - 1] += " "
    text = " ".join("".join(letters).split())
    confidence = float(confidences.mean()) if text else 0.0
    placed = list(map(Letter, letters, ((steps + 0.5) * _STEP).tolist(), confidences.tolist()))
    checked, legibility = check_letters(scaled, placed, width_scale)
    words = tuple(word for word in _place_words(placed, width) if word.text in checked)
    return Recognition(text, confidence, float(min_confidence), checked, legibility, words)


def _place_words(letters: list[Letter], width: int) -> Iterator[RecognisedWord]:
    """A letter is recognised near its middle. A word is as sure as its least certain letter."""
    steps = np.diff([letter.x for letter in letters])
    reach = _LETTER_REACH * float(np.median(steps)) if steps.size else width
    words: list[list[Letter]] = [[]]
    for letter in letters:
        if not letter.text.isspace():
            words[-1].append(letter)
        if letter.text[-1].isspace():
            words.append([])
    for word in filter(None, words):
        yield RecognisedWord(
            "".join(letter.text for letter in word).strip(),
            max(0, word[0].x - reach) / width,
            min(width, word[-1].x + reach) / width,
            min((letter.confidence for letter in word if letter.text[0].isalnum()), default=1),
        )


def _find_wide_gaps(line: GreyImage, min_width: float) -> list[float]:
    contrast = np.ptp(line[_LINE_HEIGHT // 6 : -_LINE_HEIGHT // 6], axis=0)
    return [
        (start + end) / 2 for start, end in find_runs(contrast < 0.3 * contrast.max(), min_width)
    ]


def _run(network: str, grey: GreyImage) -> NDArray[np.float32]:
    pixels = np.repeat((grey.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
    return np.asarray(_load_session(network).run(None, {"x": pixels})[0])


@cache
def _alphabet() -> list[str]:
    listed = _load_session("rec").get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


@cache
def _load_session(network: str) -> onnxruntime.InferenceSession:
    try:
        model = (files("treeshelf_ocr_models") / f"PP-OCRv6_{network}_small.onnx").read_bytes()
    except (ImportError, OSError) as error:
        raise ModelError(f"The OCR models are missing ({error}). Reinstall Treeshelf.") from error
    return runtime.create_session(_quantise_recogniser(model) if network == "rec" else model)


def find_text_angle(grey: GreyImage, boxes: list[LineBox]) -> float:
    """Return the degrees clockwise from left-to-right at which most of the text runs."""
    lines = [box for box in boxes if box.length > 2.5 * box.height]
    if not lines:
        return 0
    angles = np.array([line.angle for line in lines])
    lengths = np.array([line.length for line in lines])
    offsets = (angles - angles[:, None] + 90) % 180 - 90
    agree = np.abs(offsets) < _SAME_DIRECTION_DEGREES
    # Slanted labels on a chart must not outvote the page's own axes.
    on_axis = np.abs((angles + 45) % 90 - 45) < _MAX_SKEW_DEGREES
    main = (agree @ lengths * np.where(on_axis, 8, 1)).argmax()
    aligned = np.flatnonzero(agree[main])
    offset = np.quantile(
        offsets[main, aligned], 0.5, weights=lengths[aligned] ** 2, method="inverted_cdf"
    )
    angle = float(angles[main] + offset)
    longest = sorted(aligned, key=lambda index: -lengths[index])[:_SAMPLE_LINES]
    samples = [replace(lines[i], angle=angles[main] + offsets[main, i]) for i in longest]
    if _is_upside_down(grey, samples, bias=2 if abs(angle) < 45 else 0):
        angle += 180
    square = 90 * round(angle / 90)
    drift = np.radians(abs(angle - square)) * samples[0].length / samples[0].height
    return square % 360 if drift < _NEGLIGIBLE_DRIFT else angle


def _is_upside_down(grey: GreyImage, lines: list[LineBox], bias: float) -> bool:
    """Read a few words both ways up. `bias` favours the way that the page is displayed."""
    lead = bias
    for line in lines:
        words = replace(line, length=min(line.length, _SAMPLE_LENGTH * line.height))
        lead += _count_sure_chars(grey, words) - _count_sure_chars(grey, words.reversed())
        if abs(lead) > _CLEAR_LEAD:
            break
    return lead < 0


def _count_sure_chars(grey: GreyImage, box: LineBox) -> float:
    result = read_line(box.crop(grey))
    # Hebrew and Thai look more like Latin letters when they are upside down.
    weight = 1 if result.legibility > 1.2 * MIN_LEGIBILITY else 0.05
    return weight * len(result.text) * result.confidence**4


def _quantise_recogniser(original: bytes) -> bytes:
    """Move the widest layers, which take most of the time, to int8."""
    model = onnx.load_from_string(original)
    layers = _LayerQuantiser(model.graph)
    nodes = list(model.graph.node)
    for first, second in reversed(list(layers.find_mixers(nodes))):
        nodes[first : second + 2] = layers.quantise_mixer(
            *nodes[first : first + 2], *nodes[second:][:2]
        )
    last = max(index for index, node in enumerate(nodes) if node.op_type == "MatMul")
    nodes[last : last + 2] = [layers.quantise_classifier(*nodes[last : last + 2])]
    used = {name for node in nodes for name in node.input}
    graph = model.graph
    constants = [tensor for name, tensor in layers.constants.items() if name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, "", graph.input, graph.output, constants))
    model.opset_import.append(helper.make_opsetid(runtime.FUSED_DOMAIN, 1))
    return bytes(model.SerializeToString())


class _LayerQuantiser:
    def __init__(self, graph: GraphProto) -> None:
        self.constants = {tensor.name: tensor for tensor in graph.initializer}

    def find_mixers(self, nodes: list[NodeProto]) -> Iterator[tuple[int, int]]:
        """Find each two pointwise convolutions with biases that have a GELU between them."""
        convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
        for first, second in pairwise(convolutions):
            steps = [n.op_type for n in nodes[first + 1 : second + 2] if n.op_type != "Identity"]
            if steps == ["Add", *_GELU_STEPS, "Conv", "Add"] and all(
                self._is_wide(*nodes[at : at + 2]) for at in (first, second)
            ):
                yield first, second

    def quantise_mixer(
        self, widen: NodeProto, wide_bias: NodeProto, narrow: NodeProto, narrow_bias: NodeProto
    ) -> list[NodeProto]:
        """With the channels last, a pointwise convolution is a matrix product."""
        result = narrow_bias.output[0]
        transposed, wide, active, mixed = (f"{result}.{step}" for step in range(4))
        return [
            helper.make_node("Transpose", widen.input[:1], [transposed], perm=_CHANNELS_LAST),
            self._build_matmul(transposed, widen, wide_bias, wide),
            helper.make_node("Gelu", [wide], [active], domain=runtime.FUSED_DOMAIN),
            self._build_matmul(active, narrow, narrow_bias, mixed),
            helper.make_node("Transpose", [mixed], [result], perm=_CHANNELS_FIRST),
        ]

    def quantise_classifier(self, product: NodeProto, bias: NodeProto) -> NodeProto:
        """The last layer scores some 19,000 characters at each step."""
        return self._build_matmul(product.input[0], product, bias, bias.output[0])

    def _is_wide(self, convolution: NodeProto, bias: NodeProto) -> bool:
        weight = self.constants.get(convolution.input[1])
        if weight is None or len(convolution.input) > 2 or bias.input[-1] not in self.constants:
            return False
        return weight.dims[2:] == [1, 1] and bool(min(weight.dims[:2]) >= _MIN_CHANNELS)

    def _build_matmul(
        self, source: str, layer: NodeProto, bias: NodeProto, output: str
    ) -> NodeProto:
        weight = numpy_helper.to_array(self.constants[layer.input[1]])
        if layer.op_type == "Conv":
            weight = weight[:, :, 0, 0].T
        rounded, scale = runtime.quantise(weight)
        values: dict[str, NDArray[Any]] = {
            f"{output}.weight": rounded,
            f"{output}.scale": scale,
            f"{output}.bias": numpy_helper.to_array(self.constants[bias.input[-1]]).ravel(),
        }
        self.constants |= {name: numpy_helper.from_array(v, name) for name, v in values.items()}
        inputs = [source, f"{output}.weight", f"{output}.scale", "", f"{output}.bias"]
        return helper.make_node(
            "DynamicQuantizeMatMul", inputs, [output], domain=runtime.FUSED_DOMAIN
        )
