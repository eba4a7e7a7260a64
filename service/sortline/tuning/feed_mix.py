"""The feed's class mix, from a line's decision counts.

The counts are the mix passed through the point's confusion matrix, so the mix follows by least
squares with no negative share. The weights allow for chance in the counts and in the matrix, which
is itself measured on the tuning rows.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc, ndtri

from sortline.arrays import Floats
from sortline.errors import InvalidInput, listing, suggest
from sortline.routing.points import Point
from sortline.schema import Answer
from sortline.tuning.measures import tabulate
from sortline.tuning.rows import TuningRows

_CONFIDENCE = 0.95
_POOR_FIT = 0.001
_VAGUE = 0.25
"""The standard deviation of a share beyond which the counts say next to nothing about it."""
_REWEIGHTINGS = 5


class ClassShare(Answer):
    share: float
    low: float
    high: float


class FeedMix(Answer):
    """Shares of the feed, by mass if the tuning rows have mass and by count otherwise."""

    priors: dict[str, float]
    """Ready to send as a tuning request's `priors`: the classes with tuning rows, summing to 1."""
    classes: dict[str, ClassShare]
    confidence: float
    """That of each class's interval."""
    decisions: float
    """How many decisions were counted."""
    notes: list[str]
    """Reasons to distrust the estimate, if there are any."""


def estimate_mix(rows: TuningRows, point: Point, counts: Mapping[str | None, float]) -> FeedMix:
    """`counts` are decisions made under `point`, by class; `None` counts the unsure rows."""
    classes = rows.tree.classes
    seen = _decision_counts(counts, classes)
    confusion = tabulate(rows.labels, rows.route(point).outcomes, None, len(classes))
    known = confusion.sum(axis=1) > 0
    # A class without tuning rows is a detector's `otherwise`. Take it to be always turned away.
    confusion[~known] = np.eye(*confusion.shape)[~known] * len(rows)
    amounts, covariance, misfit = _unmix(confusion, seen)
    shares, spreads = _shares(rows, amounts, covariance)
    reach = float(ndtri((1 + _CONFIDENCE) / 2)) * spreads
    low, high = np.maximum(shares - reach, 0.0), np.minimum(shares + reach, 1.0)
    usable = shares * known if shares @ known > 0 else known.astype(np.float64)
    vague = np.sqrt(np.diag(covariance)) > _VAGUE * seen.sum()
    return FeedMix(
        priors={classes[at]: usable[at] / usable.sum() for at in np.flatnonzero(known)},
        classes={
            name: ClassShare(share=shares[at], low=low[at], high=high[at])
            for at, name in enumerate(classes)
        },
        confidence=_CONFIDENCE,
        decisions=seen.sum(),
        notes=_notes(
            rows,
            vague=[classes[at] for at in np.flatnonzero(vague)],
            unknown=[classes[at] for at in np.flatnonzero(~known)],
            fit=float(chdtrc(len(seen) - np.count_nonzero(amounts), misfit)),
        ),
    )


def _decision_counts(counts: Mapping[str | None, float], classes: tuple[str, ...]) -> Floats:
    for name, count in counts.items():
        if name is not None and name not in classes:
            raise InvalidInput(f"counts: there is no class {name!r}. {suggest(name, classes)}")
        if not 0 <= count <= 1e15:
            raise InvalidInput(f"counts: {name!r} has {count}. Give a count from 0 to 1e15.")
    seen = np.array([counts.get(name, 0.0) for name in (*classes, None)], dtype=np.float64)
    if seen.sum() < 1:
        raise InvalidInput("counts: there are no decisions to go by. Count at least one.")
    return seen


def _unmix(confusion: Floats, seen: Floats) -> tuple[Floats, Floats, float]:
    """Each class's rows in the feed, their covariance, and the chi-square of the fit."""
    sizes = confusion.sum(axis=1)
    rates = confusion / sizes[:, None]
    # An empty cell is no proof that its rate is 0, so for the noise each class gets one more row.
    doubted = (confusion + 1 / len(seen)) / (sizes[:, None] + 1)
    usual = amounts = sizes / sizes.sum() * seen.sum()
    # A faint pull to the tuning rows' mix settles whatever the counts leave open.
    pull = np.eye(len(sizes)) / (2 * seen.sum()) ** 2
    for _ in range(_REWEIGHTINGS):
        leverage = amounts**2 / sizes
        noise = np.diag((amounts + leverage) @ doubted + 1) - (doubted.T * leverage) @ doubted
        # Rounding must not make the noise singular when the counts dwarf the tuning rows.
        precision = np.linalg.inv(noise + 1e-9 * np.diag(np.diag(noise)))
        information = rates @ precision @ rates.T + pull
        information += 1e-12 * np.diag(np.diag(information))
        amounts = _least_non_negative(information, rates @ precision @ seen + pull @ usual)
    residual = seen - amounts @ rates
    amounts = amounts if amounts.any() else usual
    return amounts, np.linalg.inv(information), float(residual @ precision @ residual)


def _least_non_negative(matrix: Floats, target: Floats) -> Floats:
    """Minimise x @ matrix @ x / 2 - target @ x over x >= 0, by Murty's pivoting rule."""
    free = np.ones(len(target), dtype=bool)
    for _ in range(20 * len(target)):
        solution = np.zeros(len(target))
        solution[free] = np.linalg.solve(matrix[np.ix_(free, free)], target[free])
        wrong = np.flatnonzero(np.where(free, solution, matrix @ solution - target) < 0)
        if not len(wrong):
            break
        free[wrong[-1]] ^= True
    return np.maximum(solution, 0.0)


def _shares(rows: TuningRows, amounts: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Each class's share of the feed's mass, and its standard deviation by the delta method."""
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass / rows.mass.mean()
    sizes = np.bincount(rows.labels, minlength=len(amounts))
    divisors = np.maximum(sizes, 1)
    means = np.where(sizes > 0, np.bincount(rows.labels, mass, len(amounts)) / divisors, 1.0)
    scatter = np.bincount(rows.labels, (mass - means[rows.labels]) ** 2, len(amounts)) / divisors
    masses = amounts * means
    covariance = covariance * np.outer(means, means)
    covariance += np.diag(scatter * (amounts**2 / divisors + amounts))
    shares = masses / masses.sum()
    slopes = (np.eye(len(shares)) - shares[:, None]) / masses.sum()
    return shares, np.sqrt(np.maximum(np.diag(slopes @ covariance @ slopes.T), 0.0))


def _notes(rows: TuningRows, *, vague: list[str], unknown: list[str], fit: float) -> list[str]:
    notes = []
    if vague:
        notes.append(
            f"These counts cannot tell the shares of {listing(vague)}: there are too few, or the "
            "point treats the classes alike. Count for longer, or under another point."
        )
    if unknown:
        notes.append(
            f"There are no tuning rows of {listing(unknown)}. The share assumes that the detector "
            "turns all such rows away, and it is left out of the priors."
        )
    if fit < _POOR_FIT:
        notes.append(
            "No mix of the classes explains these counts. The classes themselves may have "
            "changed, or the counts are from another point. Refresh with newly labelled rows."
        )
    if rows.provenance == "reused":
        notes.append(
            "The nodes were fitted on the tuning rows, so their confusions are understated and "
            "the intervals are too narrow."
        )
    return notes
