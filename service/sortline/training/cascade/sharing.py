"""Joining fitted members, so that a training row that several of them hold is stored once."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from sortline.arrays import Floats, Ints
from sortline.folds import identities
from sortline.scoring.neighbours import Neighbours
from sortline.scoring.pools.knns import SharedKnns
from sortline.scoring.pools.members import Separate
from sortline.scoring.pools.pool import Members
from sortline.scoring.pools.svms import SharedSvms
from sortline.scoring.single import FittedScorer
from sortline.scoring.svm import SupportVectors
from sortline.training.examples import run_starts


def joined(scorers: Sequence[FittedScorer]) -> Members:
    """The scorers have one type, the same parameters, and the same scaling of the same features."""
    first = scorers[0]
    if isinstance(first, SupportVectors):
        svms = [_without_copies(svm) for svm in cast(Sequence[SupportVectors], scorers)]
        alphas = np.concatenate([svm.alphas.ravel() for svm in svms])
        biases = np.array([svm.biases for svm in svms])
        points, picks, starts, _ = _shared_points(svms)
        return SharedSvms(first.scaling, points, picks, starts, alphas, biases, first.gamma)
    if isinstance(first, Neighbours):
        knns = cast(Sequence[Neighbours], scorers)
        blurs = np.array([knn.blur for knn in knns])
        return SharedKnns(first.scaling, *_shared_points(knns), first.k, blurs)
    return Separate(
        first.inputs, tuple(scorers), np.tile(np.arange(first.inputs), (len(scorers), 1))
    )


def _without_copies(svm: SupportVectors) -> SupportVectors:
    """The same machine, where a row that was drawn twice is one vector with both weights."""
    owners = np.repeat(np.arange(len(svm.biases)), np.diff(svm.starts))
    copies = identities(np.column_stack([owners, svm.points.T]))
    firsts = np.unique(copies, return_index=True)[1]
    kept = np.sort(firsts)
    alphas = np.zeros((len(svm.biases), len(kept)))
    np.add.at(alphas.T, np.searchsorted(kept, firsts[copies]), svm.alphas.T)
    starts = np.searchsorted(kept, svm.starts)
    return replace(svm, points=svm.points.take(kept, axis=1), starts=starts, alphas=alphas)


def _shared_points(
    scorers: Sequence[SupportVectors | Neighbours],
) -> tuple[Floats, Ints, Ints, Ints]:
    """The distinct points by class, the members' picks and class starts, and the class runs."""
    starts = np.array([scorer.starts for scorer in scorers])
    picks: list[list[int]] = [[] for _ in scorers]
    distinct: list[bytes] = []
    counts = []
    for each in range(starts.shape[1] - 1):
        places: dict[bytes, int] = {}
        for scorer, own in zip(scorers, picks, strict=True):
            for point in scorer.points.T[scorer.starts[each] : scorer.starts[each + 1]]:
                own.append(places.setdefault(point.tobytes(), len(distinct) + len(places)))
        distinct += places
        counts.append(len(places))
    points = np.frombuffer(b"".join(distinct)).reshape(len(distinct), scorers[0].inputs)
    flat = np.array([place for own in picks for place in own], dtype=np.int64)
    return points.T.copy(), flat, starts, run_starts(counts)
