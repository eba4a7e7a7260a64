"""Rows to predict, from a file of any length."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.errors import InvalidInput
from sortline.tables.formats import open_table
from sortline.tables.numbers import Notation, find_notation
from sortline.tables.options import Bounds, FileOptions
from sortline.tables.selection import locate
from sortline.tables.table import Table, as_text

_ANY_LENGTH = Bounds(rows=sys.maxsize, cells=sys.maxsize, expanded_bytes=2**50, seconds=86_400)


@dataclass(frozen=True)
class Batch:
    """`values` is (rows, features), `rows` holds each row's number in the file, and `text` the
    cells of the carried columns, under the names that were asked for."""

    values: Floats
    rows: Ints
    text: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.rows)


def read_rows(
    path: Path,
    features: Sequence[str],
    *,
    batch: int,
    carry: Sequence[str] = (),
    options: FileOptions | None = None,
) -> Iterator[Batch]:
    """The file's rows in order, at most `batch` at a time. Only blank rows are skipped.

    A cell that holds no finite number is NaN, and so is a whole row with too many or too few
    cells. Delimited text and Parquet are read in bounded memory.
    """
    options = options or FileOptions()
    try:
        file = path.open("rb")
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    with file:
        source = file if file.seekable() else file.read()
        table = open_table(source, features, options, _ANY_LENGTH)
        for whole in _blocks(table, features, carry, options):
            for start in range(0, len(whole), batch):
                part = slice(start, start + batch)
                text = {name: cells[part] for name, cells in whole.text.items()}
                yield Batch(whole.values[part], whole.rows[part], text)


def _blocks(
    table: Table, features: Sequence[str], carry: Sequence[str], options: FileOptions
) -> Iterator[Batch]:
    needed = locate(table, features, "which the model needs")
    carried = dict(zip(carry, locate(table, carry, "which is to be carried"), strict=True))
    notation = None
    for block in table.blocks:
        columns = [(table.names[at], block.columns[at]) for at in needed]
        notation = notation or find_notation(table, options.decimal, block.rows, columns)
        values = np.column_stack([(notation or Notation()).parse(cells) for _, cells in columns])
        values[~np.isfinite(values)] = np.nan
        values[np.isin(block.rows, list(block.ragged))] = np.nan
        text = {name: as_text(block.columns[at]).to_pylist() for name, at in carried.items()}
        yield Batch(values, block.rows, text)
