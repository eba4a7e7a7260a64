"""Split tuning rows so that no point is checked on a label that shaped it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sortline.arrays import Floats, Ints
from sortline.routing.expected_cost import ExpectedCostPoint
from sortline.routing.points import Point
from sortline.routing.stack import Stack
from sortline.tuning.expected_cost.stacking import stack_for
from sortline.tuning.rows import TuningRows

_MOST_COPIES = 10
"""More identical rows than this are objects that coarse features cannot tell apart, not copies."""
_FOLDS = 3


class Routed(NamedTuple):
    outcomes: Ints
    tvf: Ints


def originals(rows: TuningRows) -> Ints:
    """For each row, the first row that it may be a copy of, which is itself if there is none."""
    own = np.arange(len(rows))
    if rows.groups is None:
        return own
    _, first, group, sizes = np.unique(
        rows.groups, return_index=True, return_inverse=True, return_counts=True
    )
    return np.where(sizes[group] <= _MOST_COPIES, first[group], own)


def positions(rows: TuningRows, rng: np.random.Generator) -> Floats:
    """A place in (0, 1] for each row, spread evenly within each class. Copies share theirs.

    The rows up to any place are a stratified sample, and each class keeps a row at place 1.
    """
    original = originals(rows)
    order = rng.permutation(np.flatnonzero(original == np.arange(len(rows))))
    order = order[np.argsort(rows.labels[order], kind="stable")]
    labels = rows.labels[order]
    sizes = np.bincount(labels)
    ranks = np.arange(1, len(order) + 1) - (np.cumsum(sizes) - sizes)[labels]
    places = np.empty(len(rows))
    places[order] = ranks / sizes[labels]
    return places[original]


def sampled(rows: TuningRows, most: float) -> tuple[TuningRows, Ints]:
    """About `most` of the rows in their own mix, with one of each class, and their indices."""
    if len(rows) <= most:
        return rows, np.arange(len(rows))
    chosen = np.random.default_rng(0).random(len(rows)) < most / len(rows)
    last = np.full(len(rows.tree.classes), -1)
    last[rows.labels] = np.arange(len(rows))
    chosen[last[last >= 0]] = True
    return rows.take(np.flatnonzero(chosen)), np.flatnonzero(chosen)


def checkable_stack(rows: TuningRows) -> Stack | None:
    """The rows' stack, if each fold's other rows give one too, to be checked in its place."""
    stack = stack_for(rows)
    if stack is None or not _folds(rows) or any(not stack_for(seen) for seen, *_ in _folds(rows)):
        return None
    return stack


def stack_of(point: Point) -> Stack | None:
    return point.stack if isinstance(point, ExpectedCostPoint) else None


def route_unseen(rows: TuningRows, point: Point) -> Routed:
    """A stack has learnt these labels, so each row meets the stack of the other folds instead."""
    if isinstance(point, ExpectedCostPoint) and point.stack is not None:
        return route_folds(rows, lambda seen: replace(point, stack=stack_for(seen)))
    routes = rows.route(point)
    return Routed(routes.outcomes, routes.tvf)


def route_folds(rows: TuningRows, fit: Callable[[TuningRows], Point]) -> Routed:
    """Route each fold by the point that is fitted to the others. Without folds, all are rejects."""
    routed = Routed(np.full(len(rows), rows.tree.reject), np.zeros(len(rows), np.int64))
    for seen, unseen, held in _folds(rows):
        routes = unseen.route(fit(seen))
        routed.outcomes[held], routed.tvf[held] = routes.outcomes, routes.tvf
    return routed


def _folds(rows: TuningRows) -> list[tuple[TuningRows, TuningRows, Ints]]:
    """They stay with the rows, which never change, so that each fold's stack is fitted once."""
    if "limit_folds" not in vars(rows):
        folds = np.ceil(positions(rows, np.random.default_rng(0)) * _FOLDS)
        masks = [folds == fold for fold in np.unique(folds)]
        parts = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks if not mask.all()]
        vars(rows)["limit_folds"] = [(rows.take(a), rows.take(b), b) for a, b in parts]
    kept: list[tuple[TuningRows, TuningRows, Ints]] = vars(rows)["limit_folds"]
    return kept
