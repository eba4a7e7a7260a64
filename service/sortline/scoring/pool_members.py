"""The members of a pool. Each kind gives `soft` outputs of shape (rows, members, outputs).

SVMs and KNNs that were drawn from the same training rows hold each of those rows once, so one
kernel or distance matrix serves them all.
"""

import msgspec
import numpy as np

from sortline.arrays import Floats, Ints, require, require_floats, require_indices
from sortline.compiled import kernel
from sortline.scoring.base import outputs_for
from sortline.scoring.neighbours import vote
from sortline.scoring.scaling import Scaling, scaled
from sortline.scoring.single import FittedScorer
from sortline.scoring.svm import couple
from sortline.scoring.vectors import BLOCK, decay, require_runs, squared_distances


class _Members(msgspec.Struct, frozen=True, eq=False, tag_field="kind"):
    pass


class Separate(_Members, frozen=True, tag="separate"):
    """Scorers of any type. `columns` (members, features a member) are places among the `inputs`."""

    inputs: int
    scorers: tuple[FittedScorer, ...]
    columns: Ints

    def __post_init__(self) -> None:
        require_indices(self.columns, len(self.scorers), None, below=self.inputs)
        shapes = {(scorer.inputs, scorer.outputs) for scorer in self.scorers}
        require([shape[0] for shape in shapes] == [self.columns.shape[1]], "members of one shape")

    def __len__(self) -> int:
        return len(self.scorers)

    @property
    def outputs(self) -> int:
        return self.scorers[0].outputs

    @property
    def tvf(self) -> int:
        return self.columns.size

    def soft(self, values: Floats) -> Floats:
        soft = np.empty((len(values), len(self), self.outputs))
        for at, scorer in enumerate(self.scorers):
            soft[:, at] = scorer.score(values.take(self.columns[at], axis=1))
        return soft


class _Shared(_Members, frozen=True):
    """Members over the same scaled `points` (features, points).

    `picks` lists the first member's points, then the second's, and so on. Within member m's part,
    those of class i are at `starts[m, i]:starts[m, i + 1]`.
    """

    scaling: Scaling
    points: Floats
    picks: Ints
    starts: Ints

    def __post_init__(self) -> None:
        require_floats(self.points, self.inputs, None)
        require_indices(self.picks, None, below=self.points.shape[1])
        require_indices(self.starts, None, None, below=len(self.picks) + 1)
        require(len(self) > 0 and self.classes >= 2, "a member and two classes")
        require(self.starts[:, -1].sum() == len(self.picks), "a member for each pick")
        for starts in self.starts:
            require_runs(starts, starts[-1])

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def classes(self) -> int:
        return int(self.starts.shape[1] - 1)

    @property
    def inputs(self) -> int:
        return len(self.scaling)

    @property
    def outputs(self) -> int:
        return outputs_for(self.classes)

    @property
    def tvf(self) -> int:
        return len(self) * self.inputs


class SharedSvms(_Shared, frozen=True, tag="svms"):
    """`alphas` holds each member's (classes, picks) in turn, as `SupportVectors` defines them."""

    alphas: Floats
    biases: Floats
    gamma: float

    def __post_init__(self) -> None:
        super().__post_init__()
        require_floats(self.alphas, self.classes * len(self.picks))
        require_floats(self.biases, len(self), self.classes, self.classes)
        require(0 < self.gamma < np.inf, "a positive gamma")

    def soft(self, values: Floats) -> Floats:
        values = scaled(values, self.scaling.offsets, self.scaling.factors)
        return _svms(
            values, self.points, self.picks, self.starts, self.alphas, self.biases, self.gamma
        )


class SharedKnns(_Shared, frozen=True, tag="knns"):
    """Each member votes as `Neighbours` does. A row that it drew twice is picked twice."""

    k: int
    blurs: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        require_floats(self.blurs, len(self))
        require((self.blurs > 0).all(), "positive blurs")
        require(1 <= self.k <= self.starts[:, -1].min(), "a k from 1 to the number of rows")

    def soft(self, values: Floats) -> Floats:
        values = scaled(values, self.scaling.offsets, self.scaling.factors)
        return _knns(values, self.points, self.picks, self.starts, self.k, self.blurs)


Members = Separate | SharedSvms | SharedKnns


@kernel("void(f8[::1], i8[::1], f8[::1])")
def _pick(source: Floats, picks: Ints, picked: Floats) -> None:
    for at in range(len(picks)):
        picked[at] = source[np.uint64(picks[at])]  # Unsigned, so numba tests for no negative index.


@kernel("f8[:, :, ::1](f8[:, ::1], f8[:, ::1], i8[::1], i8[:, ::1], f8[::1], f8[:, :, ::1], f8)")
def _svms(
    values: Floats,
    points: Floats,
    picks: Ints,
    starts: Ints,
    alphas: Floats,
    biases: Floats,
    gamma: float,
) -> Floats:
    members, classes, _ = biases.shape
    soft = np.empty((len(values), members, 1 if classes == 2 else classes))
    picked = np.empty(len(picks))
    for first in range(0, len(values), BLOCK):
        block = squared_distances(values[first : first + BLOCK], points)
        for row in range(len(block)):
            decay(block[row], gamma)
        start = 0
        for member in range(members):
            end = start + starts[member, classes]
            own = alphas[classes * start : classes * end].reshape(classes, end - start)
            for row in range(len(block)):
                _pick(block[row], picks[start:end], picked)
                couple(picked, starts[member], own, biases[member], soft[first + row, member])
            start = end
    return soft


@kernel("f8[:, :, ::1](f8[:, ::1], f8[:, ::1], i8[::1], i8[:, ::1], i8, f8[::1])")
def _knns(
    values: Floats, points: Floats, picks: Ints, starts: Ints, k: int, blurs: Floats
) -> Floats:
    members, classes = len(starts), starts.shape[1] - 1
    soft = np.empty((len(values), members, 1 if classes == 2 else classes))
    picked, scores = np.empty(len(picks)), np.empty(classes)
    for first in range(0, len(values), BLOCK):
        block = squared_distances(values[first : first + BLOCK], points)
        for row in range(len(block)):
            start = 0
            for member in range(members):
                end = start + starts[member, classes]
                _pick(block[row], picks[start:end], picked)
                own = soft[first + row, member]
                vote(picked, starts[member], k, blurs[member], scores if classes == 2 else own)
                if classes == 2:
                    own[0] = scores[1] - scores[0]
                start = end
    return soft
