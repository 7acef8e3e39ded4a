"""Reads a project's files: their text, their outlines and the folders that hold them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from treeshelf.assistant.pagination import RESULT_PAGE_TOKENS, paginate_fetched
from treeshelf.assistant.project.file_text import FileText, Piece, locate, render
from treeshelf.assistant.project.paths import is_within, list_folders, suggest
from treeshelf.assistant.project.view import ProjectView, count_skipped
from treeshelf.document.paths import file_name, title_from_filename
from treeshelf.document.text import count_tokens, shorten, take_within_budget
from treeshelf.errors import InvalidRequestError, NotFoundError
from treeshelf.types import Section

_PLACE = re.compile(r"(.+?)(?::(\d+(?:-\d+)?)|#page=(\d{1,9}))")
_LINE_RANGE = re.compile(r"\s*(\d{1,9})\s*(?:[-–:]\s*(\d{0,9}))?\s*")
_UNNAMED_SKIPS = ("secret", "link", "hidden", "removed")  # Even their names are not served.
_MAX_NAMED_SKIPS = 20


def read(
    view: ProjectView,
    path: str,
    lines: str | None,
    section: str | None,
    page: int | None,
    cursor: str | None,
) -> str:
    path = view.relative(path)
    if path not in view.paths and (place := _PLACE.fullmatch(path)):  # A hit starts with this.
        path = place[1]
        if (lines, section, page) == (None, None, None):
            lines, page = place[2], int(place[3]) if place[3] else None
    if sum(each is not None for each in (lines, section, page)) > 1:
        raise InvalidRequestError("Give only one of `lines`, `section` and `page`.")
    text, row = view.open(path), view.files.ready[path]
    if section is not None:
        pieces = text.pieces(
            start := _find_section(text, section, row.title), text.section_end(start)
        )
    elif page is not None:
        pieces = _select_page(text, page, row.page_count)
    else:
        pieces = text.all_pieces if lines is None else _select_lines(text, lines)
    revision, _, start_text = (cursor or f"{row.revision}.0").partition(".")
    if revision != str(row.revision) or not re.fullmatch(r"[0-9]{1,9}", start_text):
        raise InvalidRequestError(
            f"{path} has changed, or the cursor is not its own. Leave it out."
        )
    rest = map(pieces.__getitem__, range(int(start_text), len(pieces)))
    shown = take_within_budget(rest, lambda p: p.tokens, RESULT_PAGE_TOKENS)
    notices = view.notices()
    if text.is_edited:
        notices.append("This file has exclusions or corrections, so some lines may be left out.")
    if (end := int(start_text) + len(shown)) < len(pieces):
        notices.append(f'It goes on: repeat the call with cursor "{row.revision}.{end}".')
    return _join(render(path, shown) or f"{path} has no text to show there.", notices)


def _select_lines(text: FileText, lines: str) -> list[Piece]:
    count = text.line_count or max((p.lines[1] for p in text.all_pieces if p.lines), default=0)
    if not count:
        raise InvalidRequestError(
            f"{text.path} has no lines. Give `section` or `page`, or neither."
        )
    found = _LINE_RANGE.fullmatch(lines)
    first = int(found[1]) if found else 0
    last = first if not found or found[2] is None else int(found[2] or count)
    if not 1 <= first <= min(last, count):
        raise InvalidRequestError(f'`lines` must be like "10-80", within 1 to {count}.')
    return text.on_lines(first, last)


def _select_page(text: FileText, page: int, page_count: int) -> list[Piece]:
    if not 1 <= page <= page_count:
        raise InvalidRequestError(f"{text.path} has no page {page}. Give 1 to {page_count}.")
    return [piece for piece in text.all_pieces if (piece.page or 1) == page]


def _walk(text: FileText) -> Iterator[tuple[int, Section, list[str]]]:
    """Yield each section with its index and the titles down to its own."""
    titles: list[str] = []
    for index, node in enumerate(text.nodes):
        if isinstance(node, Section):
            titles = [*titles[: node.level - 1], node.title]
            yield index, node, titles


def _find_section(text: FileText, name: str, title: str) -> int:
    """Match a title, or the end of a breadcrumb such as `Client > send` or `Client.send`."""
    sections = {index: titles for index, _, titles in _walk(text)}
    wanted = name.strip().lstrip("# ").replace("`", "")
    for fold in (str, str.casefold):
        found = [
            index
            for index, titles in sections.items()
            if fold(wanted) in map(fold, _section_names([title, *titles]))
        ]
        if len(found) == 1:
            return found[0]
        if found:
            places = (f"{' > '.join(sections[n])} ({_describe_extent(text, n)})" for n in found[:8])
            raise InvalidRequestError(
                f"Several sections of {text.path} have that name: {'; '.join(places)}. "
                "Give the whole breadcrumb, or the lines or page."
            )
    closest = suggest(wanted, {" > ".join(titles[-2:]) for titles in sections.values()})
    raise NotFoundError(f"{text.path} has no section {shorten(name, 100)!r}.{closest}")


def _section_names(titles: Sequence[str]) -> list[str]:
    ends = (titles[start:] for start in range(len(titles)))
    return [*(sign.join(end) for end in ends for sign in (" > ", ".")), *titles[-1].split(", ")]


def _describe_extent(text: FileText, index: int) -> str:
    if page := text.nodes[index].page_num:
        return f"page {page}"
    span = text.span(index, text.section_end(index))
    return f"{span[0]}-{span[1]}" if span else ""


def outline(view: ProjectView, path: str, depth: int) -> str:
    text = view.open(path := view.relative(path))
    entries = [(s.level, _outline_entry(text, n, s)) for n, s, _ in _walk(text) if s.level <= depth]
    shown, notices = entries, view.notices()
    while sum(count_tokens(entry) for _, entry in shown) > RESULT_PAGE_TOKENS:
        deepest = max(level for level, _ in shown)
        shown = [each for each in shown if each[0] < deepest] or shown[: len(shown) * 3 // 4]
    if left := len(entries) - len(shown):
        notices.append(f"{left:,} headings did not fit. Search with this `path` to find one.")
    label = locate(path, (1, text.line_count) if text.line_count else None, None)
    lines = [entry for _, entry in shown] or ["It has no headings."]
    return _join("\n".join([label, *lines]), notices)


def _outline_entry(text: FileText, index: int, section: Section) -> str:
    extent = _describe_extent(text, index)
    entry = f"{'  ' * (section.level - 1)}- {shorten(section.title, 120)}"
    summary = shorten(section.summary, 200) if section.edited else ""
    return entry + (extent and f" ({extent})") + (summary and f": {summary}")


def browse(view: ProjectView, path: str | None, cursor: str | None) -> str:
    folder = view.relative(path)
    prefix = f"{folder}/" if folder else ""
    if folder in view.paths:
        raise InvalidRequestError(f"{folder} is a file. Call read or outline for it.")
    skipped = [file for file in view.files.skipped if file.path.startswith(prefix)]
    names = [each.removeprefix(prefix) for each in view.paths if is_within(each, folder)]
    if folder and not (names or skipped):
        raise view.unknown_path_error(folder, list_folders(view.paths))
    view.wait_for(view.folder.choose_pending(view.files, "", {prefix + name for name in names}))
    counts = Counter(name.partition("/")[0] for name in names if "/" in name)
    entries = [*sorted(counts), *sorted(name for name in names if "/" not in name)]

    def describe(name: str) -> str:
        if count := counts[name]:
            return f"{prefix}{name}/ ({count:,} file{'s' * (count > 1)})"
        return _file_entry(view, prefix + name)

    page, next_cursor = paginate_fetched(
        len(entries), lambda limit, offset: map(describe, entries[offset : offset + limit]), cursor
    )
    notices = view.notices()
    if next_cursor:
        notices.append(f'It goes on: repeat the call with cursor "{next_cursor}".')
    listing = "\n".join(page) or "No file here is served."
    return _join(listing, notices if cursor else [*notices, *_describe_skipped(view, prefix)])


def _file_entry(view: ProjectView, path: str) -> str:
    if (row := view.files.ready.get(path)) is None:
        return f"{path} (not read yet)"
    if row.edited_count and not view.library.contents(row.id):
        return f"{path} (excluded)"
    is_file_name = row.title == title_from_filename(file_name(row.library_path))
    return path if is_file_name else f"{path}: {shorten(row.title, 100)}"


def _describe_skipped(view: ProjectView, prefix: str) -> Iterator[str]:
    """Name what was skipped in a folder and below it, the nearest first."""
    skipped = [file for file in view.files.skipped if file.path.startswith(prefix)]
    by_reason = defaultdict(list)
    for file in sorted(skipped, key=lambda file: (file.path.count("/"), file.path)):
        if file.code not in _UNNAMED_SKIPS:
            by_reason[file.reason if file.code == "unreadable" else file.code].append(file.path)
    for reason, paths in list(by_reason.items())[:_MAX_NAMED_SKIPS]:
        more = f" and {len(paths) - _MAX_NAMED_SKIPS:,} more" * (len(paths) > _MAX_NAMED_SKIPS)
        yield f"Skipped ({shorten(reason, 200)}): {', '.join(paths[:_MAX_NAMED_SKIPS])}{more}"
    if unnamed := count_skipped(file for file in skipped if file.code in _UNNAMED_SKIPS):
        yield f"Never served: {unnamed}"


def _join(text: str, notices: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [text, "\n".join(notices)]))
