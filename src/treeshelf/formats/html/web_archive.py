"""MHTML, in which browsers save a page and some wikis export a "Word" file."""

import email

from treeshelf.formats.markup import decode_markup


def page_text(content: bytes, charset: str | None = None) -> str:
    """The markup of a page, whether it stands alone or in such an archive."""
    if not content.lstrip().startswith(b"<") and b"multipart/related" in content[:4096].lower():
        for part in email.message_from_bytes(content.lstrip()).walk():
            payload = part.get_payload(decode=True)
            if part.get_content_type() == "text/html" and isinstance(payload, bytes):
                return decode_markup(payload, part.get_content_charset())
    return decode_markup(content, charset)
