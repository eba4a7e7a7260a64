"""New tuning rows for the same scorers."""

import numpy as np
import pytest

from sortline.errors import InvalidInput
from sortline.packing import pack
from sortline.training.demo import FRUIT_SPEC
from sortline.training.refresh import refresh
from sortline.training.train import train
from tests.training.samples import joined, some_fruit


def test_a_refresh_keeps_the_scorers_and_follows_the_new_rows():
    old, new = some_fruit(0), some_fruit(1, 150)
    new = new.take(np.flatnonzero((new.labels != 2) | (np.arange(600) % 5 == 0)))
    before = train(FRUIT_SPEC, old).model
    after, rows = refresh(before, joined(new, old.take(np.arange(9))))
    assert pack(after.scorers) == pack(before.scorers)
    assert (rows.provenance, len(rows)) == ("held_out", len(new))
    round_fruit = np.isin(rows.labels, [0, 2])
    assert rows.probabilities[2][round_fruit, 1].mean() == pytest.approx(1 / 6, abs=0.02)
    assert refresh(before, old).rows.provenance == "reused"


def test_a_refresh_needs_every_class_but_a_detectors_otherwise():
    model = train(FRUIT_SPEC, some_fruit()).model
    assert len(refresh(model, some_fruit(1).take(np.arange(180))).rows) == 180
    with pytest.raises(InvalidInput, match="no rows of 'lemon'"):
        refresh(model, some_fruit(1).take(np.arange(120)))
