"""The suffix that suits a media type, for files whose names do not tell their kind."""

_OFFICE = "application/vnd.openxmlformats-officedocument."
DOCX = f"{_OFFICE}wordprocessingml.document"
PPTX = f"{_OFFICE}presentationml.presentation"
XLSX = f"{_OFFICE}spreadsheetml.sheet"

_SUFFIXES_OF_TYPE = {
    "text/html": (".html", ".htm", ".xhtml"),
    "application/xhtml+xml": (".html", ".htm", ".xhtml"),
    "text/markdown": (".md", ".markdown", ".mdx"),
    "text/csv": (".csv", ".tsv"),
    "text/tab-separated-values": (".tsv", ".csv"),
    "text/x-rst": (".rst",),
    "application/pdf": (".pdf",),
    "application/epub+zip": (".epub",),
    DOCX: (".docx",),
    PPTX: (".pptx",),
    XLSX: (".xlsx",),
}


def with_suffix(name: str, media_type: str) -> str:
    suffixes = _SUFFIXES_OF_TYPE.get(media_type, ("",))
    return name if name.lower().endswith(suffixes) else name + suffixes[0]
