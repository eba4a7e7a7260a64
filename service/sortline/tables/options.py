"""What a user may say about a file, and how large a file may be."""

from dataclasses import dataclass

from sortline.schema import Label, Request


class ReadOptions(Request):
    """How to read a file of labelled rows."""

    label: Label = "label"
    """The column that holds each row's class."""

    weight: Label | None = None
    """A column that holds each row's mass, so that loss, purity and yield count mass."""

    ignore: list[Label] = []
    """Columns to leave out, such as ids and comments."""


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The sizes past which a file is refused as `TooLarge`."""

    rows: int = 10_000_000
    features: int = 10_000
    cells: int = 100_000_000
    classes: int = 1_000
    expanded_bytes: int = 2**30
