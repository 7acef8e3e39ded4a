"""The image operations, each against its plain definition on random images."""

from itertools import product

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from treeshelf import imaging


def masks():
    random = np.random.default_rng(0)
    for density in (0, 0.1, 0.3, 0.4, 0.5, 0.7, 1):
        for size in ((1, 1), (1, 9), (9, 1), (23, 31)):
            yield random.random(size) < density


def flood_fill(mask):
    """Each shape's pixels, in the order of their first ones."""
    remaining = set(map(tuple, np.argwhere(mask).tolist()))
    while remaining:
        shape = [min(remaining)]
        remaining.remove(shape[0])
        for y, x in shape:
            near = remaining.intersection(product((y - 1, y, y + 1), (x - 1, x, x + 1)))
            remaining -= near
            shape += near
        yield tuple(np.transpose(shape))


def test_shapes_are_those_that_a_flood_fill_finds():
    for mask in masks():
        shapes, expected = imaging.Shapes(mask), list(flood_fill(mask))
        values = np.arange(mask.size, dtype=np.float32).reshape(mask.shape)
        joined = imaging.Shapes(imaging.dilate(mask, 1, 3))
        outlines, holders = list(shapes.outlines()), joined.containing(shapes)
        assert len(shapes.area) == len(outlines) == len(expected)
        for index, (ys, xs) in enumerate(expected):
            found = shapes.top, shapes.left, shapes.height, shapes.width, shapes.area
            measures = [min(ys), min(xs), np.ptp(ys) + 1, np.ptp(xs) + 1, len(ys)]
            assert [each[index] for each in found] == measures
            alone = shapes.mask(np.arange(len(expected)) == index)
            assert alone[ys, xs].all()
            assert alone.sum() == len(ys)
            assert alone[*outlines[index].T[::-1]].all()
            assert shapes.means(values)[index] == pytest.approx(values[ys, xs].mean())
            assert joined.mask(np.arange(len(joined.area)) == holders[index])[ys, xs].all()


def test_shrinking_averages_over_areas():
    grey = np.random.default_rng(0).integers(0, 256, (23, 31), np.uint8)
    for height, width in product((1, 7, 22, 23), (1, 12, 31)):
        blocks = grey.repeat(height, axis=0).repeat(width, axis=1).reshape(height, 23, width, 31)
        error = imaging.resize(grey, width, height) - blocks.mean(axis=(1, 3))
        assert np.abs(error).max() < 0.501


def test_dilation_is_any_pixel_in_the_window():
    for mask, size in product(masks(), [(1, 1), (2, 2), (3, 7), (13, 1), (4, 40)]):
        padded = np.pad(mask, [(side // 2, (side - 1) // 2) for side in size])
        expected = sliding_window_view(padded, size).any(axis=(2, 3))
        assert np.array_equal(imaging.dilate(mask, *size), expected)


@pytest.mark.parametrize("degrees", [0, 1, 30, -75])
def test_a_turned_rectangle_is_found_and_cut_out(degrees):
    y, x = np.indices((400, 400))
    along, across = ((np.dstack([x, y]) - (210, 190)) @ imaging.rotation(degrees)).T
    mask = ((np.abs(along) <= 150) & (np.abs(across) <= 20)).T

    x, y, *sides, angle = imaging.smallest_rectangle(next(imaging.Shapes(mask).outlines()))
    corner = (x, y) - imaging.rotation(degrees) @ (148, 18)
    inside = imaging.cut_out(255 * mask.astype(np.uint8), corner, degrees, (296, 36))

    assert (x, y, *sorted(sides)) == pytest.approx((210, 190, 40, 300), abs=0.5)
    assert (angle - degrees + 45) % 90 == pytest.approx(45, abs=0.2)
    assert inside.min() > 250


def test_the_background_keeps_a_panel_and_no_print():
    page = np.full((400, 400), 255, np.uint8)
    page[:, 200:] = 60
    shades = page.astype(int)
    page[3::5] = 255 - page[3::5]

    error = np.abs(imaging.estimate_background(page) - shades)

    assert np.delete(error, range(176, 224), axis=1).max() <= 4
