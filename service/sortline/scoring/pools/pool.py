"""The cascade paper's second step: a pool of classifiers that vote."""

import numpy as np

from sortline.arrays import Floats, require
from sortline.scoring.base import Scorer
from sortline.scoring.pools.knns import SharedKnns
from sortline.scoring.pools.members import Separate
from sortline.scoring.pools.selection import DynamicSelection
from sortline.scoring.pools.svms import SharedSvms
from sortline.scoring.pools.vote import fused, votes_of

Members = Separate | SharedSvms | SharedKnns

_BATCH = 2048
"""Rows for which every member's soft outputs are held at once."""


class Pool(Scorer, frozen=True, tag="pool"):
    """A majority vote of all the members, or of those that a `selection` picks for each row."""

    members: Members
    selection: DynamicSelection | None = None

    def __post_init__(self) -> None:
        if self.selection is not None:
            require(len(self.selection.answers) == len(self.members), "answers from each member")
            require(len(self.selection.scaling) == self.inputs, "validation rows like the pool's")

    @property
    def inputs(self) -> int:
        return self.members.inputs

    @property
    def outputs(self) -> int:
        return self.members.outputs

    @property
    def tvf(self) -> int:
        """The sum over all members, since selection comes after each has scored the row."""
        return self.members.tvf

    def score(self, values: Floats) -> Floats:
        if len(values) <= _BATCH:
            return self.combine(values, self.members.soft(values))
        return np.vstack(
            [self.score(values[at : at + _BATCH]) for at in range(0, len(values), _BATCH)]
        )

    def combine(self, values: Floats, soft: Floats) -> Floats:
        """The pool's soft outputs, from its members' `soft` outputs on the same `values`."""
        votes = votes_of(soft)
        if self.selection is None:
            return fused(soft, votes, np.ones(votes.shape))
        return fused(soft, votes, self.selection.ballots(values, votes))
