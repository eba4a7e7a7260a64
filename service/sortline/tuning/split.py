"""Keep the labels that shape a search apart from those that check its result."""

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.tuning.evidence import originals
from sortline.tuning.rows import TuningRows

_DRAWN = 6000


def positions(rows: TuningRows, rng: np.random.Generator) -> Floats:
    """A place in (0, 1] for each row, spread evenly within each class. Copies share theirs.

    The rows up to any place are a stratified sample, and each class keeps a row at place 1.
    """
    original = originals(rows)
    order = rng.permutation(np.flatnonzero(original == np.arange(len(rows))))
    order = order[np.argsort(rows.labels[order], kind="stable")]
    labels = rows.labels[order]
    sizes = np.bincount(labels)
    places = np.empty(len(rows))
    places[order] = (np.arange(1, len(order) + 1) - (np.cumsum(sizes) - sizes)[labels]) / sizes[
        labels
    ]
    return places[original]


def part(rows: TuningRows, chosen: Ints) -> TuningRows:
    """The chosen rows, in order. All of them are the rows themselves, with what those keep."""
    return rows if len(chosen) == len(rows) else rows.take(chosen)


def stand_ins(rows: TuningRows, rng: np.random.Generator) -> TuningRows:
    """Rows with labels drawn from the nodes' own probabilities, so that no real label is spent."""
    chosen = np.resize(rng.permutation(len(rows)), _DRAWN)
    drawn = rows.take(chosen)
    beliefs = _class_probabilities(drawn) * (np.bincount(rows.labels, None, drawn.tree.reject) > 0)
    # A little doubt keeps a row possible when all that the nodes believe in has no rows.
    totals = np.cumsum(beliefs + 1e-300 * (beliefs.sum(axis=0) > 0), axis=1)
    labels = (totals < rng.random((len(chosen), 1)) * totals[:, -1:]).sum(axis=1)
    return TuningRows(rows.tree, labels, drawn.soft, rows.provenance, drawn.mass)


def _class_probabilities(rows: TuningRows) -> Floats:
    """(rows, classes): the product down a hierarchy, or the mean of a cascade's steps."""
    factors = [
        np.where(right >= 0, probabilities[:, right], 1.0)
        for probabilities, right in zip(rows.probabilities, rows.tree.right_branch, strict=True)
    ]
    beliefs: Floats = (np.mean if rows.tree.is_cascade else np.prod)(factors, axis=0)
    return beliefs
