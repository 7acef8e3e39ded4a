"""The running numbers of a list with several levels."""

from treeshelf.formats.wording import numeral

_CHINESE_DIGITS = "〇一二三四五六七八九"
_RUSSIAN_LETTERS = "абвгдежзиклмнопрстуфхцчшщыэюя"


class Counters:
    def __init__(self) -> None:
        self._values: dict[int, int] = {}

    def advance(self, level: int, start: int) -> None:
        self.restart(level, self._values.get(level, start - 1) + 1)

    def restart(self, level: int, value: int) -> None:
        self._values = {at: kept for at, kept in self._values.items() if at < level}
        self._values[level] = value

    def written(self, level: int, start: int, style: str) -> str:
        """`style` is how the number one is written: `1`, `01`, `a`, `I`, `一`, `①` and so on."""
        value = self._values.setdefault(level, start)
        if style == "01":
            return f"{value:02}"
        if style == "①" and 0 < value <= 20:
            return chr(ord(style) + value - 1)
        if style == "а" and 0 < value <= len(_RUSSIAN_LETTERS):
            return _RUSSIAN_LETTERS[value - 1]
        if style == "一" and 0 < value < 100:
            tens, units = divmod(value, 10)
            return (
                _CHINESE_DIGITS[tens] * (tens > 1)
                + "十" * (tens > 0)
                + _CHINESE_DIGITS[units] * (units > 0)
            )
        return numeral(value, style)
