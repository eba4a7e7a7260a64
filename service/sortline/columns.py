"""The one rule for matching a column's name."""

from collections.abc import Iterable, Sequence


def find_columns(names: Iterable[str], columns: Sequence[str]) -> list[int | None]:
    """The position in `columns` of each name, or `None`, in time linear in both lengths.

    Spaces around a name never count. Letter case counts only to choose between columns that
    differ in nothing else, and a name that still fits several columns matches none.

    >>> find_columns(["AREA", "x", "X", "mass"], [" area", "X", "x"])
    [0, 2, 1, None]
    """
    exact = _positions(column.strip() for column in columns)
    folded = _positions(column.strip().casefold() for column in columns)
    return [exact.get(name, folded.get(name.casefold())) for name in map(str.strip, names)]


def find_column(name: str, columns: Sequence[str]) -> int | None:
    """`find_columns` for one name."""
    return find_columns([name], columns)[0]


def _positions(keys: Iterable[str]) -> dict[str, int | None]:
    positions: dict[str, int | None] = {}
    for position, key in enumerate(keys):
        positions[key] = None if key in positions else position
    return positions
