"""The members of a pool. Each kind gives `soft` outputs of shape (rows, members, outputs).

SVMs and KNNs that were drawn from the same training rows hold each of those rows once, so one
kernel or distance matrix serves them all.
"""

import msgspec
import numpy as np

from sortline.arrays import Floats, Ints, require, require_floats, require_indices
from sortline.compiled import kernel
from sortline.scoring.base import outputs_for
from sortline.scoring.scaling import Scaling
from sortline.scoring.single import FittedScorer
from sortline.scoring.vectors import require_runs


class _Members(msgspec.Struct, frozen=True, eq=False, dict=True, tag_field="kind"):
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


class Shared(_Members, frozen=True):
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
        require(0 < len(self) <= 100 and self.classes >= 2, "1 to 100 members and two classes")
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


@kernel("void(f8[::1], i8[::1], f8[::1])")
def pick(source: Floats, picks: Ints, picked: Floats) -> None:
    for at in range(len(picks)):
        picked[at] = source[np.uint64(picks[at])]  # Unsigned, so numba tests for no negative index.
