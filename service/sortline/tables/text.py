"""Bytes as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

import chardet

from sortline.errors import InvalidInput, TooLarge

_CHUNK = 2**22
_SAMPLE = 2**22
# A table of numbers holds too little language to tell more code pages apart: left to choose among
# all, the detector reads "pêche" as Polish. Users name any other encoding.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def open_text(file: BinaryIO, encoding: str | None) -> TextIO:
    """Text whose lines all end in a bare line feed; by default UTF-8, UTF-16 or Windows-1252."""
    if encoding is None:
        found = chardet.detect(
            _telling_part(file), max_bytes=2 * _SAMPLE, include_encodings=_ENCODINGS
        )
        encoding = "utf-8" if found["encoding"] == "ascii" else found["encoding"]
    if encoding is None:
        raise _not_text("UTF-8, UTF-16 or Windows-1252")
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError as error:
        raise InvalidInput(
            f"`encoding` is {encoding!r}, which is no known text encoding. Use a name such as "
            "'utf-8', 'cp1251' or 'shift_jis'."
        ) from error


def _telling_part(file: BinaryIO) -> bytes:
    """From the first block with more than ASCII in it: a sorted file's first accent may be late."""
    opening = block = file.read(_SAMPLE)
    while block and block.isascii():
        block = file.read(_SAMPLE)
    # The block may end within its only accent. A last byte more than the detector reads tells it
    # that a character at the very end is only cut short.
    part = block + file.read(_SAMPLE + 1) if block else opening
    file.seek(0)
    return part


def peek(text: TextIO, length: int = -1) -> str:
    """The first characters, or all, leaving the text at its start."""
    with _decoding(text):
        opening = text.read(length)
    text.seek(0)
    return opening.removeprefix("\ufeff")


def whole_lines(text: TextIO, longest: int) -> Iterator[str]:
    """The text in chunks of whole lines, each with its line end, and no byte-order mark."""
    with text, _decoding(text):
        while chunk := text.read(_CHUNK) + text.readline(longest + 1):
            if _has_long_line(chunk, longest):
                raise TooLarge(
                    f"The file has a line of more than {longest:,} characters. Send a table with "
                    "one row a line."
                )
            if "\0" in chunk:
                raise _not_text("plain")
            yield chunk.removeprefix("\ufeff") + ("" if chunk.endswith("\n") else "\n")


def _has_long_line(chunk: str, longest: int) -> bool:
    start = 0
    while len(chunk) - start > longest:
        start = chunk.rfind("\n", start, start + longest + 1) + 1
        if not start:
            return True
    return False


@contextmanager
def _decoding(text: TextIO) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise _not_text(text.encoding) from error


def _not_text(encoding: str) -> InvalidInput:
    return InvalidInput(
        f"The file is not {encoding} text: it has NUL or other bytes that do not belong there. "
        "Send CSV, TSV, Excel, Parquet, JSON or ARFF, or name a text file's `encoding`, such as "
        "cp1252."
    )
