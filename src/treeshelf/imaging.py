"""Operations on grey images and masks. They are written here because OpenCV weighs 180 MB."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

GreyImage = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]
Points = NDArray[np.float64]

_LINEAR = Image.Resampling.BILINEAR
_NEIGHBOURHOOD_RADIUS = 12  # pixels
_BACKGROUND_STEP, _BACKGROUND_WINDOW = 8, 11  # pixels between samples, and samples along a side
_SHADE_STEP = 4  # grey levels


def resize(grey: GreyImage, width: int, height: int) -> GreyImage:
    """Shrink by averaging over areas, or else interpolate. Pillow's `resize` costs OCR letters."""
    if height > grey.shape[0] or width > grey.shape[1]:
        image, whole = Image.fromarray(grey), (0, 0, grey.shape[1], grey.shape[0])
        return np.asarray(image.transform((width, height), Image.Transform.EXTENT, whole, _LINEAR))
    return _shrink_rows(_shrink_rows(grey, height).T.copy(), width).round().astype(np.uint8).T


def _shrink_rows(values: NDArray[Any], count: int) -> NDArray[np.float32]:
    """Return `count` rows, each the mean of an equal share of the rows."""
    edges = np.linspace(0, len(values), count + 1)
    firsts = edges[:-1].astype(int)
    means = np.zeros((count, values.shape[1]), np.float32)
    for step in range(math.ceil(edges[1]) + 1):
        rows = firsts + step
        shares = (np.minimum(rows + 1, edges[1:]) - np.maximum(rows, edges[:-1])).clip(0) / edges[1]
        means += shares.astype(np.float32)[:, None] * values.take(rows, axis=0, mode="clip")
    return means


def rotation(degrees: float) -> Points:
    """Return the matrix that turns a point (x, y) clockwise about the origin."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([(cos, -sin), (sin, cos)])


def cut_out(
    grey: GreyImage, corner: Points, degrees: float, size: tuple[int, int], fill: int | None = None
) -> GreyImage:
    """Return a rectangle that is turned clockwise about its top left corner, made level.

    What lies outside the image is given the shade `fill`, or else that of the nearest edge.
    """
    turn = rotation(degrees)
    if fill is None:
        corners = corner + np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * size @ turn.T
        first, last = corners.min(axis=0).astype(int) - 2, corners.max(axis=0).astype(int) + 3
        columns, rows = map(np.arange, first, last)
        grey = grey.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
        corner = corner - first
    # Pillow counts from a pixel's corner, and `corner` from its centre.
    matrix = np.column_stack([turn, corner + 0.5 - turn @ (0.5, 0.5)]).ravel()
    is_exact = np.allclose(matrix, matrix.round())
    method = Image.Resampling.NEAREST if is_exact else _LINEAR
    image = Image.fromarray(grey)
    return np.asarray(
        image.transform(size, Image.Transform.AFFINE, matrix.tolist(), method, fillcolor=fill)
    )


def estimate_background(grey: GreyImage) -> GreyImage:
    """Return the median shade around each pixel, which keeps shadows and panels but no print."""
    samples, window = grey[::_BACKGROUND_STEP, ::_BACKGROUND_STEP], _BACKGROUND_WINDOW
    height, width = samples.shape
    # Counting the samples above each shade is many times as fast as sorting each window.
    shades = np.arange(_SHADE_STEP // 2, 256 - _SHADE_STEP, _SHADE_STEP, dtype=np.uint8)
    above = (np.pad(samples, window // 2, "edge") > shades[:, None, None]).view(np.uint8)
    in_column = np.asarray(sum(above[:, top : top + height] for top in range(window)))
    in_window = np.asarray(sum(in_column[:, :, left : left + width] for left in range(window)))
    median = _SHADE_STEP * (in_window > window**2 // 2).sum(axis=0, dtype=np.uint8)
    return np.asarray(Image.fromarray(median).resize(grey.shape[::-1], _LINEAR))


def darker_than_surroundings(grey: GreyImage, contrast: int) -> Mask:
    mean = np.asarray(Image.fromarray(grey).filter(ImageFilter.BoxBlur(_NEIGHBOURHOOD_RADIUS)))
    is_darker: Mask = np.maximum(mean, grey) - grey >= contrast
    return is_darker


def find_line_ink(line: GreyImage) -> Mask:
    """Tell a line's type from its ground by Otsu's method. The type may be the lighter."""
    counts = np.array(Image.fromarray(line).histogram(), float)
    darker, moment = counts.cumsum(), (counts * np.arange(256)).cumsum()
    pairs = np.maximum(darker * (darker[-1] - darker), 1)
    ink: Mask = line <= int(((moment[-1] * darker - moment * darker[-1]) ** 2 / pairs).argmax())
    return ~ink if ink[[0, -1]].mean() > 0.6 else ink


def open_mask(mask: Mask, height: int, width: int) -> Mask:
    """Keep the parts in which a rectangle of this size fits. An even side moves them by a pixel."""
    return dilate(~dilate(~mask, height, width), height, width)


def dilate(mask: Mask, height: int, width: int) -> Mask:
    """Grow each pixel to a rectangle. Each step doubles it, so a long one costs little more."""
    size = height, width
    mask = np.pad(mask, [(length // 2, (length - 1) // 2) for length in size])
    for length in size:
        covered = 1
        while step := min(covered, length - covered):
            mask, covered = mask[step:] | mask[:-step], covered + step
        mask = mask.T
    return mask


class Shapes:
    """A mask's connected components. Pixels that meet at a corner are connected.

    Each array has an item for each shape. The work is done on runs of set pixels in a row.
    """

    def __init__(self, mask: Mask) -> None:
        self._size = mask.shape
        # A run is a range of places in the flattened mask, with a blank after each row.
        self._stride = stride = mask.shape[1] + 1
        flat = np.zeros(len(mask) * stride + 1, bool)
        flat[1:].reshape(-1, stride)[:, :-1] = mask
        self._edges = np.flatnonzero(flat[1:] != flat[:-1])
        starts, ends = self._edges[::2], self._edges[1::2]
        self._rows, self._lefts = np.divmod(starts, stride)
        self._rights = self._lefts + ends - starts
        roots = _connect_runs(starts, ends, stride)
        is_root = roots == np.arange(len(roots))
        self._labels = (is_root.cumsum() - 1)[roots]
        self.top: Numbers = self._rows[is_root]
        self.left = self._reduce(np.minimum, self._lefts, stride)
        self.width: Numbers = self._reduce(np.maximum, self._rights) - self.left
        self.height: Numbers = self._reduce(np.maximum, self._rows) + 1 - self.top
        self.area = self._reduce(np.add, ends - starts)

    def mask(self, is_kept: Mask) -> Mask:
        """Return the pixels of some of the shapes."""
        values = np.zeros(len(self._edges) + 1, bool)
        values[1::2] = is_kept[self._labels]
        lengths = np.diff(self._edges, prepend=0, append=self._size[0] * self._stride)
        return values.repeat(lengths).reshape(-1, self._stride)[:, :-1]

    def containing(self, parts: "Shapes") -> Numbers:
        """Return the shape that holds each of `parts`, whose mask must lie within this one's."""
        holders = np.zeros_like(parts.area)
        runs = np.searchsorted(self._edges[::2], parts._edges[::2], "right") - 1
        holders[parts._labels] = self._labels[runs]
        return holders

    def means(self, values: NDArray[np.float32]) -> Points:
        """Return the mean within each shape of an image of the mask's size."""
        sums = np.add.reduceat(np.pad(values, ((0, 0), (0, 1))).ravel(), self._edges)[::2]
        return np.bincount(self._labels, sums) / self.area

    def outlines(self) -> Iterator[Numbers]:
        """Yield the points (x, y) at both ends of each shape's runs."""
        ends = np.column_stack([self._lefts, self._rows, self._rights - 1, self._rows])
        ordered = ends[self._labels.argsort(kind="stable")]
        for runs in np.split(ordered, np.bincount(self._labels).cumsum())[:-1]:
            yield runs.reshape(-1, 2)

    def _reduce(self, operation: np.ufunc, values: Numbers, initial: int = 0) -> Numbers:
        results = np.full(len(self.top), initial, np.intp)
        operation.at(results, self._labels, values)
        return results


