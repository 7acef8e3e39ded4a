"""EPUB 2 and 3: read into blocks, and served chapter by chapter to the viewer."""

from treeshelf.formats.epub.viewer import Chapter, chapter_html, chapters, resource

__all__ = ["Chapter", "chapter_html", "chapters", "resource"]
