"""A page's pixels, on their way from a format to an OCR engine."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Raster:
    """A whole page as it is displayed, in grey: one byte a pixel, row by row, 255 for white."""

    pixels: bytes = field(repr=False)
    width: int
    height: int
    page_size: tuple[float, float]  # width and height in points

    @property
    def dpi(self) -> float:
        return 72 * self.width / self.page_size[0]
