"""The file in which a project keeps corrections to its documents, for everyone who checks it out.

A line is applied once, so that the user can still change what it did. When it leaves the file it is
taken back, unless the edit was the user's own.

An exclusion fails closed. It follows its text to another heading or file, and a file in which it
cannot be placed is not served.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from treeshelf.document import steps
from treeshelf.document.fingerprints import is_distinctive
from treeshelf.document.ids import ROOT
from treeshelf.document.text import shorten
from treeshelf.editing.editor import Editor
from treeshelf.editing.operations import EditBuilder, Outcome
from treeshelf.editing.shared_corrections import (
    Correction,
    apply_correction,
    check_correction,
    has_headings,
    has_text,
    list_corrections,
    locate_exclusion,
)
from treeshelf.errors import InvalidRequestError, SourceError, TreeshelfError
from treeshelf.formats.decoding import decode
from treeshelf.ingest.importer import Importer
from treeshelf.services.project_folder import ProjectFiles, ProjectFolder
from treeshelf.services.sources import SourceService
from treeshelf.sources import local
from treeshelf.sources.ignore import IGNORE_FILE
from treeshelf.storage import applied_corrections, documents, revisions
from treeshelf.storage.documents import DocumentRow
from treeshelf.storage.store import Store
from treeshelf.types import Corrections, SkippedFile

FILE_NAME = ".treeshelf-corrections"
_HEADER = "# Corrections to how Treeshelf shows this project's documents, one to a line."
_IMPORT_SECONDS = 600
_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_MARKER = "It marks a conflict in Git. Saving the corrections keeps both sides."
_DISPUTED = "An earlier line gives that section another value. Delete one of them."
_WITHHELD = f"An exclusion in {FILE_NAME} cannot be placed in it. Correct or delete that line."
_STRUCTURE_STEPS = (steps.Reparent, steps.Move, steps.StartSection, steps.MergeSection)


@dataclass
class _Contents:
    """Corrections are keyed by their line as `save` writes it, however it was typed.

    The key lacks the fingerprint, which changes with the excluded text.
    """

    by_path: dict[str, dict[str, Correction]] = field(default_factory=lambda: defaultdict(dict))
    numbers: dict[str, int] = field(default_factory=dict)  # of all lines but comments
    problems: dict[str, str] = field(default_factory=dict)  # by line
    disputed: set[str] = field(default_factory=set)  # An earlier line sets the same field.
    comments: dict[str, str] = field(default_factory=dict)  # by the line below, or "" at the end
    written: dict[str, str] = field(default_factory=dict)  # each valid line with its fingerprint
    emptied: set[str] = field(default_factory=set)  # exclusions whose file has lost their text
    withheld: set[str] = field(default_factory=set)  # the paths that may show excluded text


@dataclass
class _Result:
    """What became of the lines that were tried on a document."""

    problems: dict[str, str] = field(default_factory=dict)  # why a line does not apply as written
    emptied: set[str] = field(default_factory=set)
    may_leak: bool = False  # An exclusion could not be placed.


class _Signs(NamedTuple):
    """What a file has of an exclusion that names another."""

    text: bool = False
    headings: bool = False


@dataclass(frozen=True)
class CorrectionService:
    store: Store
    editor: Editor
    importer: Importer
    sources: SourceService

    def open(self, folder: ProjectFolder) -> "CorrectionsFile":
        return CorrectionsFile(self.store, self.editor, folder)

    def save(self, owner: str, folder: str | Path) -> Corrections:
        file = self.open(self.sources.open_project(owner, folder))
        return file.save(file.import_documents())

    def apply(self, owner: str, folder: str | Path) -> Corrections:
        file = self.open(self.sources.open_project(owner, folder))
        report = file.apply(files := file.import_documents())
        for row in files.ready.values():
            if row.edited_count:
                self.importer.embed_changes(row.id)
        return report


class CorrectionsFile:
    def __init__(self, store: Store, editor: Editor, folder: ProjectFolder) -> None:
        self._store, self._editor, self._folder = store, editor, folder
        self._path, self._uri = folder.root / FILE_NAME, local.uri_of(str(folder.root))
        self._lock = threading.Lock()
        self._checked: dict[tuple[str, tuple[str, ...]], tuple[object, _Result]] = {}
        self._signs: dict[tuple[str | None, Correction], _Signs] = {}  # by the content's hash

    def apply(self, files: ProjectFiles) -> Corrections:
        """Make the documents that are ready agree with the file. Their rows are updated too.

        Those in which an exclusion cannot be placed are moved to the skipped files.
        """
        contents = self._apply(files)
        for path in sorted(contents.withheld):
            del files.ready[path]
            files.skipped.append(SkippedFile(path, "unreadable", _WITHHELD))
        return self._report(contents)

    def save(self, files: ProjectFiles) -> Corrections:
        """Write the library's edits to the file. Lines that do not apply here stay as they are."""
        contents = self._apply(files)
        kept = [line for line in contents.problems if not line.startswith(_MARKERS)]
        kept += [line for path in files.pending for line in contents.by_path[path]]
        with self._store.read() as tx:
            applied = applied_corrections.load(tx, self._uri)
            edited = revisions.list_edited_ids(tx, self._folder.owner)
            rows = {path: row for path, row in files.ready.items() if row.id in edited}
            drafts = {path: revisions.load_draft(tx, row.id) for path, row in rows.items()}
            edits = {path: revisions.load_edits(tx, row.id) for path, row in rows.items()}
        lines: dict[str, list[str]] = {}
        for path, row in rows.items():
            if draft := drafts[path]:
                known = (c for line, c in contents.by_path[path].items() if line not in kept)
                listed = list_corrections(path, draft, known, row.next_node, self._editor.limits)
                lines[path] = list(map(_to_key, listed))
                contents.written |= zip(lines[path], map(_encode, listed), strict=True)
        self._write([*kept, *(line for own in lines.values() for line in own)], contents)
        with self._store.write() as tx:
            for path, own in lines.items():
                earlier = applied[rows[path].id]
                staying = {*kept, *map(contents.written.get, kept)}
                saved = {line: is_own for line, is_own in earlier.items() if line in staying}
                saved |= {line: earlier.get(line, True) for line in own}
                applied_corrections.save(tx, self._uri, rows[path].id, saved)
        report = self.apply(files)
        for path, own_edits in edits.items():
            done = (step for edit in own_edits if not edit.undone for step in edit.steps)
            if any(isinstance(step, _STRUCTURE_STEPS) for step in done):
                report.problems.append(f"{path}: sections that were added or moved are not saved.")
            if rows[path].conflict_count:
                report.problems.append(f"{path}: edits in conflict are not saved. Settle them.")
        for path in (file.path for file in files.skipped if file.code == "removed"):
            report.problems.append(f"{path}: its removal is not saved. List it in {IGNORE_FILE}.")
        return report

    def import_documents(self) -> ProjectFiles:
        """Bring up to date the files that have corrections, here or in the library."""
        with self._store.read() as tx:
            edited = revisions.list_edited_ids(tx, self._folder.owner)
        paths = {*self._read().by_path, *self._folder.paths_of(edited)}
        return self._folder.wait(self._folder.refresh(only=paths), paths, _IMPORT_SECONDS)

    def _apply(self, files: ProjectFiles) -> _Contents:
        with self._lock:
            contents = self._read()
            with self._store.read() as tx:
                applied = applied_corrections.load(tx, self._uri)
            for path, row in files.ready.items():
                if path in contents.by_path or row.id in applied:
                    own = contents.by_path.get(path, {})
                    result = self._apply_to(files, path, own, contents, applied[row.id])
                    contents.problems |= result.problems
                    contents.emptied |= result.emptied
            for path in contents.by_path.keys() - files.ready.keys() - files.pending.keys():
                missing = "The project serves no such file."
                contents.problems |= dict.fromkeys(contents.by_path[path], missing)
            self._follow_exclusions(files, contents)
        return contents

    def _follow_exclusions(self, files: ProjectFiles, contents: _Contents) -> None:
        """Apply the exclusions that miss their own file to the files that may have their text.

        Equal headings are evidence only for one that cannot be placed where it says.
        """
        lines = (each for own in contents.by_path.values() for each in own.items())
        missed = contents.emptied.union(contents.problems)
        strays = {line: each for line, each in lines if each.excluded and line in missed}
        for path, row in files.ready.items() if strays else ():
            others = {line: each for line, each in strays.items() if each.path != path}
            signs = self._find_signs(row, others.values())
            if moved := {
                line: each
                for line, each in others.items()
                if signs[each].text or (signs[each].headings and line in contents.problems)
            }:
                with self._store.read() as tx:
                    applied = applied_corrections.load(tx, self._uri)[row.id]
                self._apply_to(files, path, moved, contents, applied)

    def _find_signs(
        self, row: DocumentRow, exclusions: Collection[Correction]
    ) -> dict[Correction, _Signs]:
        if new := [each for each in exclusions if (row.content_hash, each) not in self._signs]:
            with self._store.read() as tx:
                draft = revisions.load_draft(tx, row.id)
            for each in new:
                signs = draft and _Signs(has_text(draft, each), has_headings(draft, each))
                self._signs[row.content_hash, each] = signs or _Signs()
        return {each: self._signs[row.content_hash, each] for each in exclusions}

    def _apply_to(
        self,
        files: ProjectFiles,
        path: str,
        wanted: Mapping[str, Correction],
        contents: _Contents,
        applied: Mapping[str, bool],
    ) -> _Result:
        row = files.ready[path]
        listed = {*contents.numbers, *contents.written.values()} - contents.disputed
        now = {line: is_own for line, is_own in applied.items() if line in listed}
        key, state = (row.id, tuple(wanted)), (row.revision, [*wanted.values()], [*applied], [*now])
        checked_state, result = self._checked.get(key, (None, _Result()))
        if checked_state != state:
            gone = [line for line, is_own in applied.items() if line not in now and not is_own]
            result = _Result()
            try:
                self._editor.edit(row.owner, row.id, partial(_edit, wanted, gone, now, result))
            except InvalidRequestError as error:
                has_exclusion = any(each.excluded for each in wanted.values())
                result = _Result(dict.fromkeys(wanted, str(error)), may_leak=has_exclusion)
            else:
                self._record(row, applied, now)
                self._checked[key] = state, result
        if result.may_leak:
            contents.withheld.add(path)
        with self._store.read() as tx:
            latest = documents.find(tx, row.id)
        if latest and latest.content_hash == row.content_hash:
            files.ready[path] = latest
        return result

    def _record(self, row: DocumentRow, before: Mapping[str, bool], now: dict[str, bool]) -> None:
        if now != before:
            with self._store.write() as tx:
                # An edit that another agent has just applied looks like the user's own.
                stored = applied_corrections.load(tx, self._uri)[row.id]
                now = {line: is_own and stored.get(line, True) for line, is_own in now.items()}
                applied_corrections.save(tx, self._uri, row.id, now)

    def _read(self) -> _Contents:
        contents = _Contents()
        if self._path.is_symlink():
            raise SourceError(f"{FILE_NAME} is a link, and links are not followed. Make it a file.")
        try:
            text = decode(self._path.read_bytes()) if self._path.exists() else ""
        except OSError as error:  # To go on might show text that it excludes.
            raise SourceError(f"{FILE_NAME} cannot be read: {error.strerror}.") from error
        comment, setters = "", dict[object, str]()
        for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
            if not line or line.startswith("#"):
                comment += f"{line}\n" if line not in ("", _HEADER) else ""
                continue
            try:
                correction = _decode(line)
                line = _to_key(correction)
                contents.written[line] = _encode(correction)
                if setters.setdefault(correction.target or line, line) == line:
                    contents.by_path[correction.path][line] = correction
                else:
                    contents.disputed.add(line)
                    contents.problems[line] = _DISPUTED
            except msgspec.DecodeError as error:
                invalid = f"It is not valid: {shorten(str(error), 100)}."
                contents.problems[line] = _MARKER if line.startswith(_MARKERS) else invalid
            contents.numbers.setdefault(line, number)
            contents.comments[line], comment = contents.comments.get(line, "") + comment, ""
        contents.comments[""] = comment
        return contents

    def _write(self, lines: list[str], contents: _Contents) -> None:
        """Sorted lines with blank ones between let Git merge changes to neighbours."""
        if not (lines or self._path.exists()):
            return
        comments, written = contents.comments, contents.written
        entries = {line: comments.get(line, "") + written.get(line, line) for line in sorted(lines)}
        loose = "".join(comment for line, comment in comments.items() if line not in entries)
        text = "\n\n".join(filter(None, [_HEADER, *entries.values(), loose.strip()])) + "\n"
        try:
            self._path.write_text(text, "utf-8", newline="\n")
        except OSError as error:
            raise SourceError(f"{self._path} cannot be written: {error.strerror}.") from error

    def _report(self, contents: _Contents) -> Corrections:
        numbered = sorted((contents.numbers[line], why) for line, why in contents.problems.items())
        lines = (line for own in contents.by_path.values() for line in own)
        return Corrections(
            str(self._path),
            sum(line not in contents.problems for line in lines),
            [f"Line {n} of {FILE_NAME} does not apply. {cause}" for n, cause in numbered]
            + [f"{path} is not served. {_WITHHELD}" for path in sorted(contents.withheld)],
        )


