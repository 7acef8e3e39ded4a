"""What Drive folders hold. Only those that the change feed names are listed again."""

import time

import msgspec

from treeshelf.sources.drive.api import Api, Changes, DriveError
from treeshelf.sources.drive.files import File

# The feed may leave out files that are only shared by link, so it is not trusted for ever.
_TRUSTED_SECONDS = 86_400


class Seen(msgspec.Struct):
    """What one listing leaves for the next."""

    account: str | None = None
    since: float = 0  # when every folder was last listed
    tokens: dict[str, str] = {}  # of the feeds, by shared drive; "" is the user's own
    children: dict[str, list[File]] = {}  # by folder id


class Contents:
    def __init__(self, api: Api, earlier: Seen) -> None:
        if earlier.account != api.account or not 0 < time.time() - earlier.since < _TRUSTED_SECONDS:
            earlier = Seen(since=time.time())
        self.seen = Seen(api.account, earlier.since)
        self._api = api
        self._earlier = earlier
        self._changes: dict[str, Changes | None] = {}  # by drive; None if anything may have changed

    def of(self, folder: File) -> tuple[list[File], bool]:
        """And whether those are all of its files."""
        if folder.drive_id not in self._changes:  # first, so that no change falls in between
            self._changes[folder.drive_id] = self._read_feed(folder.drive_id)
        changes, files = self._changes[folder.drive_id], self._earlier.children.get(folder.id)
        complete = True
        if files is None or changes is None or changes.touch(folder, files):
            files, complete = self._api.children(folder)
        if complete and folder.drive_id in self.seen.tokens:
            self.seen.children[folder.id] = files
        return files, complete

    def _read_feed(self, drive_id: str) -> Changes | None:
        try:
            if token := self._earlier.tokens.get(drive_id):
                changes = self._api.changes(drive_id, token)
                self.seen.tokens[drive_id] = changes.next_token
                return changes
            self.seen.tokens[drive_id] = self._api.start_token(drive_id)
        except DriveError as error:  # a shared drive's feed is for its members alone
            if error.passes:
                raise
        return None
