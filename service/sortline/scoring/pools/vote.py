"""The majority vote of a pool, with a confidence that is finer than its vote shares."""

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.compiled import kernel

_NARROW = 1e-3
"""The largest lead of a class that wins the vote against the members' mean soft outputs."""


@kernel("i8[:, ::1](f8[:, :, ::1])")
def votes_of(soft: Floats) -> Ints:
    """Each member's own decision (rows, members), from `soft` (rows, members, outputs)."""
    rows, members, outputs = soft.shape
    votes = np.empty((rows, members), np.int64)
    for row in range(rows):
        for member in range(members):
            best = int(outputs == 1 and soft[row, member, 0] >= 0)
            for output in range(1, outputs):
                if soft[row, member, output] > soft[row, member, best]:
                    best = output
            votes[row, member] = best
    return votes


@kernel("f8[:, ::1](f8[:, :, ::1], i8[:, ::1], f8[:, ::1])")
def fused(soft: Floats, votes: Ints, ballots: Floats) -> Floats:
    """The pool's soft outputs (rows, outputs), whose top one is the winner of the vote.

    `ballots` (rows, members) is the number of votes that each member casts; some member casts one.
    A tie goes to the class with the higher soft output, and then to the first class.

    The soft outputs are a mean of the members': half of the weight follows the ballots, and half is
    spread evenly, since a lone selected member is a noisy judge of its own doubt. Where that mean
    favours a class that lost the vote, the winner gets a narrow lead that shrinks as the
    disagreement grows, so such rows rank as the least sure of all.
    """
    rows, members, outputs = soft.shape
    classes = max(outputs, 2)
    pooled = np.empty((rows, outputs))
    mean, tally = np.empty(classes), np.empty(classes)
    for row in range(rows):
        for each in range(classes):
            mean[each] = tally[each] = 0.0
        cast = 0.0
        for member in range(members):
            cast += ballots[row, member]
            tally[votes[row, member]] += ballots[row, member]
        for member in range(members):
            weight = (ballots[row, member] / cast + 1 / members) / 2
            for output in range(outputs):
                mean[classes - outputs + output] += weight * soft[row, member, output]
        winner = 0
        for each in range(1, classes):
            tied = tally[each] == tally[winner]
            if tally[each] > tally[winner] or (tied and mean[each] > mean[winner]):
                winner = each
        rival = -np.inf
        for each in range(classes):
            if each != winner:
                rival = max(rival, mean[each])
        # Outputs are given relative to the rival's, so that rounding cannot swallow a narrow lead.
        lead = mean[winner] - rival
        if lead <= 0:
            lead = _NARROW / (1 - lead)
        for output in range(outputs):
            pooled[row, output] = lead if output == winner else mean[output] - rival
        if outputs == 1:
            pooled[row, 0] = lead if winner else -lead
    return pooled
