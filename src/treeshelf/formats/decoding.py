"""Bytes to text, whatever the encoding and line ends."""

import codecs
import re

from treeshelf.formats.request import ReadRequest

_MARKS = (  # UTF-32 first: its mark begins with that of UTF-16
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Files that name one of these are, in practice, written in its superset.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_CONTROLS = re.compile("[\x00-\x07\x0e-\x19\x1c-\x1f]")
_MAX_CONTROL_SHARE = 0.02  # random bytes have five times as many
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_SAMPLE_BYTES = 16_384


def read_text(request: ReadRequest) -> str:
    return decode(request.path.read_bytes(), request.charset)


def decode(content: bytes, declared: str | None = None) -> str:
    """Decode, with one kind of line end. The bytes outweigh a declaration, which can be wrong."""
    text = _decode(content, declared).lstrip("\ufeff").rstrip("\x1a\x00")
    text = _TERMINAL_COLOUR.sub("", text)
    return re.sub(r"\r\r\n|\r\n?", "\n", text).replace("\x00", "")


def is_binary(head: bytes) -> bool:
    text = head.decode(_wide_encoding(head) or "latin-1", "replace")
    text = text.rstrip("\x00") or text  # text is padded with NUL by some transfers
    return len(_CONTROLS.findall(text)) > max(1, _MAX_CONTROL_SHARE * len(text))


def codec_named(name: str | None) -> str | None:
    """Python's codec for a declared 8-bit or multi-byte encoding, if it has one."""
    try:
        codec = codecs.lookup((name or "").strip().lower().removeprefix("x-")).name
        reads_ascii = b"a\\u0041+-".decode(codec) == "a\\u0041+-"
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(codec, codec) if reads_ascii and codec != "idna" else None


def _decode(content: bytes, declared: str | None) -> str:
    if wide := _wide_encoding(content[:_SAMPLE_BYTES]):
        return content.decode(wide, "replace")
    if content.isascii():
        return content.decode("iso2022_jp_ext" if b"\x1b$B" in content else "ascii", "replace")
    if (text := _as_utf8(content)) is not None:
        return text
    codec = codec_named(declared)
    if codec is None or codec == "utf-8":
        from treeshelf.formats.charsets import guess_encoding

        codec = guess_encoding(content)
    return content.decode(codec, "replace")


def _as_utf8(content: bytes) -> str | None:
    """UTF-8, also where its end is cut off or a few Windows characters were pasted in."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        text = content.decode("utf-8", "surrogateescape")
    stray = len(_ESCAPED_BYTE.findall(text))
    sound = len(text) - len(text.encode("ascii", "ignore")) - stray
    if sound < 2 * stray and not content.startswith(codecs.BOM_UTF8):
        return None
    return _ESCAPED_BYTE.sub(
        lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), text
    )


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, from a byte-order mark or from where spaces and line ends have NULs."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.rstrip(b"\x00").count(0) < 2:
        return None
    best, most = None, 0
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "replace")
        plain = len(re.findall("[\t\n\r -~]", text))
        faults = len(re.findall("[\x00-\x07\ue000-\uf8ff\ufffd]", text))
        if plain > most and faults <= 1 + len(text) / 100 and 16 * plain >= head.count(0):
            best, most = encoding, plain
    return best if most >= len(head) / 200 else None
