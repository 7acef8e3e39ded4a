"""Listing a folder on this machine, and telling deleted files from a disk that is away."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from treeshelf.core.errors import InvalidRequestError, SourceError
from treeshelf.core.sources import Listing, ListRequest, SourceItem
from treeshelf.sources import local
from treeshelf.sources.ignoring import IGNORE_FILE, Rules, is_always_skipped


@dataclass(frozen=True, slots=True)
class _Folder:
    path: str
    library_path: str
    rules: Rules
    parent_device: int | None = None
    is_link: bool = False


def list_folder(request: ListRequest, *, library_folder: str) -> Listing:
    """The supported files under a folder, in the order of their paths."""
    root = Path(local.path_of(request.uri))
    if not os.path.isdir(root):  # noqa: PTH112 - `is_dir` raises where permission is denied
        raise SourceError(
            f"{root} is missing, so nothing was removed. Mount it or put it back, "
            "or forget the folder."
        )
    walk, name = _Walk(request, library_folder), local.shelved_name(root)
    walk.run(_Folder(str(root), name, Rules().within(name, request.ignore)))
    walk.hold_unmounted(request.memory.get("mounts", {}))
    files = len(walk.items)
    # A mirror or a mount that fails tends to show an empty folder. One file is just a deletion.
    if not files and request.memory.get("files", 0) > 1 and _is_empty(str(root)):
        files = request.memory["files"]
        walk.hold_absent(str(root))
    return Listing(
        sorted(walk.items, key=lambda item: item.library_path),
        walk.unsupported,
        list(dict.fromkeys(walk.problems)),
        tuple(walk.held),
        tuple(walk.ignored),
        {"mounts": walk.mounts, "files": files},
    )


class _Walk:
    def __init__(self, request: ListRequest, library_folder: str) -> None:
        self.items: list[SourceItem] = []
        self.unsupported = 0
        self.problems: list[str] = []
        self.held: list[str] = []
        self.ignored: list[str] = []
        # Folders that another disk may stand behind: the root, mount points and links.
        self.mounts: dict[str, tuple[str, bool]] = {}
        self._suffixes = tuple(request.suffixes)
        self._seen = {os.path.realpath(library_folder)}
        # Links are followed last and once, so a folder keeps its own place and loops end.
        self._pending: list[_Folder] = []
        self._linked: list[_Folder] = []

    def run(self, root: _Folder) -> None:
        self._pending.append(root)
        above = {str(parent) for parent in Path(root.path).parents}  # a link up is a loop too
        while self._pending or self._linked:
            folder = (self._pending or self._linked).pop()
            if (real := os.path.realpath(folder.path)) in self._seen or real in above:
                continue
            self._seen.add(real)
            try:
                self._read(folder)
            except OSError as error:
                self._skip(folder.path, error)

    def hold_unmounted(self, earlier: dict[str, tuple[str, bool]]) -> None:
        """Where a disk is unmounted, another and empty folder shows, or none."""
        for uri, (known_as, is_link) in earlier.items():
            path = local.path_of(uri)
            unlinked = is_link and not os.path.lexists(path)
            if not unlinked and identity(path) != known_as and _is_empty(path):
                self.mounts[uri] = (known_as, is_link)
                self.hold_absent(path)

    def hold_absent(self, path: str) -> None:
        self.held.append(path + os.sep)
        self.problems.append(
            f"{path} is empty or unmounted, so nothing in it was removed. Mount it or put its "
            "files back; or forget the folder and remove its documents."
        )

    def _read(self, folder: _Folder) -> None:
        device = Path(folder.path).stat().st_dev
        with os.scandir(folder.path) as found:
            entries = sorted(found, key=lambda entry: entry.name, reverse=True)
        if entries and (folder.is_link or device != folder.parent_device):
            self.mounts[local.uri_of(folder.path)] = (identity(folder.path), folder.is_link)
        rules = folder.rules.within(folder.library_path, _patterns(entries))
        for entry in entries:
            try:
                if not is_always_skipped(entry.name):
                    self._take(entry, f"{folder.library_path}/{entry.name}", rules, device)
            except FileNotFoundError:
                continue  # deleted since the folder was read
            except OSError as error:
                self._skip(entry.path, error)
            except InvalidRequestError as error:
                self.problems.append(f"{entry.path} was skipped. {error}")

    def _take(self, entry: os.DirEntry[str], shelved: str, rules: Rules, device: int) -> None:
        is_link = entry.is_symlink()
        if is_link and not os.path.exists(entry.path):  # noqa: PTH110 - also false for a loop
            self.unsupported += 1
        elif rules.ignore(shelved, is_folder=entry.is_dir()):
            self.ignored.append(entry.path)
        elif entry.is_dir():
            inner = _Folder(entry.path, shelved, rules, device, is_link)
            (self._linked if is_link else self._pending).append(inner)
        elif entry.is_file() and entry.name.lower().endswith(self._suffixes):
            self.items.append(local.item(entry.path, shelved, entry.stat()))
        else:
            self.unsupported += 1

    def _skip(self, path: str, error: OSError) -> None:
        self.held.append(path + os.sep)
        self.problems.append(f"{path} was skipped: {error.strerror}. Check its permissions.")


def identity(folder: str) -> str:
    """It changes when another folder or disk takes this one's place. Empty if there is none."""
    try:
        status = Path(folder).stat()
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}"


def _is_empty(folder: str) -> bool:
    try:
        return all(is_always_skipped(entry.name) for entry in Path(folder).iterdir())
    except OSError:
        return True


def _patterns(entries: Iterable[os.DirEntry[str]]) -> list[str]:
    for entry in entries:
        if entry.name == IGNORE_FILE and entry.is_file():
            return Path(entry.path).read_text("utf-8-sig", "replace").splitlines()
    return []
