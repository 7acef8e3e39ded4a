"""Measures a line's type from its ink. Engines' own boxes vary too much to tell headings by."""

import unicodedata

import cv2
import numpy as np
from numpy.typing import NDArray

# Heights as shares of the type size, typical of text faces.
TALL_HEIGHT = 0.7
SMALL_HEIGHT = 0.47
IDEOGRAPH_HEIGHT = 0.85
TALL_LETTERS = frozenset("bdfhklß")
SAME_SIZE = 0.09  # sizes this close to a commoner one differ only by noise


def measure_type(line: NDArray[np.uint8], text: str) -> tuple[float, float]:
    """The type size and the baseline's distance from the top, in pixels."""
    height = line.shape[0]
    ink = _own_ink(line)
    if ink.shape[1] > 8 * height:
        ink = ink[:, height:]  # a drop capital or a bullet is not of the line's size
    ink = ink[:, ink.any(axis=0)]
    letters = [char for char in text if char.isalnum()]
    if not letters or not ink.size:
        return 0.7 * height, 0.7 * height
    tops, bottoms = ink.argmax(axis=0), height - ink[::-1].argmax(axis=0)
    if sum(unicodedata.east_asian_width(char) == "W" for char in letters) > len(letters) / 2:
        bottom = float(np.quantile(bottoms, 0.8))
        return max(1, bottom - float(np.quantile(tops, 0.1))) / IDEOGRAPH_HEIGHT, bottom
    baseline = float(np.quantile(bottoms, 0.6))
    tall = sum(char in TALL_LETTERS or not char.islower() for char in letters) / len(letters)
    # About a third of a tall letter's width reaches its full height.
    top = float(np.quantile(tops, 0.15 * tall if tall else 0.4))
    return max(1, baseline - top) / (TALL_HEIGHT if tall else SMALL_HEIGHT), baseline


def steady_sizes(sizes: list[float], weights: list[int]) -> list[float]:
    """Gives lines of nearly the same size exactly the same size, commonest size first."""
    logs, steady = np.log(sizes), np.array(sizes)
    left = np.array(weights, float)
    while left.any():
        distances = np.abs(logs[:, None] - logs)
        support = (left > 0) * (np.clip(1 - distances / SAME_SIZE, 0, 1) @ left)
        centre = support.argmax()
        group = (left > 0) & (distances[centre] <= SAME_SIZE)
        steady[group] = np.average(steady[group], weights=left[group])
        left[group] = 0
    return [float(size) for size in steady]


def _own_ink(line: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The shapes that cross the line's middle: no dots, underlines or ends of other lines."""
    _, ink = cv2.threshold(line, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    if ink[[0, -1]].mean() > 0.6:  # light type on a dark ground
        ink = 1 - ink
    count, labels = cv2.connectedComponents(ink)
    height = line.shape[0]
    own = np.zeros(count, bool)
    own[np.asarray(labels[int(0.35 * height) : int(0.65 * height) + 1], np.intp)] = True
    own[0] = False
    return own[np.asarray(labels, np.intp)]