def _connect_runs(starts: Numbers, ends: Numbers, stride: int) -> Numbers:
    """Return the first run of each run's shape, by a union-find that takes all pairs at once."""
    first = np.searchsorted(ends, starts - stride)
    counts = np.searchsorted(starts, ends - stride, "right") - first
    roots = np.arange(len(starts))
    below = roots.repeat(counts)
    above = np.arange(len(below)) + (first + counts - counts.cumsum())[below]
    while len(below):
        np.minimum.at(roots, np.maximum(above, below), np.minimum(above, below))
        while not np.array_equal(further := roots[roots], roots):
            roots = further
        above, below = roots[above], roots[below]
        apart = above != below
        above, below = above[apart], below[apart]
    return roots


def smallest_rectangle(points: Numbers) -> tuple[float, float, float, float, float]:
    """Return the centre's x and y, the two sides, and the first side's degrees clockwise."""
    ordered = sorted(points.tolist())
    hull = np.array(_half_hull(ordered) + _half_hull(ordered[::-1])) @ np.array([1, 1j])
    # One side of the rectangle lies along an edge of the convex hull.
    angles = np.angle(np.diff(hull))
    turned = hull * np.exp(-1j * angles)[:, None]
    lengths, widths = np.ptp(turned.real, axis=1), np.ptp(turned.imag, axis=1)
    best = (lengths * widths).argmin()
    x, y = turned[best].real.min() + lengths[best] / 2, turned[best].imag.min() + widths[best] / 2
    centre = complex(x, y) * np.exp(1j * angles[best])
    sides = float(lengths[best]), float(widths[best])
    return float(centre.real), float(centre.imag), *sides, math.degrees(angles[best])


def _half_hull(ordered: list[list[int]]) -> list[tuple[int, int]]:
    """This is Andrew's monotone chain."""
    chain: list[tuple[int, int]] = []
    for x, y in ordered:
        while len(chain) > 1:
            (ax, ay), (bx, by) = chain[-2:]
            if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                break
            chain.pop()
        chain.append((x, y))
    return chain
