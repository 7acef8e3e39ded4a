"""Passes the lines that RapidOCR could not read to Tesseract, with a language for their script."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from treeshelf.document.blocks import OcrPage, Raster
from treeshelf.errors import ModelError
from treeshelf.imaging import GreyImage, resize
from treeshelf.providers.ocr import tesseract
from treeshelf.providers.ocr.legibility import MIN_CONFIDENCE
from treeshelf.providers.ocr.page import UNREAD, LineBox, RecognisedLine, UprightPage
from treeshelf.providers.ocr.tesseract import Tesseract, TesseractWord

# Each script under the name that Tesseract's detection gives it, with its letters and languages.
_SCRIPTS = {
    "Cyrillic": ("\u0400-\u052f", "rus ukr bul srp bel mkd kaz"),
    "Greek": ("\u0370-\u03ff\u1f00-\u1fff", "ell grc"),
    "Korean": ("\uac00-\ud7a3", "kor"),
    "Arabic": ("\u0600-\u06ff", "ara fas urd"),
    "Hebrew": ("\u05d0-\u05ea", "heb yid"),
    "Thai": ("\u0e00-\u0e7f", "tha"),
    "Devanagari": ("\u0900-\u097f", "hin mar nep"),
    "Latin": ("\u00c0-\u01b0\u1ea0-\u1ef9", "vie"),
    "Armenian": ("\u0530-\u058f", "hye"),
    "Bengali": ("\u0980-\u09ff", "ben"),
    "Ethiopic": ("\u1200-\u137f", "amh"),
    "Georgian": ("\u10a0-\u10ff", "kat"),
    "Gujarati": ("\u0a80-\u0aff", "guj"),
    "Gurmukhi": ("\u0a00-\u0a7f", "pan"),
    "Kannada": ("\u0c80-\u0cff", "kan"),
    "Khmer": ("\u1780-\u17ff", "khm"),
    "Lao": ("\u0e80-\u0eff", "lao"),
    "Malayalam": ("\u0d00-\u0d7f", "mal"),
    "Myanmar": ("\u1000-\u109f", "mya"),
    "Sinhala": ("\u0d80-\u0dff", "sin"),
    "Tamil": ("\u0b80-\u0bff", "tam"),
    "Telugu": ("\u0c00-\u0c7f", "tel"),
}

# A language reads its own script with more confidence than this, and any other with less.
_MIN_SCRIPT_CONFIDENCE = 0.75
_SURE_SCRIPT_CONFIDENCE = 0.88  # With this, no other script is tried. Thai gives 0.8 on any.
_MIN_SCRIPT_SHARE = 0.2  # of the characters in lines that were wholly unread
_LATIN_LEGIBILITY = 0.7  # An unread line that has more is in Latin letters, so in Vietnamese.
_MIN_LINE_CONFIDENCE = 0.65
_MIN_WORD_CONFIDENCE = 0.3
_MIN_LATIN_CONFIDENCE = 0.85  # English is tried on each word, and wins where the other is unsure.

_SAMPLE_LINES = 6
_LINES_PER_RUN = 200  # Tesseract takes no picture of more than 32,767 pixels a side.
_LINE_PIXELS, _LINE_PITCH, _MAX_LINE_WIDTH = 60, 84, 8_000


@dataclass(frozen=True, slots=True)
class _ScriptReader:
    script: str
    languages: tuple[str, ...]
    timeout: float

    def count_letters(self, text: str) -> int:
        return len(re.findall(f"[{_SCRIPTS[self.script][0]}]", text))

    def read_words(self, grey: GreyImage, lines: list[RecognisedLine]) -> list[list[TesseractWord]]:
        """Return the words of each line."""
        words: list[list[TesseractWord]] = [[] for _ in lines]
        for start in range(0, len(lines), _LINES_PER_RUN):
            stack = _stack_lines(grey, lines[start : start + _LINES_PER_RUN])
            for row in Tesseract(self.languages).read_rows(stack, self.timeout, "--psm", "6"):
                index = start + int(median(w.top + w.bottom for w in row) / 2 / _LINE_PITCH)
                if index < len(lines) and len(row) > len(words[index]):
                    words[index] = row
        return words

    def read_lines(self, grey: GreyImage, lines: list[RecognisedLine]) -> list[RecognisedLine]:
        """Return each line as Tesseract reads it, or as it was if Tesseract is unsure."""
        results = []
        for line, words in zip(lines, self.read_words(grey, lines), strict=True):
            checked = [w if self._is_read(w) else replace(w, text=UNREAD) for w in words]
            found = replace(tesseract.join_words(checked), box=line.box) if words else line
            results.append(found if found.confidence >= _MIN_LINE_CONFIDENCE else line)
        return results

    def _is_read(self, word: TesseractWord) -> bool:
        is_latin = re.search("[A-Za-z]", word.text) and not self.count_letters(word.text)
        return word.confidence >= (_MIN_LATIN_CONFIDENCE if is_latin else _MIN_WORD_CONFIDENCE)


def read_other_script(
    upright: UprightPage, lines: list[RecognisedLine], timeout: float
) -> OcrPage | None:
    """Return the page with its unread lines filled in, or None if no language reads them."""
    unread = [line for line in lines if UNREAD in line.text]
    read = [line for line in lines if UNREAD not in line.text and line.confidence >= MIN_CONFIDENCE]
    with suppress(ModelError):  # Nobody asked for Tesseract, so the lines just stay unread.
        reader = _choose_reader(upright.grey, unread, timeout)
        if not (reader or read):  # Nothing has shown which way up the page is.
            upright, (height, width) = upright.upside_down(), upright.grey.shape
            unread = [
                replace(line, box=replace(line.box, x=width - line.box.x, y=height - line.box.y))
                for line in unread
            ]
            reader = _choose_reader(upright.grey, unread, timeout)
        if reader:
            merged = [*read, *_read_lines(reader, upright.grey, unread)]
            merged.sort(key=lambda line: (line.box.y, line.box.x))
            method = "rapidocr+tesseract" if read else "tesseract"
            return upright.to_ocr_page(merged, method, MIN_CONFIDENCE)
    return None


def _read_lines(
    reader: _ScriptReader, grey: GreyImage, unread: list[RecognisedLine]
) -> list[RecognisedLine]:
    """Lines that keep a gap are read again without English, which may have taken those words."""
    found = reader.read_lines(grey, unread)
    gaps = [index for index, line in enumerate(found) if UNREAD in line.text]
    alone = replace(reader, languages=tuple(name for name in reader.languages if name != "eng"))
    for index, line in zip(gaps, alone.read_lines(grey, [found[i] for i in gaps]), strict=True):
        found[index] = max(found[index], line, key=lambda each: each.confidence)
    return found


def _choose_reader(
    grey: GreyImage, unread: list[RecognisedLine], timeout: float
) -> _ScriptReader | None:
    """Try the installed scripts on a few lines, since detection alone fails on so little print."""
    sample = sorted(unread, key=lambda line: (line.text != UNREAD, -line.box.length))
    del sample[_SAMPLE_LINES:]
    min_share = _MIN_SCRIPT_SHARE * fmean(line.text == UNREAD for line in sample)
    installed = tesseract.installed_languages()
    scripts = [name for name, (_, own) in _SCRIPTS.items() if installed.intersection(own.split())]
    if all(line.text == UNREAD for line in sample) and (
        median(line.legibility for line in sample) > _LATIN_LEGIBILITY
    ):
        scripts = [name for name in scripts if name == "Latin"]
    if len(scripts) > 2:
        with suppress(ModelError):
            detected = tesseract.detect_script(_stack_lines(grey, sample), timeout)
            scripts.sort(key=lambda name: name != detected.replace("Hangul", "Korean"))
    best, best_confidence = None, _MIN_SCRIPT_CONFIDENCE
    for script in scripts:
        languages = (name for name in (*_SCRIPTS[script][1].split(), "eng") if name in installed)
        reader = _ScriptReader(script, tuple(languages), timeout)
        words = [word for line in reader.read_words(grey, sample) for word in line]
        counts = [reader.count_letters(word.text) for word in words]
        if sum(counts) < max(3, min_share * sum(len(word.text) for word in words)):
            continue
        confidence = fmean([word.confidence for word in words], counts)
        if confidence > _SURE_SCRIPT_CONFIDENCE:
            return reader
        if confidence > best_confidence and script != "Thai":
            best, best_confidence = reader, confidence
    return best


def _stack_lines(grey: GreyImage, lines: list[RecognisedLine]) -> Raster:
    """Set the lines one below the other, at one size, so that Tesseract need not find them."""
    crops = [_crop_on_white(grey, line.box) for line in lines]
    margin = (_LINE_PITCH - _LINE_PIXELS) // 2
    height, width = _LINE_PITCH * len(crops), max(crop.shape[1] for crop in crops) + 2 * margin
    stack = np.full((height, width), 255, np.uint8)
    for top, crop in zip(range(margin, height, _LINE_PITCH), crops, strict=True):
        stack[top : top + _LINE_PIXELS, margin : margin + crop.shape[1]] = crop
    return Raster(stack.tobytes(), width, height, (width * 72 / 300, height * 72 / 300))


def _crop_on_white(grey: GreyImage, box: LineBox) -> GreyImage:
    # The detector's box may cut off accents and the last letter.
    crop = replace(box, length=box.length + 0.3 * box.height, height=1.1 * box.height).crop(grey)
    width = min(max(round(_LINE_PIXELS * crop.shape[1] / crop.shape[0]), 1), _MAX_LINE_WIDTH)
    scaled = resize(crop, width, _LINE_PIXELS)
    if np.median(scaled) < scaled.mean():  # The type is light on a dark ground.
        scaled = 255 - scaled
    return (scaled * (255 / max(float(np.median(scaled)), 1))).round().clip(0, 255).astype(np.uint8)
