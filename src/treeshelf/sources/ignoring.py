"""Which files of a folder are left out. Patterns are written as in `.gitignore`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".treeshelfignore"

_SKIPPED_NAMES = frozenset({"node_modules", "__pycache__", "__MACOSX", "$RECYCLE.BIN"})
_SKIPPED_PREFIXES = (".", "~$")  # hidden files, and the lock files of Microsoft Office


def is_always_skipped(name: str) -> bool:
    return name.startswith(_SKIPPED_PREFIXES) or name in _SKIPPED_NAMES


@dataclass(frozen=True, slots=True)
class Rules:
    """Sets of patterns, each for the paths below one folder. The innermost that matches decides."""

    _sets: tuple[tuple[str, "GitIgnoreSpec"], ...] = ()

    def within(self, folder: str, patterns: Iterable[str]) -> "Rules":
        if not (valid := [pattern for pattern in patterns if _is_valid(pattern)]):
            return self
        from pathspec import GitIgnoreSpec

        return Rules(((f"{folder}/", GitIgnoreSpec.from_lines(valid)), *self._sets))

    def ignore(self, path: str, *, is_folder: bool) -> bool:
        for folder, patterns in self._sets:
            inside = path.removeprefix(folder) + ("/" if is_folder else "")
            if (ignored := patterns.check_file(inside).include) is not None:
                return ignored
        return False


def _is_valid(pattern: str) -> bool:
    """As in Git, a malformed pattern matches nothing."""

    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
