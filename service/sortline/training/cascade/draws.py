"""What each member of a pool is fitted on: drawn rows, or drawn features."""

from collections.abc import Callable, Iterator
from math import comb

import numpy as np

from sortline.arrays import Floats, Ints, Mask
from sortline.scoring.single import FittedScorer

DRAWN_SHARE = 0.66
"""The cascade paper's size of a draw, for bagging and boosting alike."""


def draw(labels: Ints, weights: Floats, rng: np.random.Generator) -> Ints:
    """66% of the rows, with replacement and by weight. One row of each class is drawn first."""
    # The least of exponential waiting times falls to each row in proportion to its rate.
    order = np.argsort(rng.exponential(size=len(labels)) / weights)
    firsts = order[np.unique(labels[order], return_index=True)[1]]
    more = max(0, round(DRAWN_SHARE * len(labels)) - len(firsts))
    return np.concatenate([firsts, rng.choice(len(labels), more, p=weights / weights.sum())])


def boosted(
    fit: Callable[[Floats], FittedScorer],
    mistakes: Callable[[FittedScorer], Mask],
    start: Floats,
) -> Iterator[FittedScorer]:
    """Members without end, by AdaBoost.M1 with resampling from the weights `start`.

    After each round the rows that its member got wrong hold half of the weight. A round with no
    error, or with half of the weight wrong already, would end AdaBoost. Here the weights go back
    to `start` instead, so the pool always fills.
    """
    weights = start
    while True:
        member = fit(weights)
        yield member
        wrong = mistakes(member)
        error = weights[wrong].sum() / weights.sum()
        weights = weights / np.where(wrong, 2 * error, 2 - 2 * error) if 0 < error < 0.5 else start


def subspaces(features: int, each: int, size: int, rng: np.random.Generator) -> Ints:
    """(members, each): `size` different sets of features, or all that exist if there are fewer."""
    wanted = min(size, comb(features, each))
    found: dict[tuple[int, ...], None] = {}
    while len(found) < wanted:
        found[tuple(np.sort(rng.choice(features, each, replace=False)).tolist())] = None
    return np.array(list(found), dtype=np.int64)
