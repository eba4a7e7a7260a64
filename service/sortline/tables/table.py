"""What every format is read into: named columns of cells, a block of rows at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sortline.arrays import Ints
from sortline.errors import InvalidInput
from sortline.tables.options import DecimalMark
from sortline.tables.spelling import spell

Cells: TypeAlias = Any
"""An Arrow column without nulls: text, or numbers where the format stores them as such."""

Mask = NDArray[np.bool_]

_SHOWN = 60


@dataclass(frozen=True)
class Block:
    """Consecutive rows. `rows` holds their numbers as the user's editor shows them, and `ragged`
    the cell count of each row, by number, whose cells do not line up with the columns."""

    rows: Ints
    columns: list[Cells]
    ragged: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Table:
    """`blocks` can be read once. A column that the file leaves unnamed is called `column_N`."""

    names: list[str]
    blocks: Iterator[Block]
    notes: list[str] = field(default_factory=list)
    unnamed: frozenset[int] = frozenset()
    has_header: bool = True
    decimal: DecimalMark | None = None
    """The decimal mark, where the format fixes it."""
    continental: bool = False
    """Whether the file hints at a locale in which 1.234 may mean 1234."""

    def gathered(self) -> Block:
        """All rows as one block. A ragged row is refused, since its cells may have shifted."""
        blocks = []
        for block in self.blocks:
            for row, count in block.ragged.items():
                raise InvalidInput(
                    f"Row {row} has {count} cell(s), but the table has {len(self.names)} columns. "
                    "Complete or remove the row, and quote any cell that holds the delimiter. If "
                    "the row is right, set `delimiter`."
                )
            blocks.append(block)
        if not any(len(block.rows) for block in blocks):
            raise InvalidInput("The file has no rows of data. Add some below the header.")
        columns = zip(*(block.columns for block in blocks), strict=True)
        rows = np.concatenate([block.rows for block in blocks])
        return Block(rows, [pa.chunked_array(parts) for parts in columns])


def column_name(position: int) -> str:
    return f"column_{position + 1}"


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Trimmed text, where a stored number is spelt out and a stored NaN is empty."""
    if pa.types.is_floating(cells.type):
        spelt = ["" if value != value else spell(value) for value in cells.to_pylist()]
        return pa.array(spelt, pa.string())
    return pc.utf8_trim_whitespace(cells.cast(pa.string()))


def as_numpy(cells: Cells) -> NDArray[Any]:
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def matching(text: Cells, pattern: str) -> Mask:
    """Which cells match `pattern` from end to end."""
    return as_numpy(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def shown(cells: Cells, position: int) -> str:
    """One cell, quoted for a message."""
    text = spell(cells[int(position)].as_py()).strip()
    return repr(text if len(text) <= _SHOWN else text[:_SHOWN] + "...")


def from_rows(rows: Sequence[Sequence[str]], width: int) -> list[Cells]:
    """Rows of `width` cells each, as columns."""
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.array(column, pa.string()) for column in columns]
