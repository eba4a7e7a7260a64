"""A labelled cost matrix from a CSV file or a sheet."""

from sortline.tables.options import Bounds, FileOptions

_BOUNDS = Bounds(cells=2**21, expanded_bytes=2**29, seconds=30)


def read_costs(data: bytes, options: FileOptions | None = None) -> dict[str, dict[str, float]]:
    """`costs[true class][decision]`, from true classes down the side and decisions along the top.

    Rows and columns may come in any order. An empty cell for a right decision is left out, and
    any other is refused.
    """
    # Imported on first use, as in `read_dataset`.
    from sortline.tables.formats import open_table
    from sortline.tables.matrix import to_costs

    options = options or FileOptions()
    return to_costs(open_table(data, [], options, _BOUNDS), options)
