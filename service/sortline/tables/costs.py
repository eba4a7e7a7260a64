"""A labelled cost matrix from a CSV file or a sheet."""

from sortline.tables.options import Bounds, FileOptions

_BOUNDS = Bounds(cells=2**21, expanded_bytes=2**29, seconds=30)


def read_costs(
    data: bytes, *, sheet: str | None = None, options: FileOptions | None = None
) -> dict[str, dict[str, float]]:
    """`costs[true class][decision]`, from true classes down the side and decisions along the top.

    Rows and columns may come in any order. An empty cell for a right decision is left out, and
    any other is refused. `sheet` takes the place of `options.sheet`.
    """
    # Imported on first use, as in `read_dataset`.
    from sortline.tables.formats import open_table
    from sortline.tables.matrix import to_costs

    options = options or FileOptions()
    options = options if sheet is None else options.model_copy(update={"sheet": sheet})
    return to_costs(open_table(data, [], options, _BOUNDS), options)
