"""OCR speed and word accuracy beside RapidOCR's defaults, on simulated scans, on one thread.

Pages of digital PDFs are printed to pixels, tilted, blurred, speckled and saved as JPEG. Their
own text is the truth.
"""

import argparse
import io
import json
import re
import subprocess
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import pymupdf
from peers import PYTHON
from PIL import Image, ImageFilter

from treeshelf.document.blocks import Raster
from treeshelf.formats.pdf.renderer import page_raster
from treeshelf.formats.request import ReadRequest
from treeshelf.providers.ocr import read_page

SCAN_DPI = 200
MIN_WORDS = 150


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower()))


def word_f1(truth: str, text: str) -> float:
    wanted, found = words(truth), words(text)
    return 2 * (wanted & found).total() / (wanted.total() + found.total())


def simulated_scans(folder: Path) -> Iterator[tuple[str, Raster, str]]:
    """From each PDF in a Latin script, the first page of prose after the middle."""
    random = np.random.default_rng(0)
    for path in sorted(folder.rglob("*.pdf")):
        with pymupdf.open(path) as document:
            for page in document.pages(len(document) // 2):
                text = page.get_text()
                prose = re.findall(r"[A-Za-z]{2,}", text)
                if (
                    len(prose) >= max(MIN_WORDS, 0.8 * words(text).total())
                    and not page.get_images()
                ):
                    yield path.name, _scan(page, random), text
                    break


def _scan(page: pymupdf.Page, random: np.random.Generator) -> Raster:
    image = page.get_pixmap(dpi=SCAN_DPI, colorspace=pymupdf.csGRAY).pil_image()
    image = image.rotate(random.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=255)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6)))
    noisy = (0.9 * pixels + 10 + random.normal(0, 8, pixels.shape)).clip(0, 255).astype(np.uint8)
    jpeg = io.BytesIO()
    Image.fromarray(noisy).save(jpeg, "JPEG", quality=60, dpi=(SCAN_DPI, SCAN_DPI))
    with TemporaryDirectory() as folder:
        path = Path(folder, "scan.jpg")
        path.write_bytes(jpeg.getvalue())
        return page_raster(ReadRequest(path, path.name), 1)


def read_with_treeshelf(raster: Raster) -> tuple[str, float]:
    started = time.process_time()
    lines = read_page(raster, engine="rapidocr").lines
    return " ".join(line.text for line in lines), time.process_time() - started


def read_with_peer(peer: subprocess.Popen[bytes], raster: Raster) -> tuple[str, float]:
    assert peer.stdin
    assert peer.stdout
    peer.stdin.write(f"{raster.width} {raster.height}\n".encode() + raster.pixels)
    peer.stdin.flush()
    text, seconds = json.loads(peer.stdout.readline())
    return text, seconds


def main(folder: Path, pages: int | None = None, peers: Path = PYTHON) -> None:
    scans = list(simulated_scans(folder))[:pages]
    command, pipe = [peers, Path(__file__).with_name("ocr_peer.py")], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as peer:
        readers: dict[str, Callable[[Raster], tuple[str, float]]] = {
            "RapidOCR's defaults": partial(read_with_peer, peer),
            "Treeshelf": read_with_treeshelf,
        }
        seconds = dict.fromkeys(readers, 0.0)
        scores: dict[str, list[float]] = {name: [] for name in readers}
        for read in readers.values():
            read(scans[0][1])  # loads the models
        for _, raster, truth in scans:
            for name, read in readers.items():
                text, taken = read(raster)
                seconds[name] += taken
                scores[name].append(word_f1(truth, text))
    for name in readers:
        print(f"{name}: {seconds[name] / len(scans):.2f} s a page, F1 {fmean(scores[name]):.4f}")
    theirs, ours = readers
    print(
        f"OCR: {seconds[theirs] / seconds[ours]:.2f} times as fast, word F1 "
        f"{fmean(scores[ours]) - fmean(scores[theirs]):+.4f}, on {len(scans)} pages"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of digital PDFs")
    parser.add_argument("--pages", type=int, help="at most this many")
    parser.add_argument("--peers", type=Path, default=PYTHON, help="a Python with RapidOCR")
    main(**vars(parser.parse_args()))
