"""Guesses the encoding of text that is not Unicode and does not say what it is."""

from charset_normalizer import from_bytes


def guess_encoding(content: bytes) -> str:
    best = from_bytes(content).best()
    return best.encoding if best else "cp1252"
