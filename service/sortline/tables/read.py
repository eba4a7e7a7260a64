"""A file of labelled rows as a data set."""

from typing import NamedTuple

from sortline.dataset import Dataset
from sortline.tables.options import Bounds, ReadOptions


class Loaded(NamedTuple):
    """`notes` tell the user whatever was left out or changed."""

    dataset: Dataset
    notes: list[str]


def read_dataset(
    data: bytes,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - frozen
    bounds: Bounds = Bounds(),  # noqa: B008 - frozen
) -> Loaded:
    """Read CSV, TSV, a workbook, Parquet, JSON rows or ARFF, with classes in sorted order.

    Raises `InvalidInput`, naming row, column and remedy, or `TooLarge`.
    """
    # Imported on first use: Arrow would add to every server's start time and idle memory.
    import pyarrow

    from sortline.tables.formats import open_table
    from sortline.tables.labelled import to_dataset

    wanted = options.one_hot or [options.label]
    try:
        return Loaded(*to_dataset(open_table(data, wanted, options, bounds), options, bounds))
    finally:
        pyarrow.default_memory_pool().release_unused()
