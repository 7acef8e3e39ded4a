"""A project's files as one request sees them, and what a result must say about them."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from treeshelf.assistant.project.file_text import VERBATIM_FORMATS, FileText
from treeshelf.assistant.project.paths import is_within, list_folders, normalise_path, suggest
from treeshelf.assistant.scoped_library import ScopedLibrary
from treeshelf.document.paths import file_name
from treeshelf.document.source_code import language_of_source
from treeshelf.document.text import shorten
from treeshelf.errors import InvalidRequestError, NotFoundError, StaleRevisionError
from treeshelf.services.access import Caller
from treeshelf.services.container import Services
from treeshelf.services.project_folder import ProjectFiles
from treeshelf.storage.documents import DocumentRow
from treeshelf.types import SkippedFile

_MAX_PROBLEMS = 2
_CAUSES = {  # The usual reasons advise adding the file by name, which would not serve it.
    "hidden": "It is hidden, or a folder of dependencies.",
    "ignored": "Git or Treeshelf ignores it.",
    "link": "Links are not followed.",
}


class Project:
    """A project that is being served. It lasts from one request to the next."""

    def __init__(self, services: Services, owner: str, folder: str | Path) -> None:
        self.services = services
        self.folder = services.sources.open_project(owner, folder)
        self.corrections = services.corrections.open(self.folder)
        # The file that was opened last is kept, since a long one is read in many requests.
        self.last_opened: tuple[DocumentRow, FileText] | None = None


class ProjectView:
    """Only the files that the library has just as they are on disk can be searched or read."""

    def __init__(self, project: Project) -> None:
        self.folder = project.folder
        self._project = project
        self._show(self.folder.refresh())

    def wait_for(self, paths: Iterable[str]) -> None:
        if (files := self.folder.wait(self.files, paths)) is not self.files:
            self._show(files)

    def relative(self, path: str | None) -> str:
        return normalise_path(path, self.folder.root)

    @property
    def paths(self) -> list[str]:
        return [*self.files.ready, *self.files.pending]

    def open(self, path: str) -> FileText:
        """Open the file that an agent named, or say why that is not possible."""
        self.wait_for([path])
        if path in self.files.pending:
            raise InvalidRequestError(f"{path} is still being imported. Try again shortly.")
        if row := self.files.ready.get(path):
            last = self._project.last_opened
            if not last or _version(last[0]) != _version(row):
                last = self._project.last_opened = row, self.text(path)
            return last[1]
        if any(is_within(each, path) for each in self.paths):
            raise InvalidRequestError(f"{path or '.'} is a folder. Call browse to list its files.")
        raise self.unknown_path_error(path, self.paths)

    def unknown_path_error(self, path: str, known: Iterable[str] = ()) -> NotFoundError:
        if skipped := next((f for f in self.files.skipped if is_within(path, f.path)), None):
            cause = _CAUSES.get(skipped.code, skipped.reason)
            return NotFoundError(f"{skipped.path} is not served. {cause}")
        closest = suggest(path, known or [*list_folders(self.paths), *self.paths])
        return NotFoundError(f"The project has nothing at {shorten(path, 200)!r}.{closest}")

    def notices(self) -> list[str]:
        """What is missing from a result: files still to import, and corrections not applied."""
        files, notices = self.files, list[str]()
        if files.pending:
            notices.append(
                f"The import is still running: {len(files.ready):,} of {len(self.paths):,} files "
                "are read."
            )
        for problems in (files.scan.listing.problems, self._problems):
            notices += [shorten(problem, 300) for problem in problems[:_MAX_PROBLEMS]]
            if len(problems) > _MAX_PROBLEMS:
                notices.append(f"There are {len(problems) - _MAX_PROBLEMS:,} more like this.")
        return notices

    def _show(self, files: ProjectFiles) -> None:
        self.files = files
        self._problems = self._project.corrections.apply(files).problems
        documents = list(files.ready.values())
        self.library = ScopedLibrary(self._project.services, Caller(self.folder.owner), documents)
        self.text = cache(self._load_text)

    def _load_text(self, path: str) -> FileText:
        row = self.files.ready[path]
        # The file is compared last, so that the nodes cannot be of a newer edition than it is.
        nodes, altered = self.library.contents(row.id), self.folder.altered_lines(row)
        is_verbatim = row.doc_format in VERBATIM_FORMATS
        lines = self.folder.read_lines(row) if is_verbatim else None
        if is_verbatim and lines is None:
            raise StaleRevisionError(f"{path} has just changed. Try again.")
        language = language_of_source(file_name(path), lines[0] if lines else "")
        return FileText(path, row.doc_format, nodes, lines, altered, language)


def _version(row: DocumentRow) -> object:
    return row.id, row.source_uri, row.source_stamp, row.revision


def count_skipped(skipped: Iterable[SkippedFile]) -> str:
    counts = Counter(file.code for file in skipped)
    return ", ".join(f"{count:,} {code}" for code, count in counts.most_common())
