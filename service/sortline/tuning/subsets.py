"""A few of many tuning rows."""

import numpy as np

from sortline.tuning.rows import TuningRows

_FEWEST = 20
"""Rows of one class."""


def sample(rows: TuningRows, most: int) -> TuningRows:
    """About `most` of the rows, the same each time.

    Half follow the mix and half are spread evenly, so that a rare class keeps its rows. A loss is
    unbiased on them all the same, since the priors weigh the classes.
    """
    if len(rows) <= most:
        return rows
    kept: dict[int, TuningRows] = vars(rows).setdefault("samples", {})
    if most not in kept:
        counts = np.bincount(rows.labels)
        wanted = most / 2 * (counts / len(rows) + 1 / np.count_nonzero(counts))
        chances = np.maximum(wanted, _FEWEST) / np.maximum(counts, 1)
        drawn = np.random.default_rng(most).random(len(rows)) < chances[rows.labels]
        kept[most] = rows.take(np.flatnonzero(drawn))
    return kept[most]