def _edit(
    wanted: Mapping[str, Correction],
    gone: list[str],
    applied: dict[str, bool],
    result: _Result,
    builder: EditBuilder,
) -> Outcome:
    """Take back the lines that are gone, and apply the new ones. It fills in the last two."""
    _take_back(builder, gone, applied)
    for line, correction in wanted.items():
        before = len(builder.steps)
        is_new = applied.keys().isdisjoint((line, _encode(correction)))
        try:
            check_correction(builder.draft, correction)
            if is_new and not correction.excluded:
                apply_correction(builder, correction)
                applied[line] = len(builder.steps) == before
        except TreeshelfError as error:
            result.problems[line] = str(error)
        if is_distinctive(correction.fingerprint) and not has_text(builder.draft, correction):
            result.emptied.add(line)
        if is_new and correction.excluded:
            if places := _exclude(builder, correction):
                # Only its fingerprint can find a moved one again, to take it back.
                key = line if places == [correction] else _encode(correction)
                applied[key] = len(builder.steps) == before
            else:
                result.may_leak = True
    return ROOT, f"Applied {FILE_NAME}"


def _take_back(builder: EditBuilder, gone: list[str], applied: dict[str, bool]) -> None:
    corrections = list(map(_decode, gone))
    for correction in corrections:
        if correction.excluded:
            _exclude(builder, correction, undo=True)
        else:
            with suppress(InvalidRequestError):  # What it was about is gone too.
                apply_correction(builder, correction, undo=True)
    if builder.steps and any(each.excluded for each in corrections):
        for line in applied:  # A line that stays may exclude the same text.
            before = len(builder.steps)
            if (correction := _decode(line)).excluded:
                _exclude(builder, correction)
                applied[line] &= len(builder.steps) == before


def _exclude(
    builder: EditBuilder, exclusion: Correction, *, undo: bool = False
) -> list[Correction]:
    """Apply an exclusion wherever its text is. Returns the places, or none if it failed."""
    try:
        for each in (places := locate_exclusion(builder.draft, exclusion)):
            apply_correction(builder, each, undo=undo)
    except TreeshelfError:
        return []
    return places


def _decode(line: str) -> Correction:
    return msgspec.json.decode(line, type=Correction)


def _to_key(correction: Correction) -> str:
    return _encode(msgspec.structs.replace(correction, fingerprint=()))


def _encode(correction: Correction) -> str:
    return json.dumps(msgspec.to_builtins(correction), ensure_ascii=False)
