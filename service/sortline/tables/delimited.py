"""Delimited text, read a chunk of lines at a time.

Arrow parses a chunk in which every line is one full row. The few chunks with blank lines, ragged
rows or line breaks within cells go to the `csv` module, which keeps count of the rows.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sortline.errors import InvalidInput
from sortline.tables.bounds import Bounds
from sortline.tables.dialect import Dialect, find_dialect
from sortline.tables.layout import Layout, extent, find_layout
from sortline.tables.options import FileOptions
from sortline.tables.table import Block, Cells, Table, matching

_HEAD_LINES = 100
_HEAD_LENGTH = 2**17


def read_delimited(
    chunks: Iterator[str],
    wanted: Sequence[str],
    options: FileOptions,
    bounds: Bounds,
    *,
    first_row: int = 1,
) -> Table:
    """The table in chunks of whole lines. Messages call the first row `first_row`."""
    first = next(chunks, "")
    if not first.strip():
        raise InvalidInput("The file is empty. Send a header and at least one row.")
    lines = _head(first, options.header or 0)
    dialect = find_dialect(lines, options.delimiter)
    head = list(_numbered(dialect.rows(map(dialect.unwrap, lines)), first_row))
    bounds.check_shape(0, max(len(row) for _, row in head))
    layout = find_layout([row for _, row in head], wanted, options.header)
    body = _Lines(map(dialect.unwrap, chain([first], chunks)))
    deque(islice(dialect.rows(body), layout.start), maxlen=0)
    return Table(
        header=layout.names,
        blocks=_blocks(body, dialect, layout, bounds, first_row + layout.start),
        notes=layout.notes,
        has_header=layout.has_header,
        continental=dialect.delimiter == ";",
    )


class _Lines:
    """Chunks of text that can be taken whole or line by line."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._chunk = ""
        self._at = 0

    def __iter__(self) -> Iterator[str]:
        while self._refill():
            start, self._at = self._at, self._chunk.index("\n", self._at) + 1
            yield self._chunk[start : self._at]

    def chunk(self) -> str:
        """The rest of the current chunk, or else the next one. Empty at the end of the text."""
        self._refill()
        rest, self._at = self._chunk[self._at :], len(self._chunk)
        return rest

    def _refill(self) -> bool:
        if self._at == len(self._chunk):
            self._chunk, self._at = next(self._chunks, ""), 0
        return bool(self._chunk)


def _head(chunk: str, header: int) -> list[str]:
    """Enough lines to find the layout in: fewer where they are long."""
    lines: list[str] = []
    length = 0
    for line in islice(_Lines(iter([chunk])), header + _HEAD_LINES):
        lines.append(line)
        length += len(line)
        if length > _HEAD_LENGTH and len(lines) > header + _HEAD_LINES // 10:
            break
    return lines


def _blocks(
    lines: _Lines, dialect: Dialect, layout: Layout, bounds: Bounds, first_row: int
) -> Iterator[Block]:
    row = first_row
    while chunk := lines.chunk():
        count = chunk.count("\n")
        bounds.check_shape(row - first_row + count, len(layout.names))
        if columns := _full_rows(chunk, count, dialect.delimiter, len(layout.names)):
            yield _without_blank_rows(Block(np.arange(row, row + count), columns))
        else:
            block, count = _any_rows(chunk, lines, dialect, layout, row)
            yield block
        row += count


def _full_rows(chunk: str, count: int, delimiter: str, width: int) -> list[Cells] | None:
    """The columns of a chunk if each of its `count` lines is a row of `width` cells."""
    if delimiter == " " or ('"' in chunk and (f'{delimiter} "' in chunk or '\n "' in chunk)):
        return None
    # A quote that the last line leaves open swallows this extra row, and so shows in the count.
    data = (chunk + delimiter.join("0" * width) + "\n").encode(errors="replace")
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != count + 1:
        return None
    return list(table.slice(0, count).combine_chunks().to_batches()[0].columns)


def _any_rows(
    chunk: str, following: _Lines, dialect: Dialect, layout: Layout, first_row: int
) -> tuple[Block, int]:
    """The rows that begin in `chunk`, and their count with blank ones included."""
    text, width, named = io.StringIO(chunk), len(layout.names), extent(layout.names)
    shortest = named if layout.has_header else width
    numbers, rows, ragged = [], [], {}
    number = first_row
    for number, row in _numbered(dialect.rows(chain(text, following), strict=True), first_row):
        if extent(row):
            if not shortest <= len(row) <= width:
                ragged[number] = len(row)
            numbers.append(number)
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
        if text.tell() == len(chunk):
            break
    cells = zip(*rows, strict=True) if rows else [()] * width
    columns = [pa.array(column, pa.string()) for column in cells]
    return Block(np.array(numbers, dtype=np.int64), columns, ragged), number - first_row + 1


def _numbered(rows: Iterator[list[str]], number: int) -> Iterator[tuple[int, list[str]]]:
    try:
        for row in rows:
            yield number, row
            number += 1
    except csv.Error as error:
        raise InvalidInput(
            f"Row {number} cannot be split into cells ({error}). Close any quote that it opens, "
            "and double the quotes within a quoted cell."
        ) from error


def _without_blank_rows(block: Block) -> Block:
    blank = np.arange(len(block.rows))
    for cells in block.columns:
        blank = blank[matching(cells.take(blank), r"[\s\pZ]*")]
        if not len(blank):
            return block
    kept = np.delete(np.arange(len(block.rows)), blank)
    return Block(block.rows[kept], [cells.take(kept) for cells in block.columns])
