"""How a text file marks off its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from sortline.tables.layout import commonest
from sortline.tables.options import Delimiter
from sortline.tables.spelling import looks_like_number

# In order of precedence: the later a character stands, the likelier it is to occur within a cell.
_CHARACTERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_WRAPPED_LINE = re.compile(r'^"((?:[^"\n]|"")*+)"$', re.MULTILINE)
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class Dialect:
    """`wrapped` lines stand wholly in quotes, as a spreadsheet saves rows that it did not split."""

    delimiter: str
    wrapped: bool = False

    def unwrap(self, text: str) -> str:
        if not self.wrapped:
            return text
        return _WRAPPED_LINE.sub(lambda line: line[1].replace('""', '"'), text)

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        """The cells of lines that are already unwrapped."""
        if self.delimiter == " ":
            lines = (line.strip(" \n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)


def find_dialect(lines: list[str], delimiter: Delimiter | None) -> Dialect:
    """The dialect that cuts the most numbers out of a file's first lines.

    Counting numbers, where `csv.Sniffer` counts characters, is what tells `1,5;2,5` from `1,5,a;b`.
    Spaces are the last resort, since they also stand between a number and its unit.
    """
    characters = [_CHARACTERS[delimiter]] if delimiter else list(_CHARACTERS.values())
    text = "".join(lines)
    wrappings = (False, True) if _WRAPPED_LINE.search(text) else (False,)
    merits = {
        dialect: merit
        for dialect in (Dialect(mark, wrapped) for wrapped in wrappings for mark in characters)
        if dialect.delimiter in text and (merit := _merit(dialect, lines))
    }
    return max(merits, key=merits.__getitem__, default=Dialect(characters[0]))


def _merit(dialect: Dialect, lines: list[str]) -> tuple[bool, bool, int] | None:
    """`None` unless the dialect splits the usual line."""
    filled = (dialect.unwrap(line) for line in reversed(lines) if line.strip())
    try:
        rows = [next(dialect.rows([line])) for line in islice(filled, _SAMPLE_LINES)]
    except csv.Error:
        return None
    split = [row for row in rows if len(row) > 1]
    if commonest(map(len, rows)) < 2:
        return None
    numbers = sum(looks_like_number(cell) for row in split for cell in row)
    return not dialect.wrapped, dialect.delimiter != " ", numbers
