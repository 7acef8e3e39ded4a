"""Reads the text on a page's pixels."""

from treeshelf.inference.ocr.engine import OcrEngine
from treeshelf.inference.ocr.reading import ENGINE_NAMES, check_engine, read_page

__all__ = ["ENGINE_NAMES", "OcrEngine", "check_engine", "read_page"]
