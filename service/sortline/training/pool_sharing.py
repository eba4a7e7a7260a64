"""Joining fitted members, so that a training row that several of them hold is stored once."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.scoring.neighbours import Neighbours
from sortline.scoring.pool_members import Members, Separate, SharedKnns, SharedSvms
from sortline.scoring.single import FittedScorer
from sortline.scoring.svm import SupportVectors


def joined(scorers: Sequence[FittedScorer]) -> Members:
    """The scorers have one type, the same parameters, and the same scaling of the same features."""
    first = scorers[0]
    if isinstance(first, SupportVectors):
        svms = cast(Sequence[SupportVectors], scorers)
        alphas = np.concatenate([svm.alphas.ravel() for svm in svms])
        biases = np.array([svm.biases for svm in svms])
        return SharedSvms(first.scaling, *_shared_points(svms), alphas, biases, first.gamma)
    if isinstance(first, Neighbours):
        knns = cast(Sequence[Neighbours], scorers)
        blurs = np.array([knn.blur for knn in knns])
        return SharedKnns(first.scaling, *_shared_points(knns), first.k, blurs)
    return Separate(
        first.inputs, tuple(scorers), np.tile(np.arange(first.inputs), (len(scorers), 1))
    )


def _shared_points(scorers: Sequence[SupportVectors | Neighbours]) -> tuple[Floats, Ints, Ints]:
    """The distinct points, each member's picks among them, and each member's class starts."""
    places: dict[bytes, int] = {}
    picks = [
        places.setdefault(point.tobytes(), len(places))
        for scorer in scorers
        for point in scorer.points.T
    ]
    points = np.frombuffer(b"".join(places)).reshape(len(places), scorers[0].inputs)
    starts = np.array([scorer.starts for scorer in scorers])
    return points.T.copy(), np.array(picks, dtype=np.int64), starts
