"""Documents that are sent in one at a time: an address, a text or a recording."""

import hashlib
import io
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO, Unpack

from treeshelf.core.audio import AUDIO_HEAD_BYTES, AUDIO_SUFFIXES, audio_suffix
from treeshelf.core.documents import Document, SourceType
from treeshelf.core.errors import InvalidRequestError, SourceError, UnreadableError
from treeshelf.core.paths import clean_path, file_name, one_name
from treeshelf.core.settings import ImportOptions
from treeshelf.core.sources import Listing, SourceItem
from treeshelf.core.text import shorten, storable
from treeshelf.editing import shelving
from treeshelf.formats import SUFFIXES
from treeshelf.inference import speech
from treeshelf.library.importing import Importing, Options
from treeshelf.store import documents, jobs

_MOST_TITLE_CHARS = 300
_FIRST_LINE_CHARS = 60


class Sending(Importing):
    def add_url(
        self,
        url: str,
        *,
        library_path: str | None = None,
        wait: bool = True,
        **options: Unpack[Options],
    ) -> Document:
        """Import a URL that someone else chose, such as a web client or an agent.

        It may not lead to a private or loopback address, now or at any refresh, unless the
        configuration allows that. For an address of your own, use `add`.
        """
        from treeshelf.sources.web import addresses, naming

        address, chosen = naming.checked(url), self._import_options(options)
        if not self._wiring.config.allow_private_urls:
            with suppress(SourceError):  # an unknown host fails in the queue, and can be retried
                addresses.public_addresses(address)
        item = naming.item(address)
        if library_path:
            item = replace(item, library_path=_shelved(library_path, file_name(item.library_path)))
        job_id = self._wiring.importer.submit(self.user_id, Listing([item]), chosen)
        if library_path:
            with self._wiring.store.write() as tx:
                (row,) = jobs.document_rows(tx, job_id)
                if not row.library_path.startswith(item.library_path):  # it was there before
                    shelving.move_document(tx, row, item.library_path)
        return self._outcome(job_id, wait=wait)

    def add_text(
        self,
        text: str,
        *,
        title: str | None = None,
        library_path: str | None = None,
        wait: bool = True,
        **options: Unpack[Options],
    ) -> Document:
        """Import plain text or Markdown. The same title or path again is a new edition."""
        if not text.strip():
            raise InvalidRequestError("The text is empty. Give some to add.")
        content = storable(text).encode()
        chosen = _titled(self._import_options(options), title)
        if chosen.title:
            name = chosen.title
        else:  # two texts that merely start alike must not replace each other
            opening = shorten(text.strip().splitlines()[0].lstrip("#"), _FIRST_LINE_CHARS)
            name = f"{opening} {hashlib.sha256(content).hexdigest()[:6]}"
            if not library_path and any(letter.isalnum() for letter in opening):
                chosen = _titled(chosen, opening)
        path = _shelved(library_path or "Pasted/", f"{one_name(name, 'Text')}.md")
        if PurePosixPath(path).suffix.lower() not in SUFFIXES:
            path += ".md"
        return self._hand_in("paste", path, io.BytesIO(content), chosen, wait=wait)

    def add_recording(
        self,
        audio: IO[bytes],
        *,
        title: str | None = None,
        library_path: str | None = None,
        wait: bool = True,
        **options: Unpack[Options],
    ) -> Document:
        """Import speech as a transcript. The same title or path again is a new edition."""
        speech.require(self._wiring.config)
        start = audio.tell()
        suffix = audio_suffix(audio.read(AUDIO_HEAD_BYTES))
        audio.seek(start)
        if suffix is None:
            raise UnreadableError(
                "The recording is empty or is no audio. Send WAV, MP3, M4A, Ogg, FLAC or WebM."
            )
        chosen = _titled(self._import_options(options), title)
        if chosen.title:
            name = chosen.title
        else:  # two that arrive at once must not replace each other
            moment = time.strftime("Recording %Y-%m-%d %H.%M")
            name = f"{moment} {secrets.token_hex(3)}"
            if not library_path or library_path.endswith(("/", "\\")):
                chosen = _titled(chosen, moment)
        path = _shelved(library_path or "Recordings/", one_name(name, "Recording") + suffix)
        if PurePosixPath(path).suffix.lower() not in AUDIO_SUFFIXES:
            path += suffix
        with self._wiring.store.write() as tx:  # another browser records in another format
            alike = [path.rpartition(".")[0] + each for each in sorted(AUDIO_SUFFIXES)]
            earlier = documents.by_uri(tx, self.user_id, "voice", [path, *alike])
            if earlier and path not in earlier:
                shelving.move_document(tx, next(iter(earlier.values())), path)
        return self._hand_in("voice", path, audio, chosen, wait=wait)

    def transcriber(self) -> str | None:
        """The model that turns audio into text, or None if this machine has none."""
        return speech.model_name(self._wiring.config)

    def suffixes(self) -> list[str]:
        """Of the files that a folder import picks up: audio too, if there is a transcriber."""
        return sorted(self._wiring.syncer.suffixes)

    def _hand_in(
        self, kind: SourceType, path: str, stream: IO[bytes], options: ImportOptions, *, wait: bool
    ) -> Document:
        wiring = self._wiring
        with wiring.store.originals.stage(stream, wiring.config.limits.file_mb) as copy:
            item = SourceItem(kind, path, path, None, copy.size, copy.content_hash)
            job_id = wiring.importer.submit(self.user_id, Listing([item]), options, staged=[copy])
        return self._outcome(job_id, wait=wait)

    def _outcome(self, job_id: str, *, wait: bool) -> Document:
        importer, (file,) = self._wiring.importer, self.job(job_id).files
        if wait:
            importer.wait(self.user_id, job_id, embed=False)
            importer.embed_changes(file.id)
        with self._wiring.store.read() as tx:
            return self._own(tx, file.id).public()


def _shelved(library_path: str, name: str) -> str:
    """A path that ends with a slash names the folder alone."""
    return clean_path(library_path + name if library_path.endswith(("/", "\\")) else library_path)


def _titled(options: ImportOptions, title: str | None) -> ImportOptions:
    return replace(options, title=shorten(storable(title or ""), _MOST_TITLE_CHARS) or None)
