"""RapidOCR's side of ocr.py, run in the peers' environment. It reads grey pages from its input."""

import json
import sys
import time

import cv2
from PIL import Image
from rapidocr import RapidOCR


def main() -> None:
    cv2.setNumThreads(1)
    one_thread = {"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}
    engine = RapidOCR(params=one_thread)
    while size := sys.stdin.buffer.readline():
        width, height = map(int, size.split())
        image = Image.frombytes("L", (width, height), sys.stdin.buffer.read(width * height))
        started = time.process_time()
        text = " ".join(engine(image).txts or ())
        print(json.dumps([text, time.process_time() - started]), flush=True)


if __name__ == "__main__":
    main()
