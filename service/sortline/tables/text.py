"""Bytes as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

import chardet

from sortline.errors import InvalidInput, TooLarge

_CHUNK = 2**22
_SAMPLE = 2**16
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def find_encoding(file: BinaryIO) -> str:
    """UTF-8, UTF-16 or Windows-1252.

    A table of numbers holds too little language to tell more code pages apart: left to choose
    among all, the detector reads "pêche" as Polish. Users name any other encoding.
    """
    sample = _telling_part(file)
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise _not_text("UTF-8, UTF-16 or Windows-1252")
    return found["encoding"]


def _telling_part(file: BinaryIO) -> bytes:
    """The first stretch that is not ASCII, which may come late in a sorted file."""
    first = part = file.read(_SAMPLE)
    while part and part.isascii():
        part = file.read(_SAMPLE)
    sample = (part or first) + file.read(_SAMPLE)
    file.seek(0)
    return sample


@contextmanager
def decoding(encoding: str) -> Iterator[None]:
    """Turn a failure to decode into a message."""
    try:
        yield
    except UnicodeError as error:
        raise _not_text(encoding) from error


def open_text(file: BinaryIO, encoding: str) -> TextIO:
    """Text whose lines all end in a bare line feed."""
    try:
        return io.TextIOWrapper(file, encoding)
    except LookupError as error:
        raise InvalidInput(
            f"`encoding` is {encoding!r}, which is no known text encoding. Use a name such as "
            "'utf-8', 'cp1251' or 'shift_jis'."
        ) from error


def read_opening(text: TextIO, length: int) -> str:
    """The first characters, leaving the text and its file at their start."""
    with decoding(text.encoding):
        opening = text.read(length)
    text.seek(0)
    return opening.removeprefix("\ufeff")


def whole_lines(text: TextIO, longest: int) -> Iterator[str]:
    """The text in chunks of whole lines, each with its line end, and no byte-order mark."""
    with text, decoding(text.encoding):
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


def _not_text(encoding: str) -> InvalidInput:
    return InvalidInput(
        f"The file is not {encoding} text: it has NUL or other bytes that do not belong there. "
        "Send CSV, TSV, Excel, Parquet, JSON or ARFF, or name a text file's `encoding`."
    )
